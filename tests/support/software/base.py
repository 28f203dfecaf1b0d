"""What the sites share: a web server process, an account, and text for their pages."""

import random
import socket
import subprocess
from pathlib import Path

import psutil

from tests.support.servers import Server, until

UNPACKED = Path(__file__).parents[3] / ".tools/sites"  # By scripts/setup.

_WORDS = """anchor barge beacon buoy cable canal cargo channel chart compass current deck dock estuary ferry fleet
harbour hull island jetty keel lantern mast mooring pilot quay reef rope rudder sail shoal signal tide wharf"""


def prose(seed, sentences=6):
    """A paragraph that is the same for the same seed, and unlike any other."""
    pick, words = random.Random(seed).choices, _WORDS.split()
    form = "The {} near the {} carries a {} past every {}, and its {} rests on the {}."
    return " ".join(form.format(*pick(words, k=6)) for _ in range(sentences))


class WebServer(Server):
    """A site at `url`, with an administrator who signs in as `username` with `password`."""

    username, password = "keeper", "a long test password"

    @property
    def url(self):
        return f"http://{self.host}:{self.port}"

    def answers(self):
        with socket.socket() as probe:
            return probe.connect_ex((self.host, self.port)) == 0

    def run(self, *command, **options):
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, **options)
        assert done.returncode == 0, done.stdout + done.stderr


class PhpServer(WebServer):
    """PHP's built-in server. It serves `root`, and passes each request to `router.php` in its folder."""

    root: Path
    env = ()

    def command(self):
        server = ["php", "-d", "allow_url_fopen=0", "-S", f"{self.host}:{self.port}", "-t", self.root]
        return ["env", "PHP_CLI_SERVER_WORKERS=4", *self.env, *server, self.folder / "router.php"]

    def stop(self):
        workers = psutil.Process(self.process.pid).children()  # They outlive their parent.
        super().stop()
        for worker in workers:
            worker.kill()
        until(lambda: not self.answers())
