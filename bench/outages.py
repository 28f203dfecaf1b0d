"""One crawl of the PostgreSQL manual, whose server breaks in every way, ends the login, and has a failing sitemap."""

import argparse
import asyncio
import sys
import time

from aiohttp import web

from bench import sites
from bench.harness import BACKENDS, longline, show
from tests.support import outages
from tests.support.servers import until
from tests.support.site import Site

PAGES_BETWEEN = 60


class Manual(Site):
    """It needs a cookie, each page links to `/abmelden`, and only the sitemap lists one page."""

    def __init__(self):
        super().__init__()
        self.files = {f"/{file.name}": file.read_bytes() for file in sites.MANUALS["postgresql"].glob("*.html")}
        self.session, self.sitemap_at, self.served, self.stop_at = "first", 0, 0, PAGES_BETWEEN
        self.fallback = self._page

    async def _page(self, request):
        while self.served >= self.stop_at and not self.stand_in:  # The next fault is about to begin.
            await asyncio.sleep(0.01)
        if self.stand_in:
            return await self.stand_in(request)
        if request.path == "/sitemap.xml":
            listing = f"<urlset><url><loc>{self.url}/sql-select.html</loc></url></urlset>"
            return web.Response(status=502) if time.time() < self.sitemap_at else web.Response(text=listing)
        if request.path == "/abmelden":
            self.session = "signed out"
        if request.path != "/robots.txt" and request.cookies.get("sid") != self.session:
            return await outages.to_sign_in(request)
        if request.path not in self.files:
            return web.Response(status=404)
        self.served += 1
        body = self.files[request.path].replace(b'href="sql-select.html', b'title="sql-select.html')
        return web.Response(
            body=body.replace(b"</body>", b'<a href="/abmelden">Abmelden</a>'), content_type="text/html"
        )


def crawl(stack, site, seconds):
    """A page counts if its Markdown equals that of a second crawl, with the site in good health."""
    site.sitemap_at = time.time() + seconds
    request = {"url": f"{site.url}/index.html", "cookies": {"sid": site.session}, "max_pages": 2_000}
    job_id = stack.submit("crawl", **request)
    delays = []
    for fault in outages.FAULTS:
        until(lambda: site.served >= site.stop_at, 120)
        with outages.broken(site, fault):
            site.stop_at += PAGES_BETWEEN
            time.sleep(seconds)
            assert stack.job(job_id)["summary"].get("waiting"), fault
        mended, served = time.time(), site.served
        until(lambda served=served: site.served > served + 5, 120)
        delays.append(time.time() - mended)

    site.session, site.stop_at = "second", sys.maxsize
    assert stack.finish(job_id)["stop_reason"] == "login_required"
    stack.http.post(f"/v1/jobs/{job_id}/resume", json={"cookies": {"sid": site.session}}).raise_for_status()
    job = stack.finish(job_id)
    saved = {result["url"]: result["markdown"] for result in job["results"] if result["outcome"] == "ok"}
    healthy = stack.run("crawl", **request | {"cookies": {"sid": site.session}})["results"]
    right = sum(result["outcome"] == "ok" and saved.get(result["url"]) == result["markdown"] for result in healthy)
    pages = f"{right:,} of {len(site.files):,}"
    return [job["status"], pages, job["counts"]["ok"] - right, job["counts"]["failed"], f"{max(delays):.1f} s"]


def main(arguments=()):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=20, help="The length of each outage.")
    parser.add_argument("--backend", choices=BACKENDS, action="append")
    options, rows = parser.parse_args(arguments), []
    for backend in options.backend or BACKENDS:
        with Manual() as site, longline(backend) as stack:
            rows.append([backend, *crawl(stack, site, options.seconds)])
    show(f"{len(outages.FAULTS)} outages", ["", "Status", "Pages", "Others saved", "Failed", "Slowest to go on"], rows)


if __name__ == "__main__":
    main(sys.argv[1:])
