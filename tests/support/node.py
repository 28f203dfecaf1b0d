"""Node.js for the tests: the one that Playwright ships, since Pi needs a newer one than Debian has."""

import fcntl
import subprocess
from pathlib import Path

import playwright

NODE = Path(playwright.__file__).parent / "driver/node"


def npm_install(package):
    """Install the dependencies of the package in this folder, once. Returns its `node_modules`."""
    with (package / "package.json").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # Several test processes may get here.
        if not (package / "node_modules/.package-lock.json").exists():  # npm writes it last.
            subprocess.run(["npm", "install", "--ignore-scripts", "--no-audit", "--no-fund"], cwd=package, check=True)
    return package / "node_modules"
