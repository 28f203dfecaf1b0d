"""crawlberg, which is written in Rust and uses every core: 32 requests at once, no delay, no browser."""

import asyncio
import json
import sys
import time
from pathlib import Path

from crawlberg import BrowserConfig, CrawlConfig, crawl, create_engine

CONFIG = CrawlConfig(
    max_concurrent=32,
    rate_limit_ms=0,
    stay_on_domain=True,
    download_documents=False,
    ssrf_deny_private_explicit=False,
    browser=BrowserConfig(mode="never"),
)


async def main(start, output):
    engine = create_engine(CONFIG)
    began, cpu = time.perf_counter(), time.process_time()
    found = (await crawl(engine, start)).pages
    pages = [page for page in found if page.status_code == 200 and page.markdown and "html" in page.content_type]
    for page in pages:
        print(json.dumps({"url": page.url, "markdown": page.markdown.content}), file=output)
    print(json.dumps({"pages": len(pages), "seconds": time.perf_counter() - began, "cpu": time.process_time() - cpu}))


with Path("pages.jsonl").open("w") as file:
    asyncio.run(main(sys.argv[1], file))
