"""The same warm jobs through each interface: /v1, the tools, MCP (HTTP and stdio), Firecrawl and the command."""

import argparse
import asyncio
import json
import sys
import time
from collections import defaultdict
from functools import partial
from statistics import median

import httpx
from mcp import Client, StdioServerParameters

from bench import sites
from bench.harness import longline, show
from tests.doubles import Doubles
from tests.support.stack import LONGLINE

PAGES = 20
BUDGET_MS = 20
WARM_UP = 2
COMMAND = "CLI, with its start-up"


def requests(url):
    """In fields that /v1, the tools and the command's flags share."""
    return {
        "scrape": {"urls": [f"{url}/1"]},
        "crawl": {"url": url, "max_pages": PAGES, "max_depth": 3},
        "map": {"url": url, "max_pages": PAGES, "max_depth": 3},
        "search": {"query": "tides"},
        "code": {"query": "tides"},
        "docs": {"query": "tides"},
        "research": {"query": "page 7", "seeds": [url], "scorer": "words", "threshold": 0},
    }


# Each interface gives the number of results, which shows that it did the same work.


async def v1(http, kind, request):
    return len((await http.post(f"/v1/{kind}?wait=60", json=request)).json()["results"])


async def tools(http, kind, request):
    return _count((await http.post(f"/v1/tools/{kind}", json=request)).json()["structuredContent"])


async def mcp(client, kind, request):
    return _count((await client.call_tool(kind, request)).structured_content)


def _count(reply):
    assert reply["results"], reply
    return reply["job"]["counts"]["ok"]  # A crawl is more than one reply holds.


async def firecrawl(http, kind, request):
    async def post(**body):
        return (await http.post(f"/v2/{kind}", json=body)).raise_for_status().json()

    if kind == "scrape":
        return len([(await post(url=request["urls"][0], maxAge=0))["data"]["markdown"]])
    if kind == "search":
        return len((await post(query=request["query"]))["data"]["web"])
    if kind == "map":
        return len((await post(url=request["url"], limit=PAGES))["links"])
    if kind != "crawl":
        return None
    job = await post(url=request["url"], limit=PAGES, crawlEntireDomain=True, scrapeOptions={"maxAge": 0})
    await http.get(f"/v1/jobs/{job['id']}?wait=60")  # Firecrawl's clients poll, which would time their pause.
    return len((await http.get(job["url"])).json()["data"])


async def command(env, kind, request):
    words = [(name, word) for name, value in request.items() for word in (value if type(value) is list else [value])]
    arguments = [words[0][1], *(f"--{name.replace('_', '-')}={word}" for name, word in words[1:])]
    process = await asyncio.create_subprocess_exec(
        LONGLINE, kind, *arguments, "--json", env=env, stdout=asyncio.subprocess.PIPE, stderr=asyncio.subprocess.DEVNULL
    )
    return len(json.loads((await process.communicate())[0])["results"])


async def measure(stack, url, rounds, command_rounds):
    env, times = stack.env | {"LONGLINE_URL": stack.url}, defaultdict(lambda: defaultdict(list))
    async with (
        httpx.AsyncClient(base_url=stack.url, timeout=90) as http,
        Client(f"{stack.url}/mcp") as modern,
        Client(f"{stack.url}/mcp", mode="legacy") as legacy,
        Client(StdioServerParameters(command=LONGLINE, args=["mcp"], env=env)) as stdio,
    ):
        interfaces = {
            "/v1": partial(v1, http),
            "/v1/tools (Pi)": partial(tools, http),
            "MCP, HTTP": partial(mcp, modern),
            "MCP, HTTP with a session": partial(mcp, legacy),
            "MCP, stdio": partial(mcp, stdio),
            "Firecrawl /v2": partial(firecrawl, http),
            COMMAND: partial(command, env),
        }
        for kind, request in requests(url).items():
            expected = await v1(http, kind, request)
            for number in range(-WARM_UP, rounds):
                for name, run in interfaces.items():  # In turns, so that a slow moment falls on all alike.
                    if name == COMMAND and not 0 <= number < command_rounds:
                        continue
                    await asyncio.sleep(0.02 + number % 7 * 0.003)  # Out of step with the workers' polling.
                    start = time.perf_counter()
                    count = await run(kind, request)
                    took = 1_000 * (time.perf_counter() - start)
                    assert count in (expected, None) and expected, (name, kind, count, expected)
                    if count and number >= 0:
                        times[name][kind].append(took)
    return {name: {kind: median(taken) for kind, taken in kinds.items()} for name, kinds in times.items()}


def main(arguments=()):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=21)
    parser.add_argument("--command-rounds", type=int, default=3)
    options = parser.parse_args(arguments)
    with Doubles() as doubles, sites.serving(sites.generated, PAGES) as url, longline(**doubles.env) as stack:
        medians = asyncio.run(measure(stack, url, options.rounds, options.command_rounds))

    kinds, rows = list(medians["/v1"]), []
    for name, taken in medians.items():
        extra = taken["scrape"] - medians["/v1"]["scrape"]
        verdict = "" if name in ("/v1", COMMAND) else "met" if extra <= BUDGET_MS else "MISSED"
        rows.append([name, *(f"{taken[k]:.0f}" if k in taken else "-" for k in kinds), f"{extra:+.1f}", verdict])
    title = f"Milliseconds from call to result, median of {options.rounds}; sites of {PAGES} pages, provider doubles"
    show(title, ["", *kinds, "scrape over /v1", f"{BUDGET_MS} ms at most"], rows)


if __name__ == "__main__":
    main(sys.argv[1:])
