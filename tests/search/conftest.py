import time

import pytest

from models.errors import PageError
from models.requests import KINDS
from models.settings import Settings
from tests.doubles import Doubles
from workers.errand import Errand
from workers.search import client, run_code, run_docs, run_search


@pytest.fixture(scope="package")
def running_doubles():
    with Doubles() as doubles:
        yield doubles


@pytest.fixture
def doubles(running_doubles):
    running_doubles.reset()
    return running_doubles


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """No real `gh`, no user's settings, and short waits between tries."""
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(client, "FIRST_WAIT", 0.001)


@pytest.fixture
def errand(doubles, tmp_path):
    async def unreadable(url):
        raise PageError("not_read", "This test reads no pages")

    def make(env=None, read=unreadable, seconds=60):
        return Errand(Settings(data_dir=tmp_path), doubles.providers(**env or {}), read, time.time() + seconds)

    return make


@pytest.fixture
def run(errand):
    """Run a job whose request has these fields, with some changes to the environment."""

    async def run(kind="search", env=None, **fields):
        job = {"search": run_search, "code": run_code, "docs": run_docs}[kind]
        return await job(KINDS[kind](**{"query": "tides", **fields}), errand(env))

    return run
