"""Crawling real manuals to Markdown: Longline, Scrapy, Crawlee and the floor, taking turns in one run."""

import argparse
import contextlib
import sys
import time
from collections import defaultdict
from functools import partial
from statistics import median

from bench import sites
from bench.harness import BACKENDS, longline, rival, show

CONCURRENCY = 32
SITES = {
    "PostgreSQL manual": ("postgresql", 0),
    "Python manual": ("python", 0),
    "PostgreSQL, 100 ms a reply": ("postgresql", 0.1),
}
PEERS = {"Scrapy + html-to-markdown": "scrapy_crawl", "Crawlee + html-to-markdown": "crawlee_crawl"}


def crawl(stack, url, max_pages=10_000):
    """Through the API, from the submit to the reply that says that it has ended."""
    start = time.perf_counter()
    job_id = stack.submit("crawl", url=url, concurrency=CONCURRENCY, max_pages=max_pages)
    job = stack.job(job_id, wait=140)
    assert job["status"] == "completed", job
    return job["counts"]["ok"], time.perf_counter() - start


def main(arguments=()):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--no-peers", action="store_true")
    options = parser.parse_args(arguments)
    rates, pages = defaultdict(lambda: defaultdict(list)), {}
    others = {"Floor": "floor_crawl"} | ({} if options.no_peers else PEERS)

    def ours(backend, url):
        with longline(backend) as stack:  # A new one each time, so that nothing is remembered of the site.
            time.sleep(1)
            return crawl(stack, url)

    runners = {name: partial(rival, script) for name, script in others.items()}
    runners |= {f"Longline ({backend})": partial(ours, backend) for backend in BACKENDS}
    for title, (manual, latency) in SITES.items():
        with contextlib.ExitStack() as running:
            url = running.enter_context(sites.serving(sites.folder, sites.MANUALS[manual], latency))
            for _ in range(options.rounds):
                for name, run in runners.items():
                    pages[name, title], seconds = run(f"{url}/index.html")
                    rates[name][title].append(pages[name, title] / seconds)

    rate = {(name, title): median(rates[name][title]) for name in runners for title in SITES}
    rows = [[name, *(f"{rate[name, t]:,.0f} ({pages[name, t]:,} pages)" for t in SITES)] for name in runners]
    for name in (name for name in runners if name.startswith("Longline")):
        if not options.no_peers:
            rows.append(
                [f"{name} / best peer", *(f"{rate[name, t] / max(rate[p, t] for p in PEERS):.1f}x" for t in SITES)]
            )
        rows.append([f"{name} / floor", *(f"{rate[name, t] / rate['Floor', t]:.0%}" for t in SITES)])
    show(f"Pages a second, median of {options.rounds}", ["", *SITES], rows)


if __name__ == "__main__":
    main(sys.argv[1:])
