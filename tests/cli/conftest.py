"""The command as a user runs it: a real process, in a folder and with a data folder of its own."""

import io
import json
import os
import re
import signal
import subprocess
from contextlib import chdir
from unittest.mock import patch

import httpx
import psutil
import pytest

from cli import main
from tests.doubles import Doubles
from tests.support.servers import until
from tests.support.stack import LONGLINE, clean_env


class Shell:
    def __init__(self, folder, doubles, **env):
        self.folder, self.data = folder, folder / "data"
        self.env = clean_env(folder, **doubles.env | {"LONGLINE_FLOWER_PORT": "0", "HF_HUB_OFFLINE": "1"} | env)
        self.started = []

    def start(self, *arguments, env=None, **options):
        options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
        command = [LONGLINE, *map(str, arguments)]
        process = subprocess.Popen(command, env=self.env | (env or {}), cwd=self.folder, text=True, **options)
        self.started.append(process)
        return process

    def __call__(self, *arguments, code=0, input="", env=None):
        process = self.start(*arguments, env=env, stdin=subprocess.PIPE)
        stdout, stderr = process.communicate(input, timeout=120)
        assert process.returncode == code and "Traceback" not in stderr, (stdout, stderr)
        return subprocess.CompletedProcess(arguments, code, stdout, stderr)

    def inline(self, capfd):
        """The same shell, for commands that fork nothing. They run in this process, which saves their imports."""
        shell = Inline.__new__(Inline)
        vars(shell).update(vars(self), capfd=capfd)
        return shell

    def json(self, *arguments, **options):
        return json.loads(self(*arguments, "--json", **options).stdout)

    def serve(self, *arguments, env=None):
        log = self.folder / "serve.log"
        with log.open("w") as file:
            process = self.start("serve", "--port", 0, *arguments, env=env, stdout=file, stderr=file)
        until(lambda: process.poll() is not None or "password" in log.read_text())
        process.url, process.flower = re.findall(r"http://\S+", log.read_text())[:2]
        process.log = log
        return process

    def close(self):
        for process in self.started:
            process.send_signal(signal.SIGTERM)
            try:
                process.communicate(timeout=10)
            except subprocess.TimeoutExpired:
                process.kill()
            except ValueError:  # The test closed a pipe.
                process.wait()


class Inline(Shell):
    def __call__(self, *arguments, code=0, input="", env=None):
        stdin = io.TextIOWrapper(io.BytesIO(input.encode()))
        with patch.dict(os.environ, self.env | (env or {}), clear=True), patch("sys.stdin", stdin), chdir(self.folder):
            ended = main._run(list(map(str, arguments)))
        stdout, stderr = self.capfd.readouterr()
        assert ended == code, (stdout, stderr)
        return subprocess.CompletedProcess(arguments, code, stdout, stderr)


def family(process, size):
    """The descendants of a process, once there are that many."""
    return until(lambda: len(found := psutil.Process(process.pid).children(recursive=True)) >= size and found)


def gone(processes):
    def ended(process):
        try:
            return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    return all(map(ended, processes))


@pytest.fixture(scope="package")
def doubles():
    with Doubles() as doubles:
        yield doubles


@pytest.fixture
def longline(tmp_path, doubles):
    """With nothing running, so that each command starts a private stack."""
    shell = Shell(tmp_path, doubles)
    yield shell
    shell.close()


@pytest.fixture(scope="package")
def serving(tmp_path_factory, doubles):
    shell = Shell(tmp_path_factory.mktemp("served"), doubles, LONGLINE_ALLOW_HOSTS="127.0.0.1")
    shell.server = shell.serve("--workers", 1)
    until(lambda: httpx.get(f"{shell.server.url}/readyz").is_success)
    yield shell
    shell.close()


@pytest.fixture
def served(serving, capfd):
    """Commands beside a shared `serve`."""
    return serving.inline(capfd)
