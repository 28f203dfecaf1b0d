"""Both transports, through the SDK's own client, in the protocol's handshake era and the one after it."""

import asyncio
import contextlib
import json
import signal
import socket
import subprocess
import sys

import httpx2
import psutil
import pytest
from mcp import Client, MCPError, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from tests.api.mcp.conftest import KEY, Said, hang, new_key, wait_cancelled
from tests.support.servers import until
from tests.support.site import html
from tests.support.stack import LONGLINE, clean_env

NAMES = ["search", "scrape", "crawl", "map", "research", "code", "docs", "start_crawl", "status", "results", "cancel"]
NAMES += ["schedule", "schedules", "change_schedule"]
HELLO = {
    "jsonrpc": "2.0",
    "id": 0,
    "method": "initialize",
    "params": {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}},
}


@contextlib.asynccontextmanager
async def over_http(stack, key=KEY, mode="auto"):
    async with (
        httpx2.AsyncClient(headers={"Authorization": f"Bearer {key}"}, timeout=60, verify=False) as http,
        Client(streamable_http_client(f"{stack.url}/mcp", http_client=http), mode=mode) as client,
    ):
        yield client


def over_stdio(folder, mode="auto", **env):
    return Client(
        StdioServerParameters(command=LONGLINE, args=["mcp"], env=clean_env(folder, **env), cwd=folder), mode=mode
    )


async def ask(client, tool, **arguments):
    return Said((await client.call_tool(tool, arguments)).model_dump(by_alias=True))


@pytest.mark.parametrize("mode", ["auto", "legacy"])
@pytest.mark.parametrize("transport", ["http", "stdio"])
async def test_tools_give_results_and_progress_and_can_be_cancelled(service, doubles, site, tmp_path, transport, mode):
    site["/"], site["/slow"] = html("Front"), hang
    bridged = {"LONGLINE_URL": service.url, "LONGLINE_API_KEY": KEY}
    async with (
        over_http(service, mode=mode) if transport == "http" else over_stdio(tmp_path, mode, **bridged) as client
    ):
        assert [tool.name for tool in (await client.list_tools()).tools] == NAMES
        assert "# Front" in (await ask(client, "scrape", urls=[site.url])).results[0]["text"]
        assert (await ask(client, "search", query="tides")).urls[0] == "https://example.org/1"
        assert (await ask(client, "crawl", url=site.url, max_pages=0)).data["error"]["kind"] == "validation"
        with pytest.raises(MCPError, match="no such tool"):
            await client.call_tool("config_set", {})

        reports = asyncio.Queue()

        async def progress(done, _total, message):
            reports.put_nowait((done, message))

        call = asyncio.create_task(client.call_tool("crawl", {"url": f"{site.url}/slow"}, progress_callback=progress))
        first, second = await reports.get(), await reports.get()
        assert first[0] < second[0] and "0 pages" in second[1]
        call.cancel()
        await asyncio.to_thread(wait_cancelled, service, f"{site.url}/slow")
        assert not (await ask(client, "map", url=site.url)).is_error


async def test_a_key_sees_only_its_own_jobs(service, site):
    site["/"] = html("Front")
    async with over_http(service, new_key(service)) as mine, over_http(service, new_key(service), "legacy") as theirs:
        job_id = (await ask(mine, "crawl", url=site.url)).data["job"]["id"]
        for tool, more in (("status", {}), ("results", {}), ("cancel", {}), ("docs", {"query": "front"})):
            assert not (await ask(mine, tool, job_id=job_id, **more)).is_error
            assert (await ask(theirs, tool, job_id=job_id, **more)).data["error"]["kind"] == "not_found"


def test_the_endpoint_needs_a_key_and_keeps_a_session_to_it(service):
    def post(body, key, **headers):
        headers |= {"Authorization": f"Bearer {key}", "Accept": "application/json, text/event-stream"}
        return service.http.post("/mcp", json=body, headers=headers)

    assert post(HELLO, "wrong").status_code == 401
    session = {"mcp-session-id": post(HELLO, KEY).headers["mcp-session-id"]}
    ping = {"jsonrpc": "2.0", "id": 1, "method": "ping"}
    assert [post(ping, key, **session).status_code for key in (KEY, new_key(service))] == [200, 404]


async def test_stdio_with_no_server_gets_no_exception_for_private_hosts(doubles, site, tmp_path):
    site["/"] = html("Front")
    async with over_stdio(tmp_path, **doubles.env) as client:
        said = await ask(client, "scrape", urls=[site.url])
        assert "(precondition, blocked_address)" in said.ours and not site.hits
        assert (await ask(client, "code", query="tides")).results


async def test_stdio_says_what_is_wrong_with_its_server(service, tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        async with over_stdio(tmp_path, LONGLINE_URL=f"http://127.0.0.1:{closed.getsockname()[1]}") as client:
            assert "`longline serve`" in (await ask(client, "status", job_id="1")).ours
    async with over_stdio(tmp_path, LONGLINE_URL=service.url) as client:
        assert "(precondition, missing_api_key)" in (await ask(client, "status", job_id="1")).ours


@pytest.mark.parametrize("ending", ["stdin closes", "SIGTERM"])
def test_stdio_keeps_one_browser_writes_only_mcp_and_leaves_no_process(site, tmp_path, ending):
    site["/"], site["/slow"] = html("Front"), hang
    env = clean_env(tmp_path, LONGLINE_ALLOW_HOSTS="127.0.0.1", LONGLINE_LOG_LEVEL="DEBUG")
    with subprocess.Popen([LONGLINE, "mcp"], env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as mcp:

        def send(message):
            print(json.dumps({"jsonrpc": "2.0", **message}), file=mcp.stdin, flush=True)

        def scrape(number, **arguments):
            send({"id": number, "method": "tools/call", "params": {"name": "scrape", "arguments": arguments}})

        def family():
            return psutil.Process(mcp.pid).children(recursive=True)

        send(HELLO)
        assert json.loads(mcp.stdout.readline())["result"]["serverInfo"]["name"] == "longline"
        send({"method": "notifications/initialized"})
        browsers = []
        for number in (1, 2):
            scrape(number, url=site.url, render="always")
            assert "# Front" in Said(json.loads(mcp.stdout.readline())["result"]).text
            browsers.append(next(process.pid for process in family() if "chrom" in process.name()))
        assert browsers[0] == browsers[1]

        scrape(3, url=f"{site.url}/slow")
        until(lambda: "/slow" in site.fetched)
        processes = family()
        mcp.stdin.close() if ending == "stdin closes" else mcp.terminate()
        assert mcp.wait(30) == (0 if ending == "stdin closes" else -signal.SIGTERM)
        assert all(json.loads(line)["jsonrpc"] for line in mcp.stdout)
    until(lambda: not any(map(is_alive, processes)), 30)


def is_alive(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE


def test_the_api_starts_without_the_sdk_or_the_tools():
    check = "import sys, api.main; assert not {'mcp', 'api.mcp.tools'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)
