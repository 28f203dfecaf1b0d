"""Crawlee (Parsel) with html-to-markdown, tuned: uvloop, memory storage, 32 tasks from the start, cached links."""

import json
import sys
import time
from functools import cache
from pathlib import Path
from urllib.parse import urljoin

import uvloop
from crawlee import ConcurrencySettings
from crawlee.configuration import Configuration
from crawlee.crawlers import ParselCrawler
from crawlee.storage_clients import MemoryStorageClient
from html_to_markdown import convert


@cache  # Manuals repeat most of their links on every page of a folder.
def resolve(base, href):
    try:
        return urljoin(base, href)
    except ValueError:
        return ""


async def main(start, output):
    origin, seen, times, cpu = urljoin(start, "/"), {start}, [], []
    crawler = ParselCrawler(
        storage_client=MemoryStorageClient(),
        concurrency_settings=ConcurrencySettings(min_concurrency=32, desired_concurrency=32, max_concurrency=32),
        configuration=Configuration(log_level="ERROR"),
        use_session_pool=False,
        max_request_retries=0,
    )

    @crawler.pre_navigation_hook
    async def first_request(_):
        if not times:
            times.append(time.perf_counter())
            cpu.append(time.process_time())

    @crawler.router.default_handler
    async def page(context):
        if "html" not in context.http_response.headers["content-type"]:
            return
        url = context.request.url
        folder = resolve(url, context.selector.root.xpath("string((//base)[1]/@href)") or ".")
        hrefs = {href.partition("#")[0] for href in context.selector.root.xpath("//a/@href")} - {""}
        if new := {link for href in hrefs if (link := resolve(folder, href)).startswith(origin)} - seen:
            seen.update(new)
            await context.add_requests(list(new))
        markdown = convert((await context.http_response.read()).decode(errors="replace")).content
        print(json.dumps({"url": url, "markdown": markdown}), file=output)
        times.append(time.perf_counter())

    await crawler.run([start])
    print(json.dumps({"pages": len(times) - 1, "seconds": times[-1] - times[0], "cpu": time.process_time() - cpu[0]}))


with Path("pages.jsonl").open("w") as file:
    uvloop.run(main(sys.argv[1], file))
