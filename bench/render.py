"""Rendering script-built pages: Longline with default options, Crawlee, Crawl4AI and the floor, in one run."""

import argparse
import sys
import time
from collections import defaultdict
from functools import partial
from statistics import median

from bench import sites
from bench.harness import longline, rival, show
from common import chromium
from common.settings import Settings

PEERS = {"Crawlee": "crawlee_render", "Crawl4AI": "crawl4ai_render"}


def ours(url, count, _browser):
    with longline() as stack:
        stack.run("scrape", urls=[f"{url}/page/warm{number}" for number in range(24)])  # Start-up is left out for all.
        start = time.perf_counter()
        job_id = stack.submit("scrape", urls=[f"{url}/page/{number}" for number in range(count)])
        stack.job(job_id, wait=140)
        seconds = time.perf_counter() - start
        return sum("Loaded" in (result["markdown"] or "") for result in stack.results(job_id)), seconds


def main(arguments=()):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args(arguments)
    runners = {name: partial(rival, script) for name, script in ({"Floor": "floor_render"} | PEERS).items()}
    runners["Longline"] = ours
    runs = defaultdict(list)
    with sites.serving(sites.app) as url:
        for _ in range(options.rounds):
            for name, run in runners.items():
                runs[name].append(run(url, sites.APP_PAGES, chromium.find(Settings())))
    rates = {name: median(sites.APP_PAGES / seconds for _, seconds in runs[name]) for name in runners}
    best = max(rates[name] for name in PEERS)
    rows = [
        [name, f"{rates[name]:.1f}", min(read for read, _ in runs[name]), f"{rates[name] / best:.1f}x"]
        for name in runners
    ]
    show(f"Rendering, median of {options.rounds}", ["", "Pages a second", "Pages read", "Against the best peer"], rows)


if __name__ == "__main__":
    main(sys.argv[1:])
