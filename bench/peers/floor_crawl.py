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

resolve = cache(urljoin)  # Manuals repeat most of their links on every page of a folder.


async def main(start):
    origin = urljoin(start, "/")
    seen, queue, pages = {start}, asyncio.Queue(), []

    async def work(session):
        while True:
            url = await queue.get()
            async with session.get(url) as reply:
                body = await reply.read()
            if reply.status == 200 and reply.content_type == "text/html":
                tree, folder = turbohtml.parse(body, positions=False), url.rpartition("/")[0] + "/"
                for href in {link.attr("href").partition("#")[0] for link in tree.select("a[href]")} - {""}:
                    if (link := resolve(folder, href)).startswith(origin) and link not in seen:
                        seen.add(link)
                        queue.put_nowait(link)
                pages.append(len(tree.to_markdown()))
            queue.task_done()

    async with aiohttp.ClientSession() as session:
        began = time.perf_counter()
        queue.put_nowait(start)
        workers = [asyncio.create_task(work(session)) for _ in range(32)]
        await queue.join()
        print(json.dumps({"pages": len(pages), "seconds": time.perf_counter() - began}))
        for worker in workers:
            worker.cancel()


uvloop.run(main(sys.argv[1]))
