"""What all the jobs of one worker share."""

import asyncio
from dataclasses import dataclass, field

from common.providers import Providers
from common.queue import Queue
from common.settings import Settings
from models.db import Database
from workers.fetch import Web
from workers.line import Line
from workers.meter import Meter


@dataclass
class WorkerContext:
    name: str
    settings: Settings
    providers: Providers
    db: Database
    queue: Queue
    web: Web
    meter: Meter = field(default_factory=Meter)
    line: Line = field(default_factory=Line)
    erased: bool = False  # Rows or secrets are gone, of which SQLite's log still has copies.
    # Long jobs on a crowded worker queue here, so that a short one finds a connection and its host's row free.
    long_turns: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(2))
    cache_grew: bool = False
    probing: object = None  # The shift that has a suspect page. With one at a time, a crash convicts the right one.
