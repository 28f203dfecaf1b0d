"""Rendering script-built pages: Longline with default options, its peers and the floor, in one run.

The peers are timed from their first request. Longline is timed from the submission, both cold, when each worker has yet
to start its Chromium, and warm. CPU time is that of every process of a contender, its browser's start included.
"""

import argparse
import sys
import threading
import time
from collections import defaultdict
from contextlib import contextmanager, suppress
from statistics import median

import psutil

from bench import sites
from bench.harness import longline, rival, show
from common import chromium
from common.settings import Settings

CHROMIUM_PEERS = {"Crawlee": "crawlee_render", "Crawl4AI": "crawl4ai_render"}
SCRIPTS = {"Floor": "floor_render", **CHROMIUM_PEERS, "Lightpanda": "lightpanda_render"}


@contextmanager
def cpu_time():
    """Gives a function for the CPU seconds that this process's descendants used within the block, the site's aside.

    A browser's processes end without being waited for, so they are sampled while they run. Those that are waited for
    are counted in full, however short their life, and the larger sum is the nearer one.
    """
    me, done, latest = psutil.Process(), threading.Event(), {}
    site = me.children()[0]

    def sample():
        for process in me.children(recursive=True):
            with suppress(psutil.Error):
                latest[process] = 0 if process == site else sum(process.cpu_times()[:2])

    def watch():
        while not done.wait(0.2):
            sample()

    sample()
    before, waited_before, watcher = sum(latest.values()), sum(me.cpu_times()[2:4]), threading.Thread(target=watch)
    watcher.start()
    try:
        yield lambda: max(sum(latest.values()) - before, waited - waited_before)
    finally:
        done.set()
        watcher.join()
        sample()
        waited = sum(me.cpu_times()[2:4])


def theirs(script, url, count):
    with cpu_time() as cpu:
        figures = rival(script, url, count, chromium.find(Settings()))
    return *figures, cpu()


def ours(url, count):
    with longline() as stack:
        stack.run("scrape", urls=[f"{url}/plain/{number}" for number in range(24)])  # No browser starts for these.
        for state in ("cold", "warm"):
            with cpu_time() as cpu:
                start = time.perf_counter()
                job_id = stack.submit("scrape", urls=[f"{url}/page/{state}{number}" for number in range(count)])
                stack.job(job_id, wait=140)
                seconds = time.perf_counter() - start
            read = sum("Loaded" in (result["markdown"] or "") for result in stack.results(job_id))
            yield f"Longline, {state}", (read, seconds, cpu())


def main(arguments=()):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--pages", type=int, default=sites.APP_PAGES)
    parser.add_argument("--peers", nargs="*", choices=SCRIPTS, default=list(SCRIPTS))
    options = parser.parse_args(arguments)
    runs, count = defaultdict(list), options.pages
    with sites.serving(sites.app) as url:
        for _ in range(options.rounds):
            for name in options.peers:
                runs[name].append(theirs(SCRIPTS[name], url, count))
            for name, figures in ours(url, count):
                runs[name].append(figures)
    rates = {name: median(count / seconds for _, seconds, _ in figures) for name, figures in runs.items()}
    best = max((rates[name] for name in CHROMIUM_PEERS if name in rates), default=None)
    rows = [
        [
            name,
            f"{rates[name]:.1f}",
            f"{median(cpu for *_, cpu in figures) / count * 1000:.0f}",
            min(read for read, *_ in figures),
            f"{rates[name] / best:.1f}x" if best else "",
        ]
        for name, figures in runs.items()
    ]
    header = ["", "Pages a second", "CPU a page, ms", "Pages read", "Against the best Chromium peer"]
    show(f"Rendering, median of {options.rounds}", header, rows)


if __name__ == "__main__":
    main(sys.argv[1:])
