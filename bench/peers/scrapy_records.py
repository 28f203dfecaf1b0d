"""Scrapy with CSS selectors and its CSV feed, tuned: uvloop, 32 requests at once, no logs, cookies or robots.txt."""

import json
import sys
import time

import scrapy
from price_parser import Price
from scrapy.crawler import CrawlerProcess

START, PATH, EACH, FIELDS = *sys.argv[1:4], json.loads(sys.argv[4])
seen, pages, times = {"/"}, [], []


def reader(field):
    """A function from a product and its page to a value, for a field as Longline spells it."""
    if field.endswith(":number"):
        css = f"{field.removesuffix(':number')} ::text"
        return lambda product, _: Price.fromstring("".join(product.css(css).getall())).amount_float
    if "@" in field:
        css = "{}::attr({})".format(*field.split("@"))
        return lambda product, response: response.urljoin(product.css(css).get())
    return lambda product, _: product.css(f"{field}::text").get()


READERS = {name: reader(field) for name, field in FIELDS.items()}


class Shop(scrapy.Spider):
    name = "shop"

    async def start(self):
        times.append((time.perf_counter(), time.process_time()))
        yield scrapy.Request(START)

    def parse(self, response):
        pages.append(response.url)
        for href in response.selector.root.xpath("//a/@href"):
            if href.startswith("/page/") and href not in seen:
                seen.add(href)
                yield scrapy.Request(response.urljoin(href), dont_filter=True)
        for product in response.css(EACH):
            yield {"url": response.url} | {name: read(product, response) for name, read in READERS.items()}

    def closed(self, reason):
        times.append((time.perf_counter(), time.process_time()))


SETTINGS = {
    "ASYNCIO_EVENT_LOOP": "uvloop.Loop",
    "CONCURRENT_REQUESTS": 32,
    "CONCURRENT_REQUESTS_PER_DOMAIN": 32,
    "DOWNLOAD_DELAY": 0,
    "COOKIES_ENABLED": False,
    "ROBOTSTXT_OBEY": False,
    "TELNETCONSOLE_ENABLED": False,
    "LOG_LEVEL": "ERROR",
    "FEEDS": {PATH: {"format": "csv", "overwrite": True}},
}
process = CrawlerProcess(SETTINGS)
process.crawl(Shop)
process.start()
seconds, cpu = (end - start for start, end in zip(*times, strict=True))
print(json.dumps({"pages": len(pages), "seconds": seconds, "cpu": cpu}))
