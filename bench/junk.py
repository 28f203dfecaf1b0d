"""Real pages read, junk saved and requests made on sites with copies and traps: Longline, Scrapy and Crawl4AI.

Each gets the start URL and a budget of 1,000 pages, and no pattern. The counts do not depend on the machine's load.
"""

import argparse
import contextlib
import re
import sys
from functools import partial
from urllib.parse import unquote

from bench.harness import longline, rival, show
from tests.support import traps
from tests.support.site import Site
from tests.support.software import MediaWiki, WordPress

BUDGET = 1_000
PEERS = {"Scrapy": "scrapy_junk", "Crawl4AI": "crawl4ai_junk"}
_SESSION_ID = re.compile(r"[;?](?:jsessionid|sid|visit)=\w+")


@contextlib.contextmanager
def generated(make):
    """Like `software`, it gives the URL, the real pages' paths, and a function that counts the requests so far."""
    with Site() as site:
        pages = make()
        site.fallback = pages.handle
        yield site.url, pages.real, lambda: len(site.hits)


@contextlib.contextmanager
def software(kind):
    with kind() as site:
        posts = ["/", *(url.removeprefix(site.url) for url in getattr(site, "posts", {}).values())]
        yield site.url, getattr(site, "articles", posts), lambda: (site.folder / "log").read_text().count(" Accepted")


SITES = {"MediaWiki": partial(software, MediaWiki), "WordPress": partial(software, WordPress)}
SITES |= {name: partial(generated, make) for name, make in traps.TRAPS.items()}


def main(arguments=()):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sites", nargs="*", help=f"any of: {', '.join(SITES)}")
    parser.add_argument("--no-peers", action="store_true")
    options = parser.parse_args(arguments)

    def ours(url):
        job = stack.run("crawl", url=url, max_pages=BUDGET)
        return [result["url"] for result in job["results"] if result["outcome"] == "ok"]

    def peer(script, url):
        return rival(script, url, BUDGET)[0]

    crawlers = {"Longline": ours} | {
        name: partial(peer, script) for name, script in PEERS.items() if not options.no_peers
    }
    rows = []
    with longline() as stack:
        for name in options.sites or SITES:
            with SITES[name]() as (url, real, requests):
                rows.append([name, len(real)])
                for crawl in crawlers.values():
                    before = requests()
                    saved = [_SESSION_ID.sub("", unquote(page.removeprefix(url))) for page in crawl(f"{url}/")]
                    found = len(set(saved) & set(real))
                    rows[-1].append(f"{found:,} / {len(saved) - found:,} / {requests() - before:,}")
    show("Real pages read / other pages saved / requests made", ["Site", "Real pages", *crawlers], rows)


if __name__ == "__main__":
    main(sys.argv[1:])
