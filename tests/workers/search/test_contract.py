"""What holds for every provider, with a key and without."""

import asyncio
import json
import socket

import pytest

from common.providers import SERVICES
from models.errors import Precondition, Upstream
from tests.doubles import Item
from tests.doubles.double import reply
from workers.search import client
from workers.search.catalog import PROVIDERS

KEYED = [name for name in PROVIDERS if SERVICES[name].keys]
KEYLESS = [name for name in PROVIDERS if SERVICES[name].needs != "key"]
MODES = [(name, True) for name in KEYED] + [(name, False) for name in KEYLESS]
WEB_MODES = [mode for mode in MODES if SERVICES[mode[0]].kind == "search"]


@pytest.fixture
def ask(run, doubles):
    async def ask(name, keyed=True, env=None, **fields):
        return await run(SERVICES[name].kind, (doubles.keys if keyed else {}) | (env or {}), backends=[name], **fields)

    return ask


def test_every_listed_service_has_an_adapter():
    assert set(PROVIDERS) == set(SERVICES) - {"jev"}


@pytest.mark.parametrize(("name", "keyed"), WEB_MODES)
async def test_web_hits_have_one_shape(ask, doubles, name, keyed):
    snippet = "A <div> & a sailor's 潮"
    doubles.give([Item("https://example.org/a?x=1&y=2", "Q&A: <T>", snippet), Item("https://example.org/b", None)])
    output = await ask(name, keyed)
    first, second = output.results
    assert {
        field: first[field] for field in ("url", "title", "snippet", "rank", "bucket", "providers", "published")
    } == {
        "url": "https://example.org/a?x=1&y=2",
        "title": "Q&A: <T>",
        "snippet": snippet,
        "rank": 1,
        "bucket": "search",
        "providers": [name],
        "published": None,
    }
    assert (second["url"], second["title"], second["snippet"]) == ("https://example.org/b", "", "Some text")
    assert first["score"] > second["score"]
    assert output.stop_reason is None
    assert output.summary["providers"][name]["status"] == "ok"


@pytest.mark.parametrize(("name", "keyed"), WEB_MODES)
async def test_pages_follow_one_another(ask, doubles, name, keyed):
    doubles.give([Item(f"https://example.org/{n}") for n in range(30)])
    output = await ask(name, keyed, limit=4, page=2)
    assert [hit["url"] for hit in output.results] == [f"https://example.org/{n}" for n in (4, 5, 6, 7)]
    assert output.summary["unapplied"] == {}


@pytest.mark.parametrize(("name", "keyed"), WEB_MODES)
async def test_invalid_urls_are_left_out(ask, doubles, name, keyed):
    bad = ["javascript:alert(1)", "https://user:pw@example.org/", "ftp://example.org/", "http://[", "not a url"]
    doubles.give([*map(Item, bad), Item("HTTPS://Example.org/ok")])
    output = await ask(name, keyed)
    assert [(hit["url"], hit["rank"]) for hit in output.results] == [("https://example.org/ok", 1)]
    assert output.summary["providers"][name]["invalid_urls"] == len(bad)


@pytest.mark.parametrize(("name", "keyed"), MODES)
async def test_no_hits_is_no_error(ask, doubles, name, keyed):
    doubles.give([])
    output = await ask(name, keyed)
    assert (output.results, output.stop_reason) == ([], None)


@pytest.mark.parametrize(("name", "keyed"), MODES)
async def test_an_outage_is_retried_then_reported(ask, doubles, name, keyed):
    doubles[name].fail("outage", times=2)
    assert len((await ask(name, keyed, limit=2)).results) == 2
    doubles[name].reset()
    doubles[name].fail("outage")
    with pytest.raises(Upstream, match=rf"^{name} answered 5\d\d: \w"):
        await ask(name, keyed)
    assert len(doubles[name].calls) == 3


async def test_a_call_that_hangs_is_tried_three_times(ask, doubles):
    doubles["brave"].fail("hang", times=2)
    assert len((await ask("brave", search_timeout=2)).results) == 3
    doubles["brave"].reset()
    doubles["brave"].fail("hang")
    with pytest.raises(Upstream, match="no answer in 1 s"):
        await ask("brave", search_timeout=1)
    assert len(doubles["brave"].calls) == 3


