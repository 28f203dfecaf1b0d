import time

import pytest

from common.settings import Settings
from models.errors import PageError
from models.requests import KINDS
from tests.doubles import Doubles
from workers.query import QueryJob
from workers.search import look_up, retries, run_search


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
    monkeypatch.setattr(retries, "FIRST_BACKOFF", 0.001)


@pytest.fixture
def query_job(doubles, tmp_path):
    async def unreadable(url):
        raise PageError("not_read", "This test reads no pages")

    def make(env=None, read=unreadable, seconds=60):
        return QueryJob(Settings(data_dir=tmp_path), doubles.providers(**env or {}), read, None, time.time() + seconds)

    return make


@pytest.fixture
def run(query_job):
    """Run a job whose request has these fields, with some changes to the environment."""

    async def run(kind="search", env=None, **fields):
        job = run_search if kind == "search" else look_up
        return await job(KINDS[kind](**{"query": "tides", **fields}), query_job(env))

    return run
