"""Large crawls: rate, memory and storage by size, then status and exports of the largest."""

import argparse
import asyncio
import sys
import time

import aiohttp
import psutil
import uvloop

from bench import sites
from bench.harness import BACKENDS, longline, percentile, show
from models.store.reports import monitoring

MIB = 1 << 20


def workers(stack):
    with stack.db.connect() as conn:
        return [psutil.Process(worker.status["pid"]) for worker in monitoring.live(conn, "serve")]


def stored(stack):
    """Bytes in the database, and on PostgreSQL also the rows and the log bytes that have been written."""
    if not stack.postgres:
        with stack.db.connect() as conn:  # The file itself lacks what is still in the log.
            size = conn.exec_driver_sql("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size")
            return size.scalar(), 0, 0
    time.sleep(11)  # Idle connections report their statistics this late.
    with stack.db.connect() as conn:
        return conn.exec_driver_sql(
            "SELECT pg_database_size(current_database()), sum(n_tup_ins + n_tup_upd + n_tup_del),"
            " pg_current_wal_lsn() - '0/0' FROM pg_stat_user_tables"
        ).one()


def postgres_cpu(stack):
    server = psutil.Process(stack.postgres.process.pid)
    return sum(sum(process.cpu_times()[:4]) for process in (server, *server.children()))


def crawl(stack, size):
    with sites.serving(sites.generated, size) as url:
        processes, peak, before = workers(stack), 0, stored(stack)
        cpu = postgres_cpu(stack) if stack.postgres else 0
        start = time.perf_counter()
        job_id = stack.submit("crawl", url=url, max_pages=size, concurrency=32)
        while not (job := stack.job(job_id, wait=1))["finished_at"]:
            peak = max(peak, *(process.memory_info().rss for process in processes))
        seconds = time.perf_counter() - start
    assert (job["status"], job["counts"]["ok"]) == ("completed", size), job
    disk, rows, log = (float(after - earlier) / size for after, earlier in zip(stored(stack), before, strict=True))
    writes = (
        f"{rows:.1f} rows, {log:,.0f} B of log, {(postgres_cpu(stack) - cpu) / size * 1000:.2f} ms of CPU"
        if rows
        else ""
    )
    return job_id, [f"{size:,}", f"{size / seconds:,.0f}", f"{peak / MIB:.0f}", f"{disk:,.0f}", writes]


async def poll(url, pollers=50, seconds=5):
    """Each poller asks again as soon as it is answered."""
    times, end = [], time.perf_counter() + seconds

    async def poller(session):
        while (start := time.perf_counter()) < end:
            async with session.get(url, raise_for_status=True) as reply:
                await reply.read()
            times.append(1_000 * (time.perf_counter() - start))

    async with aiohttp.ClientSession() as session:
        await asyncio.gather(*(poller(session) for _ in range(pollers)))
    return f"99% within {percentile(times, 0.99):.0f} ms ({len(times) / seconds:,.0f} replies a second)"


def download(stack, path):
    """The CPU time is the whole stack's, which is otherwise idle."""

    def cpu():
        return sum(sum(process.cpu_times()[:2]) for process in stack.processes())

    start, before = time.perf_counter(), cpu()
    with stack.http.stream("GET", path) as reply:
        size = sum(map(len, reply.raise_for_status().iter_raw()))
    return f"{time.perf_counter() - start:.2f} s ({cpu() - before:.2f} s of CPU), {size / MIB:,.1f} MiB"


def main(arguments=()):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", type=int, nargs="*", default=[10_000, 100_000])
    parser.add_argument("--backend", choices=BACKENDS, action="append")
    parser.add_argument("--no-exports", action="store_true")
    options = parser.parse_args(arguments)
    for backend in options.backend or BACKENDS:
        rows = []
        for size in options.sizes:
            with longline(backend) as stack:
                job_id, row = crawl(stack, size)
                rows.append(row)
                if size == options.sizes[-1]:
                    job = f"/v1/jobs/{job_id}"
                    reads = [["Status, 50 pollers", uvloop.run(poll(stack.url + job))]]
                    reads.append(["The dashboard's view of the job", download(stack, f"{job}/insights")])
                    for name in () if options.no_exports else ("jsonl", "zip", "llms", "llms-full", "chunks"):
                        reads.append([f"Export as {name}", download(stack, f"{job}/export?format={name}")])
        header = ["Pages", "Pages a second", "Largest worker, MiB", "Stored bytes a page", "PostgreSQL's work a page"]
        show(f"Scale ({backend})", header, rows)
        show(f"Reading {options.sizes[-1]:,} pages ({backend})", ["", ""], reads)


if __name__ == "__main__":
    main(sys.argv[1:])
