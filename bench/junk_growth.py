"""The service's CPU time on sites with copies and traps, at a usual size and at ten times that.

"Growth" is the larger site's time over the smaller one's: 10 is linear.
"""

import argparse

from bench.harness import longline, show
from bench.schedules import cpu_seconds
from tests.support import traps
from tests.support.site import Site

SITES = {
    "Filters in the query": traps.facets,
    "Plain copies": traps.copies,
    "Print views": traps.print_views,
    "Tools marked noindex": traps.tools,
    "A tag for each article": traps.many_tags,
}


def crawl(stack, pages):
    with Site() as site:
        site.fallback, before = pages.handle, cpu_seconds(stack)
        job = stack.job(stack.submit("crawl", url=site.url, max_pages=5 * len(pages.real), concurrency=32), wait=140)
        assert job["status"] == "completed" and job["counts"]["ok"] >= len(pages.real), job
        return len(site.hits), cpu_seconds(stack) - before


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=300)
    size, rows = parser.parse_args().pages, []
    with longline() as stack:
        crawl(stack, traps.copies(size=100))  # Loads the libraries.
        for name, make in SITES.items():
            usual, large = crawl(stack, make(size=size)), crawl(stack, make(size=10 * size))
            figures = (f"{requests:,} requests, {seconds:.2f} s" for requests, seconds in (usual, large))
            rows.append([name, *figures, f"{large[1] / usual[1]:.1f}"])
    show("Junk detection, CPU time", ["Site", f"{size:,} pages", f"{10 * size:,} pages", "Growth"], rows)
