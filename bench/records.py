"""A shop's products as CSV: Longline and Scrapy with the same selectors, taking turns in one run."""

import argparse
import csv
import json
import sys
import tempfile
import time
from collections import defaultdict
from functools import partial
from pathlib import Path
from statistics import median

from bench import sites
from bench.harness import BACKENDS, longline, run_peer, show

CONCURRENCY = 32
EACH = "li.product"
FIELDS = {"name": "h2", "link": "a@href", "image": "img@src", "price": ".price:number", "stock": ".stock"}


def ours(backend, url, path):
    """From the submit until the CSV is on disk."""

    def used():
        return sum(sum(process.cpu_times()[:2]) for process in stack.processes() + stack.servers())

    with longline(backend) as stack:
        time.sleep(2)
        start, before = time.perf_counter(), used()
        request = {"fields": FIELDS, "each": EACH, "include": ["/page/*", "/"], "max_pages": 1_000_000}
        job = stack.job(stack.submit("crawl", url=url, concurrency=CONCURRENCY, **request), wait=140)
        assert job["status"] == "completed", job
        path.write_bytes(stack.http.get(f"/v1/jobs/{job['id']}/export", params={"format": "csv"}).content)
        return {"pages": job["counts"]["ok"], "seconds": time.perf_counter() - start, "cpu": used() - before}


def scrapy(url, path):
    return run_peer("scrapy_records", url, path, EACH, json.dumps(FIELDS))


def products(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = csv.DictReader(file)
        return sorted((row["name"], row["link"], row["image"], float(row["price"]), row["stock"]) for row in rows)


def main(arguments=()):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, nargs="+", default=[1_000, 10_000])
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--backends", nargs="+", choices=BACKENDS, default=BACKENDS)
    options = parser.parse_args(arguments)
    runners = {"Scrapy": scrapy} | {f"Longline ({backend})": partial(ours, backend) for backend in options.backends}
    runs = defaultdict(list)
    for size in options.pages:
        with sites.serving(sites.shop, size) as url, tempfile.TemporaryDirectory() as folder:
            path, expected = Path(folder, "items.csv"), None
            for _ in range(options.rounds):
                for name, run in runners.items():
                    runs[name, size].append(figures := run(f"{url}/", path))
                    expected = expected or products(path)
                    assert figures["pages"] == size and products(path) == expected, f"{name} gave other rows"

    for measure, unit in (("seconds", "a second"), ("cpu", "for each second of CPU")):
        rate = {key: median(run["pages"] / run[measure] for run in found) for key, found in runs.items()}
        rows = [
            [name, *(f"{rate[name, n]:,.0f} ({rate[name, n] / rate['Scrapy', n]:.1f}x)" for n in options.pages)]
            for name in runners
        ]
        title = f"Pages {unit}, with {sites.PRODUCTS} products on each, median of {options.rounds}"
        show(title, ["", *(f"{size:,} pages" for size in options.pages)], rows)


if __name__ == "__main__":
    main(sys.argv[1:])
