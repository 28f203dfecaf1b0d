"""Crawl4AI with eight tabs and no delays. It is told the selector to wait for, which Longline is not."""

import json
import os
import sys
import time

import uvloop
from playwright.async_api import BrowserType

os.environ["LITELLM_LOCAL_MODEL_COST_MAP"] = "True"  # Or importing it asks the internet.
from crawl4ai import AsyncWebCrawler, BrowserConfig, CacheMode, CrawlerRunConfig, SemaphoreDispatcher


async def main(site, count, browser_path):
    launch = BrowserType.launch  # It has no option for the browser's path.
    BrowserType.launch = lambda self, **options: launch(
        self, **options | {"executable_path": browser_path, "channel": None}
    )
    config = CrawlerRunConfig(
        cache_mode=CacheMode.BYPASS, wait_for="css:article", delay_before_return_html=0, verbose=False
    )
    async with AsyncWebCrawler(config=BrowserConfig(verbose=False, light_mode=True)) as crawler:
        await crawler.arun(f"{site}/page/warm", config)
        urls, start = [f"{site}/page/{number}" for number in range(int(count))], time.perf_counter()
        results = await crawler.arun_many(urls, config, dispatcher=SemaphoreDispatcher(semaphore_count=8))
        seconds = time.perf_counter() - start
    print(json.dumps({"pages": sum("Loaded" in (result.markdown or "") for result in results), "seconds": seconds}))


uvloop.run(main(*sys.argv[1:]))
