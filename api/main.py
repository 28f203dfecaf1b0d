"""The API process."""

import socket
import sys
from types import FrameType

import uvicorn

from api import app
from api.service import Service
from common import logs
from common.settings import Settings


def run(settings: Settings, listener: socket.socket) -> None:
    """Serve on a socket that is already bound, until SIGTERM or SIGINT."""
    logs.configure(settings, "api")
    sys.setswitchinterval(0.001)  # While a thread computes, each step of the event loop waits this long for the GIL.
    service = Service(settings)

    class Server(uvicorn.Server):
        def handle_exit(self, sig: int, frame: FrameType | None) -> None:
            service.closing = True
            super().handle_exit(sig, frame)

    config = uvicorn.Config(
        app.create(service),
        log_config=None,
        access_log=False,
        server_header=False,
        forwarded_allow_ips="*",  # So that links in replies keep https behind a proxy. No client address is used.
        timeout_keep_alive=75,
        timeout_graceful_shutdown=2,
    )
    Server(config).run([listener])
