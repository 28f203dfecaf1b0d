"""Renders with timeouts and cancels mixed in, and whether the memory of the idle stack levels off."""

import argparse
import sys
import time
from collections import Counter
from contextlib import suppress
from itertools import count
from statistics import linear_regression

import psutil

from bench import sites
from bench.harness import longline
from tests.support.servers import until

IDLE = 5
COLUMNS = ("Pages", "Timeouts", "Processes, busy", "MiB, busy", "Processes, idle", "MiB, idle")


def state(stack):
    sizes = []
    for process in stack.processes():
        with suppress(psutil.NoSuchProcess):  # Tabs come and go.
            sizes.append(process.memory_full_info().pss)
    return [len(sizes), sum(sizes) >> 20]


def batch(stack, url, number):
    """Fifty pages, of which two never settle. Every fourth batch is cancelled part way."""
    urls = [f"{url}/{'stuck' if page % 25 == 3 else 'page'}/{number}-{page}" for page in range(50)]
    job_id = stack.submit("scrape", urls=urls, wait_for="article", page_timeout=3)
    if number % 4 == 3:
        until(lambda: stack.job(job_id)["counts"]["ok"] > 20)
        stack.http.post(f"/v1/jobs/{job_id}/cancel")
    return job_id


def idle_state(stack, processes):
    """Once every worker has closed its Chromium."""
    until(lambda: len(stack.processes()) <= processes, 120)
    time.sleep(IDLE)
    return state(stack)


def print_row(*cells):
    print("  ".join(f"{cell:>{len(name)}}" for cell, name in zip(cells, COLUMNS, strict=True)), flush=True)


def main(arguments=()):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--renders", type=int, default=10_000)
    parser.add_argument("--steps", type=int, default=10, help="how often to let the stack go idle, and measure it")
    options = parser.parse_args(arguments)
    with sites.serving(sites.app) as url, longline(LONGLINE_BROWSER_IDLE_SECONDS=str(IDLE)) as stack:
        outcomes, batches, samples = Counter(), count(), []
        stack.run("scrape", urls=[f"{url}/plain/{number}" for number in range(24)])  # No browser starts for these.
        processes, memory = state(stack)
        print("The whole stack, with memory as PSS")
        print_row(*COLUMNS)
        print_row(0, 0, "", "", processes, memory)
        for step in range(1, options.steps + 1):
            jobs, seen = [], outcomes.total()
            while seen < options.renders * step / options.steps:
                jobs.append(batch(stack, url, next(batches)))
                until(lambda: (job := stack.job(jobs[-1]))["counts"]["queued"] <= 2 or job["finished_at"])  # noqa: B023
                seen += len(stack.results(jobs[-1]))
            busy = state(stack)
            outcomes.update(result["outcome"] for job_id in jobs for result in stack.finish(job_id)["results"])
            idle = idle_state(stack, processes)
            print_row(outcomes["ok"], outcomes["failed"], *busy, *idle)
            samples.append((outcomes.total() / 1_000, idle[1]))
    for name, half in (("first", samples[: len(samples) // 2]), ("second", samples[len(samples) // 2 :])):
        if len({renders for renders, _ in half}) > 1:
            slope = linear_regression(*zip(*half, strict=True)).slope
            print(f"In the {name} half, idle memory changed by {slope:+.1f} MiB for each 1,000 renders.")


if __name__ == "__main__":
    main(sys.argv[1:])
