import pytest

from common.queue import Queue
from common.settings import Settings
from models.db import Database
from workers.context import WorkerContext
from workers.fetch import Web


@pytest.fixture
def shop(tmp_path):
    """A worker's parts in this process, on the database given or on a SQLite file of the test's own."""

    def make(stack="idle", db=None, allow_hosts=("127.0.0.1",), **options):
        local = {"data_dir": tmp_path, "stack_dir": tmp_path, "database_url": None, "broker_url": None}
        settings = Settings(stack=stack, allow_hosts=allow_hosts, **local, **options)
        db = db or Database(settings)
        db.migrate()
        return WorkerContext("worker", settings, None, db, Queue(settings), Web(settings))

    return make
