import json

import pytest

from models.errors import Precondition, Upstream
from models.requests import ResearchRequest
from tests.workers.research.pages import page, paths
from workers.document import Document, Page
from workers.query import QueryJob
from workers.research import run_research


@pytest.fixture
def jev(doubles, site):
    site["/"] = page("Harbour", cakes="Cakes", sea="Tide times", moon="The moon and the tide")
    site["/sea"] = page("Sea", "The tide is high at noon.", recipes="Recipes")
    site["/moon"] = page("Moon")
    return doubles["jev"]


def test_one_request_a_batch_with_a_question_for_each_page_and_link(research, site, jev):
    job = research(scorer="jev", depth=2)
    assert [sorted(call.body["questions"]) for call in jev.calls] == [["l1", "l2", "l3", "p0"], ["l2", "p0", "p1"]]
    assert jev.calls[0].body["state"]["query"] == "tide tables"
    assert sorted(site.fetched) == ["/", "/moon", "/sea"]
    best = job["results"][0]
    assert (paths(job)[0], best["score"], best["excerpt"]) == ("/sea", 0.93, "The tide is high at noon.")
    assert {"scorer": "jev", "threshold": 0.5, "output_tokens": 140}.items() <= job["summary"].items()
    assert jev.key not in json.dumps(job)


def test_a_key_alone_sends_nothing(research, jev):
    research()
    assert jev.calls == []


@pytest.mark.parametrize("most_tokens", [32_000, 9_000])
def test_large_batches_are_split_and_halved(research, site, jev, most_tokens):
    site["/"] = page("Harbour", **{f"cake{n}": f"Cake number {n}" for n in range(700)}, sea="Tide times")
    jev.most_tokens = most_tokens
    job = research(scorer="jev")
    assert paths(job) == ["/sea", "/"]
    assert job["summary"]["output_tokens"] == 20 * 703
    assert len(jev.calls) == 3 if most_tokens == 32_000 else len(jev.calls) > 6


@pytest.mark.parametrize(
    ("fault", "code", "says"),
    [
        ("rate_limit", "rate_limited", "429: Rate limit exceeded"),
        ("overloaded", "provider_error", "529: Overloaded"),
        ("empty", "bad_reply", "expected form"),
    ],
)
def test_faults_are_upstream_errors(research, jev, fault, code, says):
    jev.fail(fault)
    job = research(scorer="jev")
    assert (job["status"], job["error"]["code"]) == ("failed", code)
    assert says in job["error"]["message"]


def test_a_page_that_can_never_fit_is_an_error(research, jev):
    jev.most_tokens = 1
    assert research(scorer="jev")["error"]["code"] == "max_tokens_exceeded"


def test_a_brief_rate_limit_is_waited_out(research, jev):
    jev.fail("brief_rate_limit", times=1)
    assert research(scorer="jev")["status"] == "completed"


def test_a_later_fault_keeps_the_pages(research, jev):
    jev.script(jev.answer, times=1)
    jev.fail("rate_limit")
    job = research(scorer="jev")
    assert (job["status"], job["stop_reason"], job["counts"]["ok"]) == ("partial", "provider_failed", 3)
    assert "429" in job["summary"]["scorer_error"]["message"]


async def ask(doubles, site, **keys):
    async def read(url):
        return Document(url, b""), Page("Tides", formats={"markdown": "High tide."})

    request = ResearchRequest(query="tides", seeds=[f"{site.url}/?token=hunter2"], scorer="jev")
    return await run_research(request, QueryJob(None, doubles.providers(**keys), read, None, deadline=1e10))


async def test_keys(doubles, site, jev):
    await ask(doubles, site, JEVON_KEY=jev.key, TYPESAFE_API_KEY="outranked")
    await ask(doubles, site, JEVON_KEY="", TYPESAFE_API_KEY=jev.key)
    assert [call.bearer for call in jev.calls] == [jev.key, jev.key]
    assert "hunter2" not in json.dumps(jev.calls[0].body)
    with pytest.raises(Precondition, match="JEVON_KEY or TYPESAFE_API_KEY"):
        await ask(doubles, site, JEVON_KEY="")
    with pytest.raises(Upstream, match=r"401: Invalid API key: \*\*\*"):
        await ask(doubles, site, JEVON_KEY="a-wrong-key")
