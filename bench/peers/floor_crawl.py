"""The floor: aiohttp and turbohtml in one process, with no choice of content and no store."""

import asyncio
import json
import sys
import time
from functools import cache
from urllib.parse import urljoin

import aiohttp
import turbohtml
import uvloop


@cache  # Manuals repeat most of their links on every page of a folder.
def resolve(base, href):
    try:
        return urljoin(base, href)
    except ValueError:
        return ""


async def main(start):
    origin = urljoin(start, "/")
    seen, queue, pages = {start}, asyncio.Queue(), []

    async def work(session):
        while True:
            url = await queue.get()
            async with session.get(url) as reply:
                body = await reply.read()
            if reply.status == 200 and reply.content_type == "text/html":
                tree = turbohtml.parse(body, positions=False)
                folder = urljoin(url, next((base.attr("href") for base in tree.select("base")), None) or ".")
                for href in {link.attr("href").partition("#")[0] for link in tree.select("a[href]")} - {""}:
                    if (link := resolve(folder, href)).startswith(origin) and link not in seen:
                        seen.add(link)
                        queue.put_nowait(link)
                pages.append(len(tree.to_markdown()))
            queue.task_done()

    async with aiohttp.ClientSession() as session:
        began, cpu = time.perf_counter(), time.process_time()
        queue.put_nowait(start)
        workers = [asyncio.create_task(work(session)) for _ in range(32)]
        await queue.join()
        print(
            json.dumps({"pages": len(pages), "seconds": time.perf_counter() - began, "cpu": time.process_time() - cpu})
        )
        for worker in workers:
            worker.cancel()


uvloop.run(main(sys.argv[1]))
