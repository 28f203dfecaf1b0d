import pytest
from firecrawl.v2.utils.error_handler import BadRequestError

from api.firecrawl.bodies import BatchBody, CrawlBody, ScrapeBody
from models.errors import TooLarge

URL = "http://127.0.0.1:9/"  # Never asked: each of these is refused before a job is made.
SHOT = {"type": "screenshot"}
REFUSED = [
    ("scrape", {"formats": ["markdown", {"type": "question", "question": "x"}]}, "`question`"),
    ("search", {"scrapeOptions": {"formats": ["summary"]}}, "`summary` in a search"),
    *(("scrape", {"formats": [name]}, f"`{name}`") for name in ("audio", "rawBase64")),
    ("scrape", {"formats": ["markdown", {"type": "changeTracking", "modes": ["json"]}]}, "mode `json`"),
    ("scrape", {"formats": [SHOT | {"quality": 50}]}, "quality"),
    ("scrape", {"formats": [SHOT], "actions": [SHOT | {"fullPage": True}]}, "screenshots"),
    ("scrape", {"actions": [SHOT, {"type": "press", "key": "a"}]}, "`screenshot`"),
    ("scrape", {"actions": [{"type": "executeJavascript", "script": "1"}]}, "`executeJavascript`"),
    ("scrape", {"actions": [{"type": "scroll", "selector": "p"}]}, "selector"),
    ("scrape", {"proxy": "stealth"}, "proxy"),
    ("scrape", {"location": {"country": "DE"}}, "location.country"),
    ("scrape", {"parsers": []}, "`parsers`"),
    ("scrape", {"parsers": ["image"]}, "`image`"),
    ("scrape", {"parsers": [{"type": "pdf", "mode": "ocr"}]}, "'ocr'"),
    ("scrape", {"parsers": [{"type": "pdf", "maxPages": 2}]}, "maxPages"),
    ("scrape", {"removeBase64Images": False}, "removeBase64Images"),
    *(("scrape", {name: 1}, name) for name in ("redactPII", "zeroDataRetention", "lockdown", "minAge", "profile")),
    ("crawl", {"prompt": "the blog"}, "prompt"),
    ("crawl", {"robotsUserAgent": "Other"}, "robotsUserAgent"),
    ("crawl", {"scrapeOptions": {"onlyCleanContent": True}}, "scrapeOptions.onlyCleanContent"),
    ("crawl", {"webhook": {"url": URL, "events": ["failed"]}}, "`failed`"),
    ("map", {"location": {"country": "JP"}}, "location.country"),
    ("search", {"categories": ["gov"]}, "`gov`"),
    ("search", {"tbs": "qdr:h"}, "tbs"),
    ("search", {"sources": [{"type": "web", "tbs": "qdr:h"}]}, "tbs"),
    ("search", {"scrapeOptions": {"headers": {"A": "b"}}}, "`headers`"),
]
WRONG = [
    ("search", {"sources": ["web"] * 21}, "sources: List should have at most 20"),
    ("scrape", {"formats": ["changeTracking"]}, "needs `markdown`"),
    ("scrape", {"formats": ["json"]}, "needs a `schema`"),
    ("scrape", {"formats": [{"type": "json", "schema": {"type": "text"}}]}, "schema: not a JSON Schema"),
    ("scrape", {"onlyMain": True}, "onlyMain: no such option"),
    ("scrape", {"url": "ftp://127.0.0.1/"}, "url: "),
    ("scrape", {"formats": ["markup"]}, "'markup'"),
    ("scrape", {"formats": [7, None, {"type": []}]}, "formats.2"),
    ("scrape", {"includeTags": ["p >"]}, "includeTags.0: "),
    ("scrape", {"excludeTags": ["p"] * 101}, "excludeTags: "),
    ("scrape", {"timeout": 2_000, "waitFor": 1_500}, "`waitFor`"),
    ("crawl", {"includePaths": ["(?!docs)"]}, "includePaths.0: '(?!docs)'"),
    ("crawl", {"excludePaths": ["a)(b"]}, "excludePaths.0: "),
    ("crawl", {"limit": 0}, "limit: "),
    ("search", {"country": "Germany"}, "country: "),
    ("search", {"tbs": "cdr:1,cd_min:31/12/2026"}, "tbs: "),
]


def answer(server, route, options):
    reply = server.http.post(f"/v2/{route}", json=({"query": "tides"} if route == "search" else {"url": URL}) | options)
    body = reply.json()
    assert (reply.status_code, body["success"], body["code"]) == (400, False, "BAD_REQUEST"), body
    assert body["details"][0].keys() == {"path", "message"}
    return body["error"]


@pytest.mark.parametrize(("route", "options", "name"), REFUSED)
def test_what_we_do_not_offer_is_refused_by_name(server, route, options, name):
    error = answer(server, route, options)
    assert name in error and "does not offer" in error


@pytest.mark.parametrize(("route", "options", "words"), WRONG)
def test_bad_input_is_named_in_firecrawls_words(server, route, options, words):
    assert words in answer(server, route, options)


def test_bad_json_and_unknown_routes(server):
    for text in ("{", "", "[" * 10_000, '{"url": "\\ud800"}'):
        assert server.http.post("/v2/scrape", content=text).json()["code"] == "BAD_REQUEST_INVALID_JSON"
    for path, status in (("nothing", 404), ("crawl/nothing", 404), ("scrape", 405), ("team/credit-usage", 400)):
        reply = server.http.get(f"/v2/{path}")
        assert (reply.status_code, reply.json()["success"]) == (status, False)


def test_the_sdk_shows_why_a_route_is_refused(sdk):
    with pytest.raises(BadRequestError, match="params-preview: it uses its language model only"):
        sdk.crawl_params_preview(URL, "the blog")


def test_four_hours_of_max_age_count_from_any_other_client():
    ages = [ScrapeBody(url=URL, maxAge=14_400_000, origin=name).request().max_age for name in ("python-sdk@4", "js")]
    assert ages == [0, 14_400]


def test_a_delay_is_in_seconds_and_makes_pages_take_turns():
    request = CrawlBody(url=URL, delay=2, maxConcurrency=9).request()
    assert (request.delay, request.concurrency, request.max_pages) == (2, 1, 10_000)


def test_headers_follow_an_upgrade_to_https_and_their_copies_are_bounded():
    request = ScrapeBody(url="x.test", headers={"A": "b"}).request()
    assert request.headers == {"http://x.test": {"A": "b"}, "https://x.test": {"A": "b"}}
    with pytest.raises(TooLarge, match="headers"):
        BatchBody(urls=[f"{number}.x.test" for number in range(2_000)], headers={"A": "b" * 16_000}).request()
