"""Scrapy with html-to-markdown, tuned: uvloop, 32 requests at once, no logs, cookies or robots.txt, cached links."""

import json
import sys
import time
from functools import cache
from pathlib import Path
from urllib.parse import urljoin

import scrapy
from html_to_markdown import convert
from scrapy.crawler import CrawlerProcess
from scrapy.http import HtmlResponse

START = sys.argv[1]
ORIGIN = urljoin(START, "/")
seen, times, cpu = {START}, [], []


@cache  # Manuals repeat most of their links on every page of a folder.
def resolve(base, href):
    try:
        return urljoin(base, href)
    except ValueError:
        return ""


class Manual(scrapy.Spider):
    name = "manual"

    async def start(self):
        times.append(time.perf_counter())
        cpu.append(time.process_time())
        yield scrapy.Request(START)

    def parse(self, response):
        if not isinstance(response, HtmlResponse):
            return
        folder = resolve(response.url, response.selector.root.xpath("string((//base)[1]/@href)") or ".")
        for href in {href.partition("#")[0] for href in response.selector.root.xpath("//a/@href")} - {""}:
            if (link := resolve(folder, href)).startswith(ORIGIN) and link not in seen:
                seen.add(link)
                yield scrapy.Request(link, dont_filter=True)
        print(json.dumps({"url": response.url, "markdown": convert(response.text).content}), file=output)
        times.append(time.perf_counter())


SETTINGS = {
    "ASYNCIO_EVENT_LOOP": "uvloop.Loop",
    "CONCURRENT_REQUESTS": 32,
    "CONCURRENT_REQUESTS_PER_DOMAIN": 32,
    "DOWNLOAD_DELAY": 0,
    "COOKIES_ENABLED": False,
    "ROBOTSTXT_OBEY": False,
    "TELNETCONSOLE_ENABLED": False,
    "LOG_LEVEL": "ERROR",
}
with Path("pages.jsonl").open("w") as output:
    process = CrawlerProcess(SETTINGS)
    process.crawl(Manual)
    process.start()
print(json.dumps({"pages": len(times) - 1, "seconds": times[-1] - times[0], "cpu": time.process_time() - cpu[0]}))
