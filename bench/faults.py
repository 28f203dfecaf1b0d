"""A seeded fault run: crawl sites that break, while parts are killed, paused and restarted, then audit it all."""

import argparse
import contextlib
import itertools
import random
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from datetime import datetime
from pathlib import Path

import httpx
import psutil
import sqlalchemy as sa

from common.queue import Queue
from common.settings import Settings
from models import tables
from models.store.scheduling.leases import LEASE
from tests.support import outages
from tests.support.servers import Postgres, Redis, until
from tests.support.site import Site, html
from tests.support.stack import Stack

SITE_FAULTS = [f"site_{name}" for name in outages.FAULTS]
COMMON = ["kill_worker", "kill_workers", "kill_chromium", "kill_api", "kill_stack", "pause_worker", "double_messages"]
COMMON += SITE_FAULTS
FAULTS = {
    "embedded": [*COMMON, "fill_disk"],
    "servers": [*COMMON, "fill_disk", "restart_redis", "flush_redis", "restart_postgres"],
}


async def page(request):
    """`/NAME/SIZE/N` is a page of a tree of SIZE pages, with links that find each page by several ways."""
    name, size, number = request.path.split("/")[1:]
    return html(f"{name} page {number}", *map(str, links_of(int(number), int(size))))


def links_of(number, size):
    return [other for other in (*range(4 * number + 1, 4 * number + 5), number * 7 % size, 0) if other < size]


def true_depths(size):
    depths, level = {}, {0}
    for depth in itertools.count():
        depths |= dict.fromkeys(level, depth)
        if not (level := {other for number in level for other in links_of(number, size)} - depths.keys()):
            return {str(number): depth for number, depth in depths.items()}


class Watched:
    """A job, and a client that reads it by cursor through every fault."""

    def __init__(self, stack, job_id, size, limit):
        self.id, self.size, self.limit = job_id, size, limit
        self.seen = []  # Each result, and when it was read.
        self.done = threading.Event()
        threading.Thread(target=self._read, args=(stack.url,), daemon=True).start()

    def _read(self, url):
        after = 0
        with httpx.Client(base_url=url, timeout=30) as client:
            while not self.done.is_set():
                with contextlib.suppress(httpx.HTTPError):
                    reply = client.get(f"/v1/jobs/{self.id}/results", params={"after": after, "wait": 1})
                    batch = reply.raise_for_status().json()
                    self.seen += [(result, time.time()) for result in batch["results"]]
                    after = batch["next"]
                    if batch["done"]:
                        self.done.set()
                time.sleep(0.2)


