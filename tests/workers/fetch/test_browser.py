"""Chromium's life, and its confinement."""

import asyncio
import os
import signal
import socket
import subprocess
from urllib.parse import urlsplit

import psutil
import pytest

from common import chromium
from common.settings import Settings
from models.errors import PageError
from tests.workers.fetch.servers import after, eventually, hang, redirect
from workers.fetch.browser.egress import EgressProxy

pytestmark = pytest.mark.asyncio(loop_scope="module")


@pytest.fixture
def started():
    """The processes that this test has started."""
    before = set(psutil.Process().children())
    return lambda: [p for child in set(psutil.Process().children()) - before for p in (child, *child.children(True))]


async def code_of(rendering):
    with pytest.raises(PageError) as caught:
        await rendering
    return caught.value.code


async def test_no_script_reaches_a_forbidden_address(job, serve, forbidden):
    with socket.socket(type=socket.SOCK_DGRAM) as udp:
        udp.bind(("127.0.0.2", 0))
        udp.setblocking(False)
        page = f"""<p>Outside</p><iframe src={forbidden.url}></iframe><script src=/bounce></script>
            <link rel=prefetch href={forbidden.url}/prefetch><iframe></iframe><script>
            const url = '{forbidden.url}';
            fetch(url); navigator.sendBeacon(url); new WebSocket(url.replace('http', 'ws')); open(url);
            new Worker(URL.createObjectURL(new Blob([`fetch('${{url}}')`])));
            const peer = new (window.RTCPeerConnection ?? frames[1].RTCPeerConnection)(
                {{iceServers: [{{urls: 'stun:127.0.0.2:{udp.getsockname()[1]}'}}]}});
            peer.createDataChannel(''); peer.setLocalDescription()</script>{"Filler " * 99}"""
        site = await serve({"/": page, "/bounce": redirect(forbidden.url)})
        assert "Outside" in (await job().render(site.url + "/")).body
        assert not forbidden.requests
        with pytest.raises(BlockingIOError):
            udp.recv(1)


async def test_the_egress_proxy_looks_up_nothing_without_a_password(serve, names):
    site, proxy = await serve(), EgressProxy()
    await proxy.open("127.0.0.1")
    for line in ("CONNECT update.test:443", f"GET {site.url}/"):
        reader, writer = await asyncio.open_connection("127.0.0.1", urlsplit(proxy.url).port)
        writer.write(f"{line} HTTP/1.1\r\nProxy-Authorization: Basic eDp5\r\n\r\n".encode())
        assert (await reader.read()).startswith(b"HTTP/1.1 407")
        writer.close()
    proxy.close()
    assert not names.asked and not site.requests


async def test_a_page_that_hangs_fails_alone(job, serve):
    site = await serve(
        {
            "/": "<p>Fine",
            "/spin": "<p>Text<script>onload = () => { for (;;); }</script>",
            "/reload": "<p>Text<script>location.reload()</script>",
            "/later": "<p>Text<script>onpagehide = () => { for (;;); }</script>",
        }
    )
    site.pages["/parse"] = "<p>Text<script>for (;;);</script>"
    for page in ("/spin", "/parse"):
        with pytest.raises(PageError, match="still busy") as caught:
            await job(page_timeout=2).render(site.url + page)
        assert (caught.value.code, caught.value.retryable) == ("timeout", False)
    session = job()
    assert await code_of(session.render(site.url + "/reload")) == "too_many_redirects"
    assert "Fine" in (await session.render(site.url + "/")).body


async def test_a_page_stops_running_once_it_is_read(job, serve):
    async def stream(request):
        try:
            await hang(request)
        finally:
            ended.set()

    ended = asyncio.Event()
    site = await serve({"/": f"<p>{'Words ' * 99}<script>new EventSource('/stream')</script>", "/stream": stream})
    await job().render(site.url + "/")
    assert await asyncio.wait_for(ended.wait(), 30)


async def test_a_popup_is_closed(job, serve):
    page = """<script>const popup = open('/popup');
        const look = () => popup.closed ? document.body.append('closed') : setTimeout(look, 50); look()</script>"""
    site = await serve({"/": f"<body>{page}", "/popup": "<p>Advert"})
    assert "</script>closed" in (await job().render(site.url + "/")).body


async def test_no_service_worker_answers_for_the_site(job, serve):
    worker = "oninstall = () => skipWaiting(); onfetch = (event) => event.respondWith(new Response('Stale'))"
    page = "<body><script>navigator.serviceWorker.register('/worker.js'); setTimeout(() => {}, 500)</script>Fresh"
    site = await serve({"/": page, "/worker.js": {"text": worker, "content_type": "text/javascript"}})
    await job().render(site.url + "/")
    assert not site.seen("/worker.js")


