"""What all the jobs of one worker share."""

import asyncio
from dataclasses import dataclass, field
from functools import cached_property

from common.providers import Providers
from common.queue import Queue
from common.settings import Settings
from models.db import Database
from workers.extract.processes import ParserPool
from workers.fetch import Web
from workers.meter import Meter
from workers.scheduling.extraction import ExtractionQueue


@dataclass
class WorkerContext:
    name: str
    settings: Settings
    providers: Providers
    db: Database
    queue: Queue
    web: Web
    meter: Meter = field(default_factory=Meter)
    extraction: ExtractionQueue = field(default_factory=ExtractionQueue)
    # Long jobs on a crowded worker queue here, so that a short one finds a connection and its host's row free.
    slowed_checkpoints: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(2))
    suspect_reader: object = None  # The job that is reading a page which was present at a crash.
    erased: bool = False  # Rows or secrets are gone, of which SQLite's log still has copies.
    cache_grew: bool = False

    @cached_property
    def parsers(self) -> ParserPool:
        return ParserPool(self.settings.ocr_languages)
