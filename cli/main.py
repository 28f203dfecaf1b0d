"""The `longline` command."""

import socket
import sys

from models.settings import Settings, load


def main() -> None:
    if sys.argv[1] == "api":
        import api.main

        api.main.run(load(Settings), socket.create_server(("127.0.0.1", int(sys.argv[3]))))
    else:
        import workers.main

        workers.main.run(load(Settings))
