"""Jobs put straight into a database, and a receiver of webhooks."""

import json
from typing import NamedTuple

import sqlalchemy as sa
from aiohttp import web

from models.requests import CrawlRequest
from models.store import ending, jobs, locking, results
from models.store.callers.keys import Caller


def page(path, markdown="Text.", **fields):
    return {"url": f"https://e.example{path}", "title": path, "markdown": markdown, **fields}


def seed(db, pages=(), *, end=True, stack="idle", **request):
    """A crawl with these results. No worker serves the stack `idle`, so nothing is ever fetched for it."""
    with db.transaction() as conn:
        job, _ = jobs.create(conn, CrawlRequest(url="http://127.0.0.1:1/", **request), Caller(), stack)
        _append(conn, job.id, pages, end)
    return job.id


def extend(db, job_id, pages=(), *, end=False):
    with db.transaction() as conn:
        _append(conn, job_id, pages, end)


def _append(conn, job_id, pages, end):
    with locking.locked(conn, job_id) as job:
        results.append(conn, job, list(map(results.pack, pages)))
        if end:
            ending.end(conn, job, "completed")


def sql(db, statement, **values):
    with db.transaction() as conn:
        result = conn.execute(sa.text(statement), values)
        return [tuple(row) for row in result] if result.returns_rows else None


class Delivery(NamedTuple):
    body: bytes
    headers: dict

    @property
    def event(self):
        return json.loads(self.body)


class Receiver:
    """`answer` is an async function from a delivery to a status."""

    def __init__(self, site, answer=None, path="/hook"):
        self.url, self.got, self.answer = site.url + path, [], answer
        site[path] = self._take

    async def _take(self, request):
        delivery = Delivery(await request.read(), {name.lower(): value for name, value in request.headers.items()})
        self.got.append(delivery)
        return web.Response(status=await self.answer(delivery) if self.answer else 204)

    @property
    def types(self):
        return [delivery.event["type"] for delivery in self.got]
