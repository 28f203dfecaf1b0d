"""Stores a database as a released Longline leaves it, with what its API then said, for `tests/models/test_upgrade.py`.

Run it in a checkout of the release, with that release installed: `python -c "$(cat make.py)" FOLDER`.
"""

import asyncio
import gzip
import json
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from aiohttp import web

from tests.support.servers import Postgres, Redis, until
from tests.support.site import Site, html
from tests.support.stack import LONGLINE, Stack

HOST, PORT = "127.0.0.26", 18_737  # The stored URLs name them.
ADMIN = "the-operators-key"


class FixedSite(Site):
    def __init__(self):
        super().__init__(HOST)
        self.fan(12)
        self["/p1"] = html("Tides", "/missing", "/old", text="The tide tables give the times of high water.")
        self.redirect("/old", "/p2")

    async def _start(self):
        self._runner = web.ServerRunner(web.Server(self._handle, handler_cancellation=True), shutdown_timeout=0.01)
        await self._runner.setup()
        await web.TCPSite(self._runner, HOST, PORT).start()
        self.url = f"http://{HOST}:{PORT}"


def fill(stack, site):
    create = [LONGLINE, "keys", "create", "team", "--json"]
    key = json.loads(subprocess.check_output(create, env=stack.env))["key"]
    stack.http.headers["Authorization"] = f"Bearer {key}"
    site.reply("/hook", 500)
    jobs = {"finished": stack.run("crawl", url=site.url, webhook={"url": f"{site.url}/hook"})["id"]}
    site["/p3"] = html("Edited")
    jobs["recrawled"] = stack.run("crawl", url=site.url, since=jobs["finished"])["id"]
    jobs["bounded"] = stack.run("crawl", url=site.url, max_pages=3)["id"]
    jobs["scraped"] = stack.run("scrape", urls=[f"{site.url}/p1"], max_age=60)["id"]
    stack.http.get(f"/v1/jobs/{jobs['finished']}/search?query=tide&wait=60").raise_for_status()
    site["/p5"] = lambda _: asyncio.sleep(100)
    jobs["running"] = stack.submit("crawl", url=site.url, headers={"X-Token": "kept"}, timeout=600)
    until(lambda: stack.job(jobs["running"])["counts"] == {"ok": 12, "failed": 1, "skipped": 1, "queued": 1})
    for worker in stack.workers:
        worker.kill()
        worker.wait()
    routes = [f"/v1/jobs/{job_id}{route}" for job_id in jobs.values() for route in ("", "/results")]
    return {"key": key, "jobs": jobs, "replies": {route: stack.http.get(route).json() for route in routes}}


def main(out):
    for backend in ("embedded", "servers"):
        with ExitStack() as running:
            env = {"LONGLINE_ALLOW_HOSTS": HOST, "LONGLINE_API_KEY": ADMIN}
            if backend == "servers":
                postgres, redis = running.enter_context(Postgres()), running.enter_context(Redis())
                env |= {"LONGLINE_DATABASE_URL": postgres.url(), "LONGLINE_BROKER_URL": redis.url}
            folder = Path(running.enter_context(tempfile.TemporaryDirectory()))
            with FixedSite() as site, Stack(folder, workers=1, **env) as stack:
                said = fill(stack, site)
            if backend == "servers":
                stored = subprocess.check_output([postgres.bin / "pg_dump", "--no-owner", postgres.url()])
            else:
                sqlite3.connect(folder / "data/longline.db").execute("VACUUM INTO ?", [str(folder / "copy")])
                stored = (folder / "copy").read_bytes()
            (out / f"{backend}.db.gz").write_bytes(gzip.compress(stored))
            (out / f"{backend}.json.gz").write_bytes(gzip.compress(json.dumps(said).encode()))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
