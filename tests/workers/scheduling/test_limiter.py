import asyncio
import time

import pytest

from models.errors import PageError
from models.store.scheduling.hosts import Permit
from workers.scheduling.limiter import HostLimiter


class Requests:
    """Requests that note when they start, and last until they are ended."""

    def __init__(self):
        self.limiter, self.started, self.ends, self.tasks = HostLimiter(), [], {}, {}

    def add(self, *urls, delay=0):
        """One task, which requests these in a row."""

        async def run():
            for url in urls:
                async with self.limiter.slot(f"http://{url}", delay):
                    self.started.append(url)
                    await self.ends.setdefault(url, asyncio.Event()).wait()

        self.tasks[urls[0]] = asyncio.create_task(run())

    async def settle(self, end=None):
        if end:
            self.ends[end].set()
        for _ in range(10):
            await asyncio.sleep(0)
        return self.started

    async def grant(self, slots, **permits):
        await self.settle()
        self.limiter.grant(slots, permits)
        return await self.settle()


@pytest.fixture
async def requests():
    requests = Requests()
    yield requests
    for task in requests.tasks.values():
        task.cancel()
    await asyncio.gather(*requests.tasks.values(), return_exceptions=True)
    assert (requests.limiter.running, requests.limiter.waiting) == (0, 0)


async def test_requests_keep_within_the_jobs_slots_and_each_hosts_permit(requests):
    for url in ("a/1", "a/2", "b/1", "b/2", "b/3"):
        requests.add(url)
    assert await requests.settle() == [] and requests.limiter.lacks_permit
    assert await requests.grant(3, a=Permit(1), b=Permit(9)) == ["a/1", "b/1", "b/2"]
    assert (await requests.settle(end="b/1"))[3:] == ["b/3"]
    assert (await requests.settle(end="b/2"))[4:] == [] and requests.limiter.stalled() == {"a": 1}


async def test_a_redirect_goes_before_pages_that_have_not_begun(requests):
    requests.add("a/old", "a/new")
    requests.add("a/other")
    await requests.grant(1, a=Permit(1))
    assert await requests.settle(end="a/old") == ["a/old", "a/new"]


async def test_a_spaced_request_needs_a_start_time_that_has_come(requests):
    for url in ("a/1", "a/2"):
        requests.add(url, delay=100)
    assert await requests.grant(8, a=Permit(8)) == []
    assert await requests.grant(8, a=Permit(8, start_times=[time.time(), time.time() + 100])) == ["a/1"]
    await requests.settle(end="a/1")
    assert requests.limiter.long_wait()["reason"] == "delay"


async def test_a_pause_is_reported_once_and_ends_by_itself(requests):
    requests.limiter.pause("http://a/", 0.05, overloaded=True)
    paused_at = time.time()
    assert [requests.limiter.demands()["a"].backoff, requests.limiter.demands()] == [0.05, {}]
    requests.add("a/1")
    await requests.grant(1, a=Permit(1, closed_until=paused_at + 0.05))
    while not requests.started:
        await asyncio.sleep(0.005)
    assert time.time() >= paused_at + 0.05


async def test_a_request_that_may_not_wait_so_long_fails(requests):
    requests.limiter.max_wait = 10
    requests.add("a/1")
    await requests.grant(1, a=Permit(1, closed_until=time.time() + 100))
    with pytest.raises(PageError, match="no more requests until"):
        await requests.tasks["a/1"]


async def test_fetching_waits_for_extraction(requests):
    requests.add("a/1")
    with requests.limiter.extracting(), requests.limiter.extracting():
        assert await requests.grant(1, a=Permit(1)) == []
    assert await requests.settle() == ["a/1"]


async def test_a_request_that_is_cancelled_as_it_is_let_in_frees_its_slot(requests):
    requests.add("a/1")
    requests.add("a/2")
    await requests.settle()
    requests.limiter.grant(1, {"a": Permit(1)})
    requests.tasks["a/1"].cancel()
    assert await requests.settle() == ["a/2"]


async def test_nothing_starts_once_the_lease_may_have_expired(requests):
    requests.add("a/1")
    await requests.settle()
    requests.limiter.grant(1, {"a": Permit(1)}, until=time.time())
    assert await requests.settle() == []
    assert await requests.grant(1, a=Permit(1)) == ["a/1"]
