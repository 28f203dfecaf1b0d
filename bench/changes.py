"""Time diffs and re-crawls at a usual size and at ten times that, and measure the room that runs take.

    python -m bench.changes [--pages 1000] [--runs 30]

"Growth" is the larger size's time over the smaller one's: 10 is linear.
"""

import argparse
import asyncio
import random
import time
from hashlib import sha256

from aiohttp import web

from bench.harness import longline, show
from tests.support.jobs import sql
from tests.support.site import Site, html
from workers.crawl.comparison import compare

_RANDOM = random.Random(1)
_WORDS = ["".join(_RANDOM.choices("etaoinshrdlcumw", k=_RANDOM.randint(2, 9))) for _ in range(5_000)]


def sentence(words=14):
    return " ".join(_RANDOM.choices(_WORDS, k=words))


def row(number):
    return f"| {number} | {sentence(5)} | {_RANDOM.randrange(10_000)}.00 | in stock |"


def edited(lines, every, edit):
    return [edit(line) if number % every == 0 else line for number, line in enumerate(lines)]


def reprice(line):
    return line.replace(".00", ".50")


# By name: what makes the lines of a size, and what changes them.
DIFFS = {
    "Table, 1 row in 100 edited": (row, lambda lines: edited(lines, 100, reprice)),
    "Table, every other row edited": (row, lambda lines: edited(lines, 2, reprice)),
    "Table, every row edited, one added": (row, lambda lines: [row(-1), *map(reprice, lines)]),
    "Table, shuffled": (row, lambda lines: _RANDOM.sample(lines, len(lines))),
    "Table of 8 distinct rows": (
        lambda _: f"| {_RANDOM.randrange(8)}.00 |" * 7,
        lambda lines: edited(lines, 7, reprice),
    ),
    "Prose, rewritten": (lambda _: sentence(9), lambda lines: [sentence(9) for _ in lines[1:]]),
}


def diffs():
    table = []
    for name, (make, change) in DIFFS.items():
        sizes, times = [], []
        for count in (1_000, 10_000):
            old = list(map(make, range(count)))
            before, after = ({"url": "", "markdown": "\n".join(lines)} for lines in (old, change(old)))
            start = time.process_time()
            assert asyncio.run(compare(before, after))["change"] == "changed"
            times.append(time.process_time() - start)
            sizes.append(len(before["markdown"]) // 1_000)
        table.append([name, *(f"{kb} KB: {1_000 * s:,.0f}" for kb, s in zip(sizes, times, strict=True))])
        table[-1].append(f"{times[1] / times[0]:.1f}")
    show("Diffs by line and by word, in CPU milliseconds", ["Change", "Usual", "Ten times", "Growth"], table)


class StillSite:
    """Pages of about 1,500 words and 40 links."""

    def __init__(self, site, count):
        self.has_etags, site.fallback = True, self.answer
        paths = ["/", *(f"/guide/{_RANDOM.choice(_WORDS)}-{number}" for number in range(1, count))]
        self.pages = {}
        for number, path in enumerate(paths):
            links = [*paths[20 * number + 1 : 20 * number + 21], *paths[:20]]
            text = "".join(f"</p><h2>{sentence(3)}</h2><p>{sentence(150)}." for _ in range(10))
            self.pages[path] = html(sentence(4), *links, text=text)

    async def answer(self, request):
        if not (body := self.pages.get(request.path)):
            return web.Response(status=404)
        headers = {"ETag": f'"{sha256(body.encode()).hexdigest()[:16]}"'} if self.has_etags else {}
        if headers and request.headers.get("If-None-Match") == headers["ETag"]:
            return web.Response(status=304)
        return web.Response(text=body, content_type="text/html", headers=headers)

    def edit(self, every):
        for path in list(self.pages)[::every]:
            self.pages[path] = self.pages[path].replace(".</p>", " and more.</p>", 1)


def crawl(stack, site, pages, **options):
    job = stack.job(stack.submit("crawl", url=site.url, max_pages=2 * pages, concurrency=32, **options), wait=140)
    assert (job["status"], job["counts"]["ok"]) == ("completed", pages), job
    return job


def recrawls(pages):
    """By case, the seconds that it took and the service's CPU seconds."""
    figures = {}
    with longline() as stack, Site() as site:
        still = StillSite(site, pages)

        def cpu():
            return sum(sum(process.cpu_times()[:2]) for process in stack.processes())

        def timed(name, work):
            start, used = time.perf_counter(), cpu()
            result = work()
            figures[name] = f"{time.perf_counter() - start:.2f} s, {cpu() - used:.2f} s CPU"
            return result

        stack.run("scrape", urls=[site.url])
        timed("First crawl", lambda: crawl(stack, site, pages))
        timed("First re-crawl, all 304", lambda: crawl(stack, site, pages, since="last"))
        timed("Later re-crawl, all 304", lambda: crawl(stack, site, pages, since="last"))
        still.has_etags = False
        still.edit(every=20)
        job = timed("Re-crawl without ETags, 5% edited", lambda: crawl(stack, site, pages, since="last"))
        query = {"format": "chunks", "changes_only": True}
        timed(
            "Its changes export",
            lambda: stack.http.get(f"/v1/jobs/{job['id']}/export", params=query).raise_for_status(),
        )
    return figures


def room(pages, runs):
    with longline() as stack, Site() as site:
        StillSite(site, pages)

        def used():
            total, free, size = (
                sql(stack.db, f"PRAGMA {name}")[0][0] for name in ("page_count", "freelist_count", "page_size")
            )
            return (total - free) * size

        empty, sizes = used(), []
        for _ in range(runs):
            crawl(stack, site, pages, since="last")
            sizes.append(used() - empty)
    each = (sizes[-1] - sizes[1]) / (runs - 2) / pages
    figures = [
        f"{sizes[0] / 1e6:.2f} MB",
        f"{sizes[-1] / 1e6:.2f} MB",
        f"{sizes[-1] / sizes[0]:.2f}",
        f"{each:.0f} bytes",
    ]
    show(f"Room in SQLite for {pages:,} still pages", ["1 run", f"{runs} runs", "Ratio", "A page in a run"], [figures])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=1_000)
    parser.add_argument("--runs", type=int, default=30)
    options = parser.parse_args()
    diffs()
    usual, large = recrawls(options.pages), recrawls(10 * options.pages)
    header = ["Job", f"{options.pages:,} pages", f"{10 * options.pages:,} pages"]
    show("Re-crawls on SQLite", header, [[name, usual[name], large[name]] for name in usual])
    room(options.pages, options.runs)