async def test_a_slow_reply_still_counts_after_a_later_try_fails(ask, doubles):
    brave, refused = doubles["brave"], []

    async def slow(call):
        while not refused:
            await asyncio.sleep(0.01)
        await asyncio.sleep(0.05)
        return brave.answer(call)

    brave.script(slow, times=1)
    brave.script(lambda call: refused.append(call) or brave.rate_limit(call))
    assert len((await ask("brave", search_timeout=2)).results) == 3


@pytest.mark.parametrize(("name", "keyed"), MODES)
async def test_a_rate_limit_is_an_error(ask, doubles, name, keyed):
    doubles[name].fail("rate_limit")
    with pytest.raises(Upstream, match=rf"^{name} answered (429|403|202): \w") as caught:
        await ask(name, keyed)
    assert caught.value.code == ("provider_blocked" if name == "duckduckgo" else "rate_limited")
    if caught.value.retry_after:
        assert len(doubles[name].calls) == 1


@pytest.mark.parametrize(("name", "keyed"), MODES)
@pytest.mark.parametrize("body", ["<html>Sign in</html>", [1], {"error": "Something broke"}, "[" * 100_000], ids=type)
async def test_a_reply_of_another_shape_is_not_no_results(ask, doubles, name, keyed, body):
    doubles[name].script(lambda _: reply(body))
    with pytest.raises(Upstream):
        await ask(name, keyed)


@pytest.mark.parametrize("name", KEYED)
async def test_a_wrong_key_names_its_variable(ask, name):
    variable = SERVICES[name].keys[0]
    with pytest.raises(Upstream, match=variable) as caught:
        await ask(name, env={variable: "a-wrong-key-42"})
    assert caught.value.code == "key_refused"
    assert "a-wrong-key-42" not in caught.value.message


@pytest.mark.parametrize("name", KEYED)
async def test_an_echoed_key_is_hidden(ask, doubles, name):
    key = doubles[name].key
    doubles.give([Item(f"https://example.org/?k={key}", f"Key {key}", f"Key {key}")])
    output = await ask(name)
    assert "Key ***" in json.dumps(output.results)
    assert key not in json.dumps([output.results, output.summary])
    for body in ({"message": f"Bad {key}"}, f"Bad {key}", "x" * 390 + key, f"<p>Bad {key}</p>"):
        doubles[name].script(lambda _, body=body: reply(body, 400, X_Request_Id=key, X_Kagi_Trace=key), times=1)
        with pytest.raises(Upstream, match=r"\*\*\*") as caught:
            await ask(name)
        assert f"{name}-" not in caught.value.message


@pytest.mark.parametrize("name", KEYED)
async def test_keys_do_not_follow_redirects(ask, doubles, name):
    doubles[name].script(lambda _: reply("", 307, Location=f"{doubles.url}/jev/v1/models"))
    with pytest.raises(Upstream, match=f"307.*{SERVICES[name].url_variable}"):
        await ask(name)
    assert doubles["jev"].calls == []


async def test_a_key_is_trimmed_and_a_garbled_one_is_named(ask, doubles):
    assert (await ask("brave", env={"BRAVE_API_KEY": f" {doubles['brave'].key}\r\n"})).results
    with pytest.raises(Precondition, match="BRAVE_API_KEY"):
        await ask("brave", env={"BRAVE_API_KEY": "“abc\ndef”"})


async def test_a_service_that_is_down_is_reported(ask):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        with pytest.raises(Upstream, match=r"brave: the call to http://127\.0\.0\.1") as caught:
            await ask("brave", env={"LONGLINE_BRAVE_URL": f"http://127.0.0.1:{reserved.getsockname()[1]}"})
    assert caught.value.code == "provider_unreachable"


@pytest.mark.parametrize("name", ["brave", "grepapp", "sourcegraph"])
async def test_a_reply_is_bounded(ask, doubles, monkeypatch, name):
    monkeypatch.setattr(client, "REPLY_BYTES", 1 << 20)
    doubles.give([Item("https://example.org/", snippet="x" * (2 << 20))])
    with pytest.raises(Upstream, match="over 1 MiB"):
        await ask(name)


async def test_text_that_no_database_takes_is_cleaned(ask, doubles):
    doubles.give([Item("https://example.org/", "a\0b", "cut \ud83c")])
    (hit,) = (await ask("exa", keyed=False)).results
    assert (hit["title"], hit["snippet"]) == ("ab", "cut")
