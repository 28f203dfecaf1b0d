"""Throwaway Redis and PostgreSQL servers on loopback."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
import uuid
from pathlib import Path

import psycopg
import redis


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def until(condition, seconds=60, pause=0.05):
    """The first true value that `condition` gives."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still false after {seconds} s"
        time.sleep(pause)
    return value


class Server:
    stop_signal = signal.SIGTERM
    user = None

    def __init__(self, host="127.0.0.1"):
        self.host, self.port = host, free_port()
        self.folder = Path(tempfile.mkdtemp(prefix="longline-server-"))

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)

    def start(self):
        with (self.folder / "log").open("ab") as log:
            self.process = subprocess.Popen(self.command(), stdout=log, stderr=log, cwd=self.folder, user=self.user)
        until(lambda: self.process.poll() is not None or self.answers())
        assert self.process.poll() is None, (self.folder / "log").read_text()

    def stop(self):
        self.process.send_signal(self.stop_signal)
        self.process.wait()

    def restart(self):
        self.stop()
        self.start()


class Redis(Server):
    def command(self):
        return ["redis-server", "--bind", self.host, "--port", str(self.port), "--save", "", "--protected-mode", "no"]

    @property
    def url(self):
        return f"redis://{self.host}:{self.port}/0"

    def answers(self):
        try:
            with redis.Redis.from_url(self.url) as client:
                return client.ping()
        except redis.ConnectionError:
            return False

    def flush(self):
        with redis.Redis.from_url(self.url) as client:
            client.flushall()


class Postgres(Server):
    stop_signal = signal.SIGINT
    user = "nobody" if os.geteuid() == 0 else None  # It refuses to run as root.

    def __init__(self, host="127.0.0.1"):
        super().__init__(host)
        debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
        self.bin = (debian[-1] if debian else Path(shutil.which("initdb")).resolve()).parent
        if self.user:
            shutil.chown(self.folder, self.user)
        initdb = [self.bin / "initdb", "-D", "data", "-U", "longline", "-A", "trust", "-E", "UTF8", "--locale=C", "-N"]
        subprocess.run(initdb, cwd=self.folder, user=self.user, check=True, capture_output=True)
        with (self.folder / "data/pg_hba.conf").open("a") as rules:
            rules.write("host all all samenet trust\n")

    def command(self):
        return [self.bin / "postgres", "-D", "data", "-h", self.host, "-p", str(self.port), "-k", ""]

    def url(self, database="postgres"):
        return f"postgresql://longline@{self.host}:{self.port}/{database}"

    def answers(self):
        try:
            psycopg.connect(self.url()).close()
            return True
        except psycopg.OperationalError:
            return False

    def new_database(self):
        name = f"test_{uuid.uuid4().hex}"
        with psycopg.connect(self.url(), autocommit=True) as conn:
            conn.execute(f"CREATE DATABASE {name}")
        return self.url(name)
