"""The floor: six reused tabs that know the selector to wait for."""

import asyncio
import json
import sys
import time

import uvloop
from playwright.async_api import async_playwright


async def main(site, count, browser_path):
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=browser_path)
        context = await browser.new_context()
        tabs = [await context.new_page() for _ in range(6)]
        numbers, pages = iter(range(int(count))), []

        async def work(tab):
            for number in numbers:
                await tab.goto(f"{site}/page/{number}", wait_until="commit")
                await tab.wait_for_selector("article", state="attached")
                pages.append("Loaded" in await tab.content())

        start = time.perf_counter()
        await asyncio.gather(*map(work, tabs))
        print(json.dumps({"pages": sum(pages), "seconds": time.perf_counter() - start}))


uvloop.run(main(*sys.argv[1:]))
