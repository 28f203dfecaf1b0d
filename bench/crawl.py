"""Crawling real web pages and manuals to Markdown: Longline, its peers and the floor, alternating in one run."""

import argparse
import contextlib
import html
import re
import sys
import tempfile
import time
from collections import defaultdict
from functools import partial
from pathlib import Path
from statistics import median

from bench import sites
from bench.harness import BACKENDS, longline, run_peer, show
from bench.train import data

CONCURRENCY = 32
PEERS = {
    "Scrapy + html-to-markdown": "scrapy_crawl",
    "Crawlee + html-to-markdown": "crawlee_crawl",
    "crawlberg": "crawlberg_crawl",
}


def crawl(stack, url, max_pages=10_000, **options):
    """Through the API, from the submit to the reply that says that it has ended."""
    start = time.perf_counter()
    job_id = stack.submit("crawl", url=url, concurrency=CONCURRENCY, max_pages=max_pages, **options)
    job = stack.job(job_id, wait=140)
    assert job["status"] == "completed", job
    return job["counts"]["ok"], time.perf_counter() - start


def ours(backend, url):
    def used():
        return sum(sum(process.cpu_times()[:2]) for process in stack.processes() + stack.servers())

    with longline(backend) as stack:  # A new one each time, so that nothing is remembered of the site.
        time.sleep(2)
        before = used()
        pages, seconds = crawl(stack, url, render="never")  # No peer renders, and the pages' scripts are elsewhere.
        return {"pages": pages, "seconds": seconds, "cpu": used() - before}


def write_web_pages(source, folder):
    """The pages of a data set behind one index. Each gets a `<base>` that keeps its own links off the site."""
    pages = [record.document for record in data.read(source)]
    pages = [page for page in pages if not re.search(rb"http-equiv\W+refresh", page.body, re.I)]  # Those lead away.
    for number, page in enumerate(pages):
        head = re.search(rb"<head(?:\s[^>]*)?>", page.body, re.I)
        at, base = head.end() if head else 0, f'<base href="{html.escape(page.url)}">'.encode()
        (folder / f"{number}.html").write_bytes(page.body[:at] + base + page.body[at:])
    links = "".join(f'<li><a href="{number}.html">Page {number}</a>' for number in range(len(pages)))
    (folder / "index.html").write_text(f"<!doctype html><title>Index</title><ul>{links}</ul>")


def main(arguments=()):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--articles", type=Path, help="articles-dev.jsonl.xz (see docs/content-model.md)")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--no-peers", action="store_true")
    options = parser.parse_args(arguments)
    others = {"Floor": "floor_crawl"} | ({} if options.no_peers else PEERS)
    runners = {name: partial(run_peer, script) for name, script in others.items()}
    runners |= {f"Longline ({backend})": partial(ours, backend) for backend in BACKENDS}
    runs = defaultdict(list)
    with contextlib.ExitStack() as running:
        folders = {
            "PostgreSQL manual": (sites.MANUALS["postgresql"], 0),
            "Python manual": (sites.MANUALS["python"], 0),
            "PostgreSQL, 100 ms a reply": (sites.MANUALS["postgresql"], 0.1),
        }
        if options.articles:
            write_web_pages(options.articles, folder := Path(running.enter_context(tempfile.TemporaryDirectory())))
            folders = {"Real web pages": (folder, 0)} | folders
        for title, (folder, latency) in folders.items():
            with sites.serving(sites.folder, folder, latency) as url:
                for _ in range(options.rounds):
                    for name, run in runners.items():
                        runs[name, title].append(run(f"{url}/index.html"))

    for measure, unit in (("seconds", "a second"), ("cpu", "for each second of CPU")):
        rate = {key: median(run["pages"] / run[measure] for run in found) for key, found in runs.items()}
        rows = [[name, *(f"{rate[name, t]:,.0f} ({runs[name, t][0]['pages']:,})" for t in folders)] for name in runners]
        for name in (name for name in runners if name.startswith("Longline")):
            if not options.no_peers:
                ratios = (rate[name, t] / max(rate[peer, t] for peer in PEERS) for t in folders)
                rows.append([f"{name} / best peer", *(f"{ratio:.1f}x" for ratio in ratios)])
            rows.append([f"{name} / floor", *(f"{rate[name, t] / rate['Floor', t]:.0%}" for t in folders)])
        show(f"Pages {unit} (and pages read), median of {options.rounds}", ["", *folders], rows)


if __name__ == "__main__":
    main(sys.argv[1:])
