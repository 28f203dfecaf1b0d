"""The supervisor."""

import os
import signal
import socket
import subprocess
import sys

import httpx

from cli.stack import frozen
from tests.cli.conftest import family, gone
from tests.support.servers import until


def test_it_restarts_every_part_and_then_stops_even_a_frozen_one(longline, site, capfd):
    longline = longline.inline(capfd)
    (longline.folder / "flowerconfig.py").write_text("open(__file__ + '.ran', 'w')")
    with socket.create_server(("127.0.0.1", 0)) as busy:
        env = {"LONGLINE_FLOWER_PORT": str(busy.getsockname()[1]), "LONGLINE_ALLOW_HOSTS": "127.0.0.1"}
        server = longline.serve("--workers", 1, env=env)
    assert server.url in longline("serve", "--port", 0, code=5).stderr
    for child in family(server, 3):
        child.kill()
    site.fan(1)
    assert "Front" in longline("scrape", site.url).stdout
    assert httpx.get(server.flower, trust_env=False, timeout=60).status_code == 401
    children = family(server, 3)
    children[0].suspend()
    server.terminate()
    assert server.wait(30) == 0 and gone(children) and not list((longline.data / "stacks").iterdir())
    assert not (longline.folder / "flowerconfig.py.ran").exists()


def test_keys_work_and_a_killed_supervisor_leaves_no_orphans(longline, capfd):
    longline = longline.inline(capfd)
    # An address for documentation, which the refusal comes before any attempt to listen on.
    assert "LONGLINE_API_KEY" in longline("serve", "--host", "192.0.2.1", code=5).stderr
    key = longline.json("keys", "create", "ci")
    server = longline.serve("--workers", 1)
    longline("jobs", code=5)
    assert longline.json("jobs", env={"LONGLINE_API_KEY": key["key"]}) == {"jobs": [], "total": 0}
    longline("keys", "revoke", key["id"])
    assert "revoked" in longline("jobs", code=5, env={"LONGLINE_API_KEY": key["key"]}).stderr
    children = family(server, 3)
    server.kill()
    until(lambda: gone(children))


def test_only_a_writer_that_does_not_run_is_frozen(tmp_path, monkeypatch):
    monkeypatch.setattr(frozen, "_SECONDS", 0.2)
    path = tmp_path / "test.db"
    script = "import sqlite3, sys; db = sqlite3.connect(sys.argv[1]); db.execute('PRAGMA journal_mode = WAL');"
    script += "db.execute('CREATE TABLE t (a)'); print(flush=True); input(); db.execute('BEGIN IMMEDIATE'); input()"
    writer = subprocess.Popen([sys.executable, "-c", script, path], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    try:
        watch = frozen.FrozenWriter(path)
        writer.stdout.readline()
        assert watch._holder() is None
        os.write(writer.stdin.fileno(), b"\n")
        until(watch._holder)
        writer.send_signal(signal.SIGSTOP)
        assert until(lambda: watch.among([writer.pid])) == writer.pid
        assert watch.among([os.getpid()]) is None
    finally:
        writer.kill()
        writer.communicate()
