import pytest

from models.db import Database
from models.queue import Queue
from models.settings import Settings
from workers.fetch import Web
from workers.shop import Shop


@pytest.fixture
def shop(tmp_path):
    """A worker's parts in this process, on the database given or on a SQLite file of the test's own."""

    def make(stack="idle", db=None, allow_hosts=("127.0.0.1",), **options):
        local = {"data_dir": tmp_path, "stack_dir": tmp_path, "database_url": None, "broker_url": None}
        settings = Settings(stack=stack, allow_hosts=allow_hosts, **local, **options)
        db = db or Database(settings)
        db.migrate()
        return Shop("worker", settings, None, db, Queue(settings), Web(settings))

    return make
