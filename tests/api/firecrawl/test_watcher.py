import json

import pytest
from websockets.sync.client import connect

from tests.api.firecrawl.support import hold
from tests.support.servers import until
from tests.support.site import html


def frames(socket):
    return [json.loads(text) for text in socket]


def watch(server, job_id, key=None):
    return connect(f"ws{server.url[4:]}/v2/crawl/{job_id}", subprotocols=[key or server.key], proxy=None)


def test_the_sync_watcher_hears_of_each_page_once(sdk, site):
    site["/"] = html("Front", "/slow")
    gate, titles, ends = hold(site, "/slow"), [], []
    watcher = sdk.watcher(sdk.start_crawl(site.url).id, kind="crawl", poll_interval=60)
    watcher.add_event_listener("document", lambda event: titles.append(event["data"]["metadata"]["title"]))
    watcher.add_event_listener("done", ends.append)
    watcher.start()
    until(lambda: titles)
    gate.set()
    until(lambda: ends)
    watcher.stop()
    assert (titles, ends[0]["status"], len(ends[0]["data"])) == (["Front", "/slow"], "completed", 2)


async def test_the_async_watcher_follows_a_batch(async_sdk, site):
    site["/"] = html("Front")
    gate = hold(site, "/slow")
    started = await async_sdk.start_batch_scrape([site.url, f"{site.url}/slow"])
    async for snapshot in async_sdk.watcher(started.id, kind="batch", poll_interval=60):
        gate.set()
        last = snapshot
    assert (last.status, last.completed, len(last.data)) == ("completed", 2, 2)


def test_a_long_finished_job_is_told_whole_before_it_is_called_done(server, sdk, site):
    site.fan(104)
    job_id = sdk.start_crawl(site.url).id
    server.job(job_id, wait=120)
    with watch(server, job_id) as socket:
        catchup, *documents, done = frames(socket)
    assert (socket.subprotocol, socket.close_code) == (server.key, 1000)
    assert (catchup["data"]["status"], len(catchup["data"]["data"]), len(documents)) == ("scraping", 100, 5)
    assert (done["type"], done["data"]["completed"], done["data"]["data"]) == ("done", 105, [])


def test_a_cancelled_job_is_not_called_done(server, sdk, site):
    hold(site, "/")
    job_id = sdk.start_crawl(site.url).id
    with watch(server, job_id) as leaving, watch(server, job_id) as socket:
        leaving.close()
        socket.recv()
        sdk.cancel_crawl(job_id)
        assert [(frame["type"], frame["data"]["status"]) for frame in frames(socket)] == [("catchup", "cancelled")]
    assert "Traceback" not in server.log


@pytest.mark.parametrize(("key", "words", "code"), [(None, "no job", 1008), ("fc-wrong", "key is wrong", 3000)])
def test_a_refusal_is_a_frame_and_not_a_failed_handshake(server, key, words, code):
    with watch(server, "nothing", key) as socket:
        frame = json.loads(socket.recv())
        until(lambda: socket.close_code)
    assert frame["type"] == "error" and words in frame["error"] and socket.close_code == code
