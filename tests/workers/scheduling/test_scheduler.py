import asyncio

import pytest

from models.requests import KINDS
from models.store import jobs
from models.store.callers.keys import Caller
from models.store.crawl.crawling import FrontierProgress
from models.store.scheduling import leases
from workers.scheduling import scheduler as module
from workers.scheduling.scheduler import Scheduler


class Endless:
    """Work that does nothing until it is asked to give way."""

    def __init__(self, runner):
        """It needs nothing of the runner."""

    def progress(self, *, wants_more):
        return FrontierProgress([], 0, None)

    def receive(self, checkpoint):
        """It leases no rows."""

    def checkpoint_in(self):
        return 0.02

    def idle_until(self, *, draining):
        return 0 if draining else None

    async def aclose(self):
        """It has nothing open."""


class Worker:
    def __init__(self, context):
        self.db, self.scheduler, self.tasks = context.db, Scheduler(context), {}

    async def start(self, kind="crawl", job_id=None):
        request = KINDS[kind](**{"urls": ["a.test"]} if kind == "scrape" else {"url": "a.test"})
        job_id = job_id or (await self.db.write(jobs.create, request, Caller(), "idle"))[0].id
        self.tasks[job_id] = asyncio.create_task(self.scheduler.run(job_id, Endless))
        await asyncio.sleep(0)
        return job_id

    async def leases_of(self, job_id):
        return len(await self.db.read(leases.of_job, job_id))

    async def until_running(self, job_id):
        while not await self.leases_of(job_id):
            await asyncio.sleep(0.01)


@pytest.fixture
async def worker(worker_context, monkeypatch):
    monkeypatch.setattr(module, "_POOLS", dict.fromkeys(module._POOLS, 1))
    worker = Worker(worker_context())
    yield worker
    await worker.scheduler.stop()
    await asyncio.gather(*worker.tasks.values())
    assert [await worker.leases_of(job_id) for job_id in worker.tasks] == [0] * len(worker.tasks)


async def test_new_jobs_have_slots_of_their_own_and_then_wait(worker):
    for kind in ("crawl", "crawl", "scrape"):
        await worker.until_running(await worker.start(kind))
    late = await worker.start()
    assert (len(worker.scheduler.running), worker.scheduler.waiting) == (3, {late})


async def test_a_second_message_for_a_running_job_does_nothing(worker):
    await worker.until_running(job_id := await worker.start())
    await worker.scheduler.run(job_id, Endless)
    assert await worker.leases_of(job_id) == 1


async def test_a_job_gives_way_only_when_another_waits_for_its_slot(worker, monkeypatch):
    monkeypatch.setattr(module, "_QUANTUM", 0)
    await worker.until_running(alone := await worker.start())
    await worker.until_running(first := await worker.start())
    await worker.until_running(await worker.start())
    await worker.tasks[first]
    assert (await worker.leases_of(first), await worker.leases_of(alone)) == (0, 1)
