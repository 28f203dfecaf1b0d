"""Crawl4AI's breadth-first crawl over plain HTTP, kept to the site. Prints the URLs of its pages as `pages`."""

import json
import os
import sys
import time

import uvloop

os.environ["LITELLM_LOCAL_MODEL_COST_MAP"] = "True"  # Or importing it asks the internet.
from crawl4ai import AsyncWebCrawler, BFSDeepCrawlStrategy, CrawlerRunConfig, FilterChain, URLFilter
from crawl4ai.async_crawler_strategy import AsyncHTTPCrawlerStrategy

START, BUDGET = sys.argv[1], int(sys.argv[2])


class OnSite(URLFilter):
    def apply(self, url):
        return url.startswith(START.rstrip("/"))


async def main():
    strategy = BFSDeepCrawlStrategy(BUDGET, filter_chain=FilterChain([OnSite()]), max_pages=BUDGET)
    config = CrawlerRunConfig(deep_crawl_strategy=strategy, verbose=False, mean_delay=0, max_range=0)
    start = time.perf_counter()
    async with AsyncWebCrawler(crawler_strategy=AsyncHTTPCrawlerStrategy(), verbose=False) as crawler:
        pages = [page.redirected_url or page.url for page in await crawler.arun(START, config=config) if page.success]
    print(json.dumps({"pages": pages[:BUDGET], "seconds": time.perf_counter() - start}))


uvloop.run(main())
