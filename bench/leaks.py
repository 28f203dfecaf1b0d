"""Renders with timeouts and cancels mixed in, and whether memory and processes come back to where they began."""

import argparse
import sys
import time
from collections import Counter
from contextlib import suppress

import psutil

from bench import sites
from bench.harness import longline, show
from tests.support.servers import until

IDLE = 5


def state(stack):
    sizes = []
    for process in stack.processes():
        with suppress(psutil.NoSuchProcess):  # Tabs come and go.
            sizes.append(process.memory_full_info().pss)
    return [len(sizes), f"{sum(sizes) >> 20:,}"]


def batch(stack, url, number):
    """Fifty pages, of which two never settle. Every fourth batch is cancelled part way."""
    urls = [f"{url}/{'stuck' if page % 25 == 3 else 'page'}/{number}-{page}" for page in range(50)]
    job_id = stack.submit("scrape", urls=urls, wait_for="article", page_timeout=3)
    if number % 4 == 3:
        until(lambda: stack.job(job_id)["counts"]["ok"] > 20)
        stack.http.post(f"/v1/jobs/{job_id}/cancel")
    return job_id


def main(arguments=()):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--renders", type=int, default=2_000)
    options = parser.parse_args(arguments)
    with sites.serving(sites.app) as url, longline(LONGLINE_BROWSER_IDLE_SECONDS=str(IDLE)) as stack:
        rows = [["At the start", *state(stack)]]
        stack.finish(batch(stack, url, 0))
        time.sleep(4 * IDLE)
        rows.append(["Idle after 50 renders, with the browser's code loaded", *state(stack)])
        outcomes, jobs = Counter(), []
        while outcomes.total() < options.renders:
            jobs.append(batch(stack, url, len(jobs) + 1))
            until(lambda: stack.job(jobs[-1])["counts"]["queued"] <= 2 or stack.job(jobs[-1])["finished_at"])
            outcomes.update(result["outcome"] for result in stack.results(jobs[-1]))
        outcomes = Counter(result["outcome"] for job_id in jobs for result in stack.finish(job_id)["results"])
        rows.append([f"After {outcomes['ok']:,} pages and {outcomes['failed']} timeouts", *state(stack)])
        time.sleep(4 * IDLE)
        rows.append(["Idle again", *state(stack)])
    show("The whole stack", ["", "Processes", "Memory (PSS), MiB"], rows)


if __name__ == "__main__":
    main(sys.argv[1:])