async def test_cancels_leak_nothing_and_an_idle_browser_closes(job, own_web, serve, started):
    site, web = (
        await serve({"/": after(0.05, "<p>Fine"), "/hang": hang}),
        own_web(browser_tabs=3, browser_idle_seconds=1),
    )
    session = job(on=web)

    async def cancel_after(seconds):
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(session.render(site.url + "/hang"), seconds)

    await cancel_after(0.05)  # While Chromium starts.
    await session.render(site.url + "/")
    for turn in range(8):
        await asyncio.gather(cancel_after(0.002 * 2**turn), cancel_after(0.03 * turn), session.render(site.url + "/"))
    await eventually(lambda: web.browser_status()["tabs"] <= 3)
    assert web.browser_status()["renders"] == 9
    await session.close()
    assert web.browser_status()["tabs"] == 0
    processes = started()
    await eventually(lambda: not web.browser_status()["running"])
    await eventually(lambda: not any(map(alive, processes)))
    assert processes and not started()


def alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.parametrize("victim", ["--type=renderer", "--remote-debugging-pipe", "run-driver"])
async def test_a_crash_is_mended_and_the_page_retried(job, own_web, serve, started, victim):
    async def crash_once(request):
        site.pages["/"] = "<p>Second try"
        for process in [p for p in started() if victim in " ".join(p.cmdline())]:
            process.kill()
        await hang(request)

    site = await serve({"/": crash_once})
    assert "Second try" in (await job(on=own_web()).render(site.url + "/")).body


async def test_a_bloated_browser_is_replaced(job, own_web, serve, started):
    site, session = await serve({"/": "<p>Fine"}), job(on=own_web(browser_memory_mb=1))
    await session.render(site.url + "/")
    await eventually(lambda: not started())
    assert "Fine" in (await session.render(site.url + "/")).body


async def test_a_missing_or_broken_browser_names_the_cure(job, own_web, serve, tmp_path):
    site, broken = await serve(), tmp_path / "broken"
    broken.write_text("#!/bin/sh\necho 'libnss3.so is missing' >&2; exit 1")
    broken.chmod(0o755)
    for path, cause in ((tmp_path / "absent", "LONGLINE_BROWSER_PATH"), (broken, "libnss3")):
        with pytest.raises(PageError, match=f"{cause}.*longline browser install") as caught:
            await job(on=own_web(browser_path=path)).render(site.url + "/")
        assert caught.value.code == "browser_missing"


async def test_a_remote_chrome_is_guarded(job, own_web, serve, forbidden, names, tmp_path):
    # Its own requests get no further than this site.
    sink, site = await serve(), await serve({"/": f"<p>Remote<script src={forbidden.url}></script>"})
    flags = f"--headless --no-sandbox --remote-debugging-port=0 --proxy-server={sink.url}".split()
    chrome = subprocess.Popen(
        [chromium.find(Settings()), *flags, f"--user-data-dir={tmp_path}"], stderr=subprocess.DEVNULL, process_group=0
    )
    try:
        marker = tmp_path / "DevToolsActivePort"
        await eventually(lambda: marker.exists() and "/devtools" in marker.read_text())
        port, path = marker.read_text().split()
        names["chrome.test"] = ["127.0.0.1"]
        for endpoint in (f"http://chrome.test:{port}/json/version", f"ws://127.0.0.1:{port}{path}"):
            web = own_web(browser_endpoint=endpoint, browser_guard_address="127.0.0.1")
            assert "Remote" in (await job(on=web).render(site.url + "/")).body
            assert await code_of(job(on=web).render(forbidden.url + "/")) == "blocked_address"
            await web.close()
        assert not forbidden.requests
        with pytest.raises(PageError, match="LONGLINE_BROWSER_GUARD_ADDRESS"):
            await job(on=own_web(browser_endpoint=endpoint)).render(site.url + "/")
        web = own_web(browser_endpoint=f"{sink.url}/?token=hunter2", browser_guard_address="127.0.0.1")
        with pytest.raises(PageError, match="LONGLINE_BROWSER_ENDPOINT") as caught:
            await job(on=web).render(site.url + "/")
        assert "hunter2" not in caught.value.message
    finally:
        os.killpg(chrome.pid, signal.SIGKILL)
        chrome.wait()
