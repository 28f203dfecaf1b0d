"""Scrapy's `CrawlSpider`, breadth first, following every link on the site. Prints the URLs of its pages as `pages`."""

import json
import re
import sys
import time

from scrapy.crawler import CrawlerProcess
from scrapy.linkextractors import LinkExtractor
from scrapy.spiders import CrawlSpider, Rule

START, BUDGET = sys.argv[1], int(sys.argv[2])
pages = []


class WholeSite(CrawlSpider):
    name = "site"
    start_urls = (START,)
    rules = (Rule(LinkExtractor(allow=f"^{re.escape(START)}"), callback="save", follow=True),)

    def save(self, response):
        pages.append(response.url)

    def parse_start_url(self, response):
        self.save(response)
        return []


SETTINGS = {
    "CLOSESPIDER_PAGECOUNT": BUDGET,
    "DEPTH_PRIORITY": 1,
    "SCHEDULER_MEMORY_QUEUE": "scrapy.squeues.FifoMemoryQueue",
    "ROBOTSTXT_OBEY": True,
    "TELNETCONSOLE_ENABLED": False,
    "LOG_LEVEL": "ERROR",
}
start = time.perf_counter()
process = CrawlerProcess(SETTINGS)
process.crawl(WholeSite)
process.start()
print(json.dumps({"pages": pages[:BUDGET], "seconds": time.perf_counter() - start}))