class Run(contextlib.ExitStack):
    def __init__(self, backend, folder, pages=1_000, seed=0):
        super().__init__()
        self.backend, self.folder, self.pages = backend, Path(folder), pages
        self.random = random.Random(seed)
        self.jobs, self.current, self.recoveries = [], {}, []
        self.outages = []  # From when the site broke until every job went on.
        self._names = itertools.count()

    def __enter__(self):
        env = {}
        if self.backend == "servers":
            self.redis, self.postgres = self.enter_context(Redis()), self.enter_context(Postgres())
            env = {"LONGLINE_DATABASE_URL": self.postgres.url(), "LONGLINE_BROKER_URL": self.redis.url}
        self.site = self.enter_context(Site())
        self.site.fallback, self.site.latency = page, 0.1
        for path in ("/robots.txt", "/wartung"):  # A redirect to the second may be under way when an outage ends.
            self.site.reply(path, 404)
        self.stack = self.enter_context(Stack(self.folder, **env))
        self.queue = Queue(Settings(broker_url=env.get("LONGLINE_BROKER_URL"), stack_dir=self.folder / "stack"))
        return self

    def _keep_busy(self):
        """A whole crawl, a bounded one and a rendered one are always under way."""
        pages = self.pages
        shapes = {"whole": (pages, 2 * pages, {}), "bounded": (2 * pages, pages, {})}
        shapes["rendered"] = (pages // 20, pages, {"render": "always", "concurrency": 1})
        for shape, (size, limit, options) in shapes.items():
            if shape not in self.current or self.current[shape].done.is_set():
                url = f"{self.site.url}/{shape}{next(self._names)}/{size}/0"
                job_id = self.stack.submit(
                    "crawl", url=url, max_pages=limit, sitemap="skip", **{"concurrency": 4} | options
                )
                self.current[shape] = Watched(self.stack, job_id, size, limit)
                self.jobs.append(self.current[shape])

    def _await_progress(self, since=0):
        """Wait until every job has saved another page, and one that was read after `since`."""
        with self.stack.db.connect() as conn:
            marks = dict(conn.execute(sa.select(tables.jobs.c.id, tables.jobs.c.last_seq)).all())

        def went_on(job):
            self.stack.revive()  # A worker that was paused for long enough ends itself.
            last = job.seen[-1][0] if job.seen else {"seq": 0}
            is_new = last["seq"] > marks[job.id] and datetime.fromisoformat(last["fetched_at"]).timestamp() > since
            return job.done.is_set() or is_new

        until(lambda: all(map(went_on, self.current.values())), 120)

    def strike(self, names):
        """Do these faults at once, mend what an operator or a supervisor would, and wait until every job goes on."""
        self._keep_busy()
        self._await_progress()
        time.sleep(self.random.random())
        with contextlib.ExitStack() as mending:
            began, site_faults = time.time(), [name for name in names if name in SITE_FAULTS]
            if site_faults:  # One site breaks in one way at a time.
                mending.enter_context(outages.broken(self.site, site_faults[0].removeprefix("site_")))
                mending.callback(time.sleep, 1 + 3 * self.random.random())
                time.sleep(self.random.random())
            for name in names:
                if name not in SITE_FAULTS:
                    getattr(self, name)(mending)
            struck = time.monotonic()
        self._await_progress(since=time.time() if site_faults else 0)
        if site_faults:
            self.outages.append((began, time.time()))
        if all(name.startswith("kill") for name in names):
            self.recoveries.append(time.monotonic() - struck)
            print(f"  went on after {self.recoveries[-1]:.1f} s", file=sys.stderr)
        until(lambda: self.stack.revive() or self.stack.is_ready())

    def _kill(self, *processes):
        for process in processes:
            process.kill()
            process.wait()

    def kill_worker(self, _):
        self._kill(self.random.choice(self.stack.workers))

    def kill_workers(self, _):
        self._kill(*self.stack.workers)

    def kill_api(self, _):
        self._kill(self.stack.api)

    def kill_stack(self, _):
        self._kill(self.stack.api, *self.stack.workers)

    def kill_chromium(self, _):
        for worker in self.stack.workers:
            with contextlib.suppress(psutil.NoSuchProcess):
                for child in psutil.Process(worker.pid).children(recursive=True):
                    if "chrom" in child.name() or "headless" in child.name():
                        child.kill()

    def pause_worker(self, mending):
        worker = self.random.choice(self.stack.workers)
        worker.send_signal(signal.SIGSTOP)
        mending.callback(worker.send_signal, signal.SIGCONT)
        mending.callback(time.sleep, LEASE + 3)

    def double_messages(self, _):
        for job in self.jobs[-10:] * 5:
            self.queue.send("crawl", job.id)

    def restart_redis(self, _):
        self.redis.restart()

    def flush_redis(self, _):
        self.redis.flush()

    def restart_postgres(self, _):
        self.postgres.restart()

    def fill_disk(self, mending):
        filler = self.folder / "filler"
        with contextlib.suppress(OSError), filler.open("wb", buffering=0) as file:
            while True:
                file.write(bytes(1 << 20))
        if self.backend == "servers":  # It shuts itself down if its log cannot grow.
            mending.callback(self.postgres.restart)
        mending.callback(filler.unlink)
        mending.callback(time.sleep, 5)

    def audit(self):
        """Every promise that was broken, once all jobs have ended."""
        self.site.latency = 0
        for job in self.jobs:
            job.done.wait(180)
        return [
            f"{job.id}: {problem}" for job in self.jobs for problem in check(self.stack, job, self.site, self.outages)
        ]


def check(stack, watched, site, outages=()):
    """During `outages`, saved pages may be fetched again, as probes."""
    last_hit = {site.url + hit.path: hit.at for hit in site.hits if not any(a <= hit.at <= b for a, b in outages)}
    job, stored = stack.job(watched.id), stack.results(watched.id)
    expected = min(watched.size, watched.limit)
    if job["status"] != ("completed" if expected == watched.size else "partial"):
        yield f"it is {job['status']}"
    outcomes = Counter(result["outcome"] for result in stored)
    if any(job["counts"][outcome] != outcomes[outcome] for outcome in ("ok", "failed", "skipped")):
        yield f"its counters are {job['counts']}, but its rows {outcomes}"
    if outcomes != {"ok": expected} or len({result["url"] for result in stored}) != expected:
        yield f"{expected} pages were due once each, but it has {outcomes}"
    if wrong := [r["url"] for r in stored if f"page {r['url'].rpartition('/')[2]}\n" not in (r["markdown"] or "")]:
        yield f"these pages have the wrong text: {wrong}"
    # A depth is corrected when a nearer link turns up, which may be after a reader has passed it.
    seen = [result | {"depth": None} for result, _ in watched.seen]
    if seen != [result | {"depth": None} for result in stored]:
        yield "the cursor did not give each result once"
    depths = {result["url"].rpartition("/")[2]: result["depth"] for result in stored}
    if expected == watched.size and depths != true_depths(watched.size):
        yield "some depths are not the fewest hops"
    if again := [result["url"] for result, at in watched.seen if last_hit.get(result["url"], 0) > at]:
        yield f"these pages were fetched after they were saved: {again}"


@contextlib.contextmanager
def small_disk():
    """A file system that can be filled. Mounting it needs root."""
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=400m,mode=1777", "tmpfs", folder], check=True)
        tempfile.tempdir = folder
        try:
            yield folder
        finally:
            tempfile.tempdir = None
            subprocess.run(["umount", "--lazy", folder], check=True)


def main(arguments=()):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--backend", choices=list(FAULTS), action="append")
    parser.add_argument("--faults", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args(arguments)
    broken = False
    for backend in options.backend or FAULTS:
        with small_disk() as folder, Run(backend, folder, seed=options.seed) as run:
            done, kinds = Counter(), FAULTS[backend]
            while done.total() < options.faults:
                alone = done.total() < len(kinds)
                names = [kinds[done.total()]] if alone else run.random.sample(kinds, run.random.choice([1, 2, 3]))
                print(*names, file=sys.stderr)
                run.strike(sorted(names, key=lambda name: name == "fill_disk"))
                done.update(names)
            problems = run.audit()
            pages = sum(len(job.seen) for job in run.jobs)
            print(f"{backend}: {done.total()} faults over {len(run.jobs)} jobs and {pages:,} pages: {dict(done)}")
            print(f"  longest from a kill until every job went on: {max(run.recoveries):.1f} s")
            print(f"  pages fetched again: {len(run.site.page_hits) - pages:,}")
            print("  broken promises:", *problems or ["none"], sep="\n    ")
            broken |= bool(problems)
    return int(broken)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
