import pytest
from hypothesis import HealthCheck, assume, given, settings
from hypothesis import strategies as st

from common.phrases import Phrases
from models.store import jobs, purge
from models.store.reports import passages
from tests.support.jobs import extend, page, seed, sql
from tests.support.servers import until

MANUAL = {
    "/vacuum": "# Upkeep\n\n## Reclaiming space\n\nVacuuming a table frees the space of its deleted rows.",
    "/tables": "# Tables\n\nA table holds rows. How do you make a table? It is what the table command is for.",
    "/limits": "# Limits\n\nSet `max_pages` or call `os.path.join` and `getElementById`. Written in C++.",
    "/sql": "# Clauses\n\nThe WHERE clause filters. The max is one of many pages. Written in C.",
    "/ja": "# 設定\n\n東京都の天気を調べる方法。猫も好き。",
    "/ko": "# 안내\n\n데이터베이스를 백업합니다.",
    "/others": "# Café\n\nРезервное КОПИРОВАНИЕ. हिन्दी भाषा. [Link](https://e.example/hiddenword)",
}


def search(stack, job_id, query, **params):
    reply = stack.http.get(f"/v1/jobs/{job_id}/search", params={"query": query, "wait": 100, **params})
    return reply.raise_for_status().json()


@pytest.fixture
def manual(stack):
    return seed(stack.db, [page(path, text, title="Manual") for path, text in MANUAL.items()])


def test_the_right_passage_comes_first(stack, manual):
    expected = {
        "How do I reclaim the space in a table?": "/vacuum",
        "vacuumed": "/vacuum",
        "max_pages": "/limits",
        "maxPages": "/limits",
        "path.join()": "/limits",
        "get element by id": "/limits",
        "C++": "/limits",
        "WHERE": "/sql",
        "東京の天気は？": "/ja",
        "猫": "/ja",
        "데이터베이스": "/ko",
        "cafe": "/others",
        "копирование": "/others",
        "हिन्दी": "/others",
        "hiddenword": None,
        '"*" -': None,
    }
    best = {query: search(stack, manual, query)["passages"] for query in expected}
    assert {query: found[0]["url"][17:] if found else None for query, found in best.items()} == expected
    first, second = best["How do I reclaim the space in a table?"]
    source = {"seq": 1, "url": "https://e.example/vacuum", "title": "Manual", "heading": "Upkeep > Reclaiming space"}
    assert first == source | {"text": MANUAL["/vacuum"], "offset": 0, "score": 1} and 0 < second["score"] < 1


def test_a_quoted_phrase_matches_only_as_a_phrase(stack):
    texts = {
        "/scattered": "# Last resort\n\nA resort has a strategy. The last of the strategy is a last resort.",
        "/phrase": "# Planner\n\nPlans.\n\n## Scans\n\nIt is a *Strategy* of\n[last](https://e.example/x) resort.",
        "/longer": "A strategy of last resorts. 京都の東. To be, or not to be.",
        "/ja": "東京都の天気。Un café noir.",
    }
    job_id = seed(stack.db, [page(path, text) for path, text in texts.items()])
    expected = {
        '"strategy of last resort"': ["/phrase"],
        "“strategy of last resort” walrus": ["/phrase"],
        '"last resort" "has a strategy"': ["/scattered"],
        '"resort last"': [],
        '"to be or not to be"': ["/longer"],
        '"東京都"': ["/ja"],
        '"CAFE noir"': ["/ja"],
    }
    found = {query: search(stack, job_id, query)["passages"] for query in expected}
    assert {query: [passage["url"][17:] for passage in found[query]] for query in expected} == expected
    (hit,) = found['"strategy of last resort"']
    assert (hit["offset"], hit["score"]) == (texts["/phrase"].index("## Scans"), 1)


@settings(derandomize=True, deadline=None, max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.sampled_from([*"\"'*^:()&|!\\%_-{}", "AND", "NOT", "NEAR", "1e5", "ﬁ", "½"]) | st.text(max_size=3)))
def test_nothing_but_a_quoted_phrase_is_syntax(stack, manual, parts):
    query = " ".join(["vacuuming", *parts]).replace("\0", "")
    assume(not Phrases(query).words)
    assert 1 in [passage["seq"] for passage in search(stack, manual, query)["passages"]]


def test_the_index_is_lazy_follows_a_running_job_and_goes_with_it(stack):
    other = seed(stack.db, [page("/other", "walrus")])
    search(stack, other, "walrus")
    job_id = seed(stack.db, [page(f"/{number}", "filler") for number in range(999)] + [page("/a", "walrus")], end=False)
    count = "SELECT count(*) FROM passages JOIN passage_words w ON w.rowid = id WHERE job_id = :job"
    assert sql(stack.db, count, job=job_id) == [(0,)]
    early = search(stack, job_id, "walrus", wait=0)
    assert (early["indexed"], early["total"], early["complete"]) == (0, 1_000, False)
    until(lambda: sql(stack.db, count, job=job_id) == [(1_000,)])

    extend(stack.db, job_id, [page("/b", "walrus")])
    late = search(stack, job_id, "walrus")
    assert [passage["seq"] for passage in late["passages"]] == [1_000, 1_001] and late["complete"]

    stack.http.delete(f"/v1/jobs/{job_id}")
    until(lambda: not sql(stack.db, "SELECT 1 FROM jobs WHERE id = :job", job=job_id))
    assert sql(stack.db, "SELECT 1 FROM passages WHERE job_id = :job", job=job_id) == []
    assert sql(stack.db, "SELECT 1 FROM passage_words WHERE rowid NOT IN (SELECT id FROM passages)") == []
    assert len(search(stack, other, "walrus")["passages"]) == 1


async def test_a_huge_page_is_stored_in_parts_and_only_once_by_two_indexers(stack):
    job_id = seed(stack.db, [page("/", "".join(f"# Part\n\nword{number}\n\n" for number in range(700)))])
    first, *_ = batches = await stack.db.scan(passages.prepare, await stack.db.read(jobs.find, job_id))
    assert [batch.upto for batch in batches] == [0, 0, 1]
    await stack.db.write(passages.add, first)
    assert len(search(stack, job_id, "word0 word699")["passages"]) == 2
    await stack.db.write(passages.add, first)
    assert sql(stack.db, "SELECT indexed_seq FROM jobs WHERE id = :job", job=job_id) == [(1,)]

    await stack.db.write(purge.delete, job_id)
    until(lambda: not sql(stack.db, "SELECT 1 FROM jobs WHERE id = :job", job=job_id))
    await stack.db.write(passages.add, first)
    assert sql(stack.db, "SELECT 1 FROM passages WHERE job_id = :job", job=job_id) == []
