"""Crawlee's Playwright crawler with eight tabs. It is told the selector to wait for, which Longline is not."""

import json
import sys
import time

import uvloop
from crawlee import ConcurrencySettings
from crawlee.configuration import Configuration
from crawlee.crawlers import PlaywrightCrawler
from crawlee.storage_clients import MemoryStorageClient
from html_to_markdown import convert


async def main(site, count, browser_path):
    times, pages = [], []
    crawler = PlaywrightCrawler(
        browser_launch_options={"executable_path": browser_path, "chromium_sandbox": False},
        fingerprint_generator=None,
        goto_options={"wait_until": "commit"},
        storage_client=MemoryStorageClient(),
        concurrency_settings=ConcurrencySettings(min_concurrency=8, desired_concurrency=8, max_concurrency=8),
        configuration=Configuration(log_level="ERROR"),
        use_session_pool=False,
        retry_on_blocked=False,
    )

    @crawler.pre_navigation_hook
    async def first_request(_):
        times[:1] = times[:1] or [time.perf_counter()]

    @crawler.router.default_handler
    async def page(context):
        await context.page.wait_for_selector("article", state="attached")
        pages.append("Loaded" in convert(await context.page.content()).content)
        times.append(time.perf_counter())

    await crawler.run([f"{site}/page/{number}" for number in range(int(count))])
    print(json.dumps({"pages": sum(pages), "seconds": times[-1] - times[0]}))


uvloop.run(main(*sys.argv[1:]))
