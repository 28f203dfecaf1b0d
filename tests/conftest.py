"""Fixtures for tests that run the whole service."""

import os
from contextlib import ExitStack

import pytest

from common.queue import Queue
from common.settings import Settings
from models.db import Database
from tests.support.servers import Postgres, Redis
from tests.support.site import Site
from tests.support.software import Catalogue, MediaWiki, WordPress
from tests.support.stack import Stack, shared_doubles
from workers.context import WorkerContext
from workers.fetch import Web

BACKENDS = ["embedded", "servers"]

for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
    del os.environ[name]  # Tests reach only their own servers, and never through this machine's proxy.


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture(scope="session")
def embedded(tmp_path_factory):
    """A shared stack on SQLite and files. A test that harms its stack uses `new_stack`."""
    with Stack(tmp_path_factory.mktemp("embedded")) as stack:
        yield stack


@pytest.fixture(scope="session")
def servers(tmp_path_factory, postgres):
    """A shared stack on PostgreSQL and Redis."""
    with Redis() as redis:
        env = {"LONGLINE_DATABASE_URL": postgres.new_database(), "LONGLINE_BROKER_URL": redis.url}
        with Stack(tmp_path_factory.mktemp("servers"), **env) as stack:
            yield stack


@pytest.fixture(params=BACKENDS)
def stack(request):
    """Each of the shared stacks in turn."""
    return request.getfixturevalue(request.param)


@pytest.fixture
def new_stack(request, tmp_path_factory):
    """Starts stacks of the test's own: `new_stack("servers", workers=1, LONGLINE_API_KEY="…")`."""
    with ExitStack() as running:

        def start(backend="embedded", **options):
            redis = running.enter_context(Redis()) if backend == "servers" else None
            if redis:
                database = request.getfixturevalue("postgres").new_database()
                options = {"LONGLINE_DATABASE_URL": database, "LONGLINE_BROKER_URL": redis.url} | options
            stack = running.enter_context(Stack(tmp_path_factory.mktemp("stack"), **options))
            stack.redis = redis
            return stack

        yield start


@pytest.fixture
def site():
    with Site() as site:
        yield site


@pytest.fixture(scope="session")
def mediawiki():
    with MediaWiki() as wiki:
        yield wiki


@pytest.fixture(scope="session")
def wordpress():
    """A shared blog. A test that changes it puts it back, or starts a `WordPress()` of its own."""
    with WordPress() as blog:
        yield blog


@pytest.fixture(scope="session")
def catalogue():
    with Catalogue() as shop:
        yield shop


@pytest.fixture
def outside():
    """The doubles that every stack's providers point at, unless it was given others."""
    yield shared_doubles()
    shared_doubles().reset()


@pytest.fixture
def worker_context(tmp_path):
    """A worker's parts in this process, on the database given or on a SQLite file of the test's own."""

    def make(stack="idle", db=None, allow_hosts=("127.0.0.1",), **options):
        local = {"data_dir": tmp_path, "stack_dir": tmp_path, "database_url": None, "broker_url": None}
        settings = Settings(stack=stack, allow_hosts=allow_hosts, **local, **options)
        db = db or Database(settings)
        db.migrate()
        return WorkerContext("worker", settings, None, db, Queue(settings), Web(settings))

    return make
