"""Schedules at the usual number and at ten times that: creating, listing, idling, and all due at once."""

import argparse
import time
from collections import Counter

from bench import service
from bench.harness import BACKENDS, longline, show
from tests.support.jobs import sql
from tests.support.schedules import create
from tests.support.servers import until
from tests.support.site import Site


def cpu_seconds(stack):
    return sum(sum(process.cpu_times()[:2]) for process in stack.processes())


def all_due(stack, site, size):
    """Seconds until every run is created and until every run has ended, and the CPU time of a run."""

    def runs(condition):
        return sql(stack.db, f"SELECT count(*) FROM jobs WHERE scheduled_for = :due AND {condition}", due=due)[0][0]

    site.hits.clear()
    due, cpu = time.time(), cpu_seconds(stack)
    sql(stack.db, "UPDATE schedules SET due_at = :due", due=due)
    until(lambda: runs("finished_at IS NOT NULL") >= size, 600, pause=0.25)
    assert runs("status = 'completed'") == size and set(Counter(site.fetched).values()) == {1}
    ((created, ended),) = sql(stack.db, "SELECT max(created_at), max(finished_at) FROM jobs")
    return f"{created - due:.1f} s", f"{ended - due:.1f} s", f"{(cpu_seconds(stack) - cpu) / size * 1_000:.0f} ms"


def measure(backend, size, idle):
    with longline(backend) as stack, Site() as site:
        site.fan(size)
        start = time.perf_counter()
        for number in range(size):
            create(stack, "scrape", {"urls": [f"{site.url}/p{number}"]}, keep_runs=2)
        creating = (time.perf_counter() - start) / size
        for _ in range(2):  # So that each run that is timed has one to compare with, and an old one to delete.
            all_due(stack, site, size)
        burst = all_due(stack, site, size)
        start = time.perf_counter()
        assert len(stack.http.get("/v1/schedules", params={"limit": 1_000}).json()["schedules"]) == min(size, 1_000)
        listing = time.perf_counter() - start
        times = (f"{creating * 1_000:.1f} ms", f"{listing * 1_000:.0f} ms")
        return backend, size, *times, *burst, service.idle(stack) if idle else "-"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[100, 1_000])
    parser.add_argument("--backends", nargs="+", choices=BACKENDS, default=BACKENDS)
    parser.add_argument("--no-idle", action="store_true", help="skip the 25 s of idling")
    options = parser.parse_args()
    rows = [measure(backend, size, not options.no_idle) for backend in options.backends for size in options.sizes]
    header = ["Stack", "Schedules", "Create one", "List all", "All started", "All ended", "CPU a run", "Idle"]
    show("Schedules of one page each, all due at once", header, rows)
