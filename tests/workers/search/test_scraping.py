"""Reading hits into Markdown, with the job's reader or with Kagi."""

import asyncio

import pytest

from models.errors import PageError, Precondition
from models.requests import SearchRequest
from tests.doubles import Item
from workers.document import Document, Page
from workers.search import run_search
from workers.search.kagi_extract import KagiExtract


async def read(url):
    if url.endswith("/gone"):
        raise PageError("http_error", "The site answered 404")
    if url.endswith("/slow"):
        await asyncio.Event().wait()
    return Document(f"{url}/", b""), Page("Own title", {"language": "en"}, {"markdown": f"# {url}"})


def search(**fields):
    return SearchRequest(query="tides", backends=["brave"], **fields)


async def test_top_hits_are_read_and_unreadable_ones_stay(query_job, doubles):
    doubles.give([Item(f"https://example.org/{name}") for name in ("slow", "gone", "good", "unread")])
    output = await run_search(search(extract_count=3, extract_timeout=0.1, concurrency=1), query_job(read=read))
    slow, gone, good, unread = output.results
    assert slow["extract_error"]["code"] == "timeout"
    assert gone["extract_error"] == {"code": "http_error", "message": "The site answered 404"}
    assert (good["url"], good["title"], good["rank"]) == ("https://example.org/good", "A page", 3)
    assert good["markdown"] == "# https://example.org/good"
    assert good["metadata"] == {"language": "en", "final_url": "https://example.org/good/"}
    assert not {"markdown", "extract_error"} & set(unread)
    assert output.stop_reason is None


async def test_the_deadline_ends_reading_and_keeps_the_hits(query_job, doubles):
    doubles.give([Item(f"https://example.org/{name}") for name in ("good", "slow", "late")])
    output = await run_search(search(extract_count=3, concurrency=1), query_job(read=read, seconds=3))
    assert ("markdown" in output.results[0], len(output.results), output.stop_reason) == (True, 3, "timeout")


async def test_kagi_can_read_another_providers_hits(query_job, doubles):
    doubles["kagi"].pages["https://example.org/2"] = None
    first, second, _ = (await run_search(search(extract_count=3, extract_via="kagi"), query_job())).results
    assert (first["markdown"], first["snippet"]) == ("# Read by Kagi\n\nhttps://example.org/1", "Daily tides 1")
    assert second["extract_error"] == {"code": "extract_failed", "message": "kagi: timed out (trace kagi-trace)"}
    assert len(doubles["kagi"].calls) == 1


@pytest.fixture
async def kagi(doubles):
    reader = KagiExtract(doubles.providers())
    yield reader
    await reader.close()


async def test_reads_are_gathered_in_tens_and_matched_by_url(kagi, doubles):
    urls = [f"https://example.org/{n}" for n in range(22)] + ["https://example.org/21/", "https://example.org/21"]
    pages = await asyncio.gather(*map(kagi.read, urls))
    assert (
        [page.formats["markdown"].split()[-1] for _, page in pages] == [document.url for document, _ in pages] == urls
    )
    assert pages[0][1].title == "Read by Kagi"
    assert sorted(len(call.body["pages"]) for call in doubles["kagi"].calls) == [3, 10, 10]
    assert (await kagi.read(urls[0]))[0].url == urls[0]


async def test_one_url_does_not_spoil_its_batch(kagi, doubles):
    doubles["kagi"].pages["https://example.org/bad"] = None
    urls = ["http://example.org/", "https://example.org/bad", "https://example.org/dropped", "https://example.org/ok"]
    reads = [asyncio.create_task(kagi.read(url)) for url in urls]
    await asyncio.sleep(0)
    reads[2].cancel()
    plain, bad, _, (document, _) = await asyncio.gather(*reads, return_exceptions=True)
    assert (plain.code, bad.code, document.url) == ("https_only", "extract_failed", urls[3])


async def test_a_failed_call_fails_each_of_its_urls(kagi, doubles):
    doubles["kagi"].fail("rate_limit")
    errors = await asyncio.gather(*(kagi.read(f"https://example.org/{n}") for n in (1, 2)), return_exceptions=True)
    assert [(type(e), e.code, e.retryable, e.retry_after) for e in errors] == [
        (PageError, "rate_limited", True, 60)
    ] * 2


async def test_closing_releases_readers(kagi, doubles):
    doubles["kagi"].fail("hang")
    reading = asyncio.create_task(kagi.read("https://example.org/"))
    await asyncio.sleep(0)
    await kagi.close()
    with pytest.raises(asyncio.CancelledError):
        await reading


def test_kagi_needs_its_key(doubles):
    with pytest.raises(Precondition, match="KAGI_API_KEY"):
        KagiExtract(doubles.providers(KAGI_API_KEY=""))
