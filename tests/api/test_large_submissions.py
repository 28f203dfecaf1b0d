"""A long list of URLs is stored in steps, and is still accepted whole or not at all."""

import asyncio

import pytest

from api.service import Service
from models.errors import Invalid
from models.requests import ScrapeRequest
from models.store import purge
from models.store.callers.keys import Caller
from models.store.crawl import staging
from tests.support.jobs import sql
from tests.support.servers import until

URLS = [f"http://127.0.0.1:1/{number}" for number in range(50)]


@pytest.fixture
def service(stack, worker_context, monkeypatch):
    """On each database, for a stack that has no worker."""
    monkeypatch.setattr("api.service.submission._BATCH", 5)
    service = Service(worker_context().settings)
    service.db = service.insights.db = stack.db
    return service


def stray_rows(db):
    return sql(db, "SELECT count(*) FROM frontier WHERE job_id NOT IN (SELECT id FROM jobs WHERE gone IS NULL)")[0][0]


async def test_other_jobs_are_accepted_meanwhile_and_the_large_one_appears_whole(service):
    caller = Caller("large-submitter", False)
    large = asyncio.create_task(service.submit(ScrapeRequest(urls=URLS + URLS[:3]), caller, "key"))
    while not stray_rows(service.db):
        await asyncio.sleep(0)
    small = await service.submit(ScrapeRequest(urls=URLS[:1]), caller)
    while not large.done():
        listed = (await service.listing(caller, 10))["jobs"]
        assert [job["counts"]["queued"] for job in listed] in ([1], [50, 1])
    job = large.result()
    assert job["created_at"] >= small["created_at"] and job["counts"]["queued"] == 50
    assert (await service.insights.unread(job["id"], caller, 100))[0] == URLS

    assert (await service.submit(ScrapeRequest(urls=URLS + URLS[:3]), caller, "key"))["id"] == job["id"]
    with pytest.raises(Invalid, match="Idempotency-Key"):
        await service.submit(ScrapeRequest(urls=URLS), caller, "key")
    for done in (job, small):
        await service.delete(done["id"], caller)
    until(lambda: not stray_rows(service.db))


async def test_urls_are_appended_in_short_transactions(service):
    caller = Caller("appender", False)
    job_id = (await service.submit(ScrapeRequest(urls=URLS[:1]), caller))["id"]
    with pytest.raises(Invalid, match="extractor"):
        await service.extend(job_id, ScrapeRequest(urls=URLS, extractor="full"), caller)
    appending, seen = asyncio.create_task(service.extend(job_id, ScrapeRequest(urls=URLS), caller)), set()
    while not appending.done():
        seen.add(sql(service.db, "SELECT queued FROM jobs WHERE id = :id", id=job_id)[0][0])
        await asyncio.sleep(0)
    assert seen >= set(range(5, 50, 5)) and appending.result()["counts"]["queued"] == 50
    assert (await service.insights.unread(job_id, caller, 100))[0] == URLS
    await service.delete(job_id, caller)
    until(lambda: not stray_rows(service.db))


def test_a_staged_job_that_a_killed_api_left_is_deleted(worker_context):
    db = worker_context().db
    with db.transaction() as conn:
        left = staging.begin(conn, "idle")
        staging.begin(conn, "idle")
        assert purge.pending(conn) is None
    sql(db, "UPDATE jobs SET created_at = created_at - 3600 WHERE id = :id", id=left)
    with db.transaction() as conn:
        staging.begin(conn, "idle")
        assert purge.pending(conn) == left


def test_a_large_body_is_refused_like_a_small_one(embedded):
    small, large = (embedded.http.post("/v1/scrape", json={"urls": ["ftp://x", *URLS * n]}) for n in (0, 100))
    assert large.status_code == 422 and large.json() == small.json()
