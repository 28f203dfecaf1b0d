import pytest

from models.errors import Precondition, Upstream
from tests.doubles import Item
from tests.doubles.context7 import LIBRARY, MOVED

NO_TOKEN = {"GITHUB_TOKEN": ""}


@pytest.fixture
def fake_gh(tmp_path):
    """Put a script named `gh` in the only folder on the PATH."""

    def write(command):
        (tmp_path / "gh").write_text(f'#!/bin/sh\n[ "$*" = "auth token" ] && {command}\n')
        (tmp_path / "gh").chmod(0o700)

    return write


@pytest.mark.parametrize(
    ("backends", "line", "link"),
    [
        ([], 40, "https://github.com/acme/tide/blob/main/src/t1.py#L40"),
        (["sourcegraph"], 40, "/sourcegraph/github.com/acme/tide/-/blob/src/t1.py#L40"),
        (["github"], None, "https://github.com/acme/tide/blob/9c1e/src/t1.py"),
    ],
)
async def test_a_code_hit(run, backends, line, link):
    first, _ = (await run("code", backends=backends, limit=2)).results
    assert (first["repository"], first["path"], first["line"]) == ("acme/tide", "src/t1.py", line)
    assert (first["snippet"], first["providers"]) == ("Daily tides 1", backends or ["grepapp"])
    assert first["url"].endswith(link)


async def test_the_operators_github_token_opens_no_private_code(run, doubles):
    doubles.give([Item(repository="acme/payroll", private=True), Item()])
    found = await run("code", backends=["github"])
    assert [hit["repository"] for hit in found.results] == ["acme/tide"] and "payroll" not in str(found)


async def test_a_file_that_several_find_is_one_hit_with_a_line(run):
    results = (await run("code", backends=["github", "grepapp", "sourcegraph"])).results
    assert [(hit["line"], hit["url"][-4:], len(hit["providers"])) for hit in results] == [(40, "#L40", 3)] * 3


async def test_options_are_sent_and_code_is_not_read_as_syntax(run, doubles):
    fields = {"query": 'repo: "x" or y', "language": "typescript", "repository": "https://github.com/a/b.js.git"}
    await run("code", backends=["all"], path="my src/a.ts", **fields)
    assert doubles["grepapp"].calls[0].arguments == {
        **{"query": 'repo: "x" or y', "useRegexp": False},
        **{"repo": "a/b.js", "path": "my src/a.ts", "language": ["TypeScript"]},
    }
    assert doubles["sourcegraph"].calls[0].query["q"] == (
        r'content:"repo: \"x\" or y" lang:typescript repo:(^|/)a/b[.]js$ fork:yes archived:yes'
        r' file:"my\\ src\\/a\\.ts" count:200'
    )
    assert doubles["github"].calls[0].query["q"] == '"repo: x or y" language:typescript repo:a/b.js'


@pytest.mark.parametrize(("query", "regex"), [("next_tide(", False), (r"^def \w+_tide", True)])
async def test_grepapp_gives_the_line_of_the_match(run, doubles, query, regex):
    doubles.give([Item(snippet="# Marée 潮\n\ndef Next_tide(port):\n    pass", line=10)])
    (hit,) = (await run("code", query=query, regex=regex)).results
    assert (hit["line"], hit["metadata"]["other_matches"]) == (12, [{"line": 60, "snippet": "again"}])


async def test_a_regex_goes_only_to_those_that_take_one(run, doubles):
    output = await run("code", backends=["all"], regex=True)
    assert list(output.summary["providers"]) == ["grepapp", "sourcegraph"]
    assert doubles["sourcegraph"].calls[0].query["t"] == "regexp"


async def test_a_repository_is_matched_whole(run, doubles):
    doubles.give([Item(repository=name) for name in ("acme/tidepool", "notacme/tide", "acme/tide")])
    assert [hit["repository"] for hit in (await run("code", repository="acme/tide")).results] == ["acme/tide"]


@pytest.mark.parametrize("kind", ["fork", "archived"])
async def test_sourcegraph_searches_any_repository_that_is_named(run, doubles, kind):
    doubles.give([Item(**{kind: True})])
    assert (await run("code", backends=["sourcegraph"])).results == []
    assert len((await run("code", backends=["sourcegraph"], repository="acme/tide")).results) == 1


@pytest.mark.parametrize("extension", ["rs", "rb", "kt", "cs", "sh", "jsx", "yml", "go"])
async def test_a_language_may_be_named_by_its_extension(run, doubles, extension):
    doubles.give([Item(path="a.py"), Item(path=f"a.{extension}")])
    assert [hit["path"] for hit in (await run("code", language=extension)).results] == [f"a.{extension}"]


async def test_a_huge_line_is_read_and_cut(run, doubles):
    doubles.give([Item(snippet="é" * 500_000)])
    assert (await run("code", backends=["sourcegraph"])).results[0]["snippet"] == "é" * 4_000


@pytest.mark.parametrize(("name", "kind"), [("sourcegraph", "cut_short"), ("github", "incomplete")])
async def test_an_unfinished_search_is_partial_or_failed(run, doubles, name, kind):
    doubles[name].fail(kind)
    output = await run("code", backends=[name])
    assert (len(output.results), output.stop_reason) == (3, "provider_failed")
    doubles.give([])
    with pytest.raises(Upstream):
        await run("code", backends=[name])


@pytest.mark.parametrize(
    ("name", "kind", "code", "says"),
    [
        ("grepapp", "tool_error", "provider_error", "Search failed"),
        ("sourcegraph", "stream_error", "provider_error", "index unavailable"),
        ("sourcegraph", "timed_out", "provider_error", "Timed out"),
        ("github", "secondary_limit", "rate_limited", "secondary rate limit.*60 s"),
        ("github", "forbidden", "provider_refused", "403: Resource not accessible"),
    ],
)
async def test_a_code_failure_keeps_the_providers_words(run, doubles, name, kind, code, says):
    doubles[name].fail(kind)
    with pytest.raises(Upstream, match=says) as caught:
        await run("code", backends=[name])
    assert caught.value.code == code


async def test_an_alert_about_the_query_is_a_note(run, doubles):
    doubles["sourcegraph"].fail("no_repositories")
    output = await run("code", backends=["sourcegraph"])
    assert output.summary["providers"]["sourcegraph"]["notes"] == ["No repositories found"]


async def test_the_token_chain(run, doubles, fake_gh):
    key = doubles["github"].key
    fake_gh("echo wrong")
    assert (await run("code", {"GH_TOKEN": "wrong"}, backends=["github"])).results
    assert (await run("code", NO_TOKEN | {"GH_TOKEN": key}, backends=["github"])).results
    fake_gh(f"echo {key}")
    doubles.give([Item(snippet=f"token = {key}")])
    assert (await run("code", NO_TOKEN, backends=["github"])).results[0]["snippet"] == "token = ***"


async def test_a_logged_out_gh_is_a_missing_key(run, fake_gh):
    fake_gh("exit 1")
    with pytest.raises(Precondition, match="GITHUB_TOKEN or GH_TOKEN"):
        await run("code", NO_TOKEN, backends=["github"])
    output = await run("code", NO_TOKEN, backends=["all"])
    assert (list(output.summary["providers"]), output.stop_reason) == (["grepapp", "sourcegraph"], None)


async def test_libraries_are_resolved(run):
    first, _ = (await run("docs", resolve=True, limit=2)).results
    assert (first["url"], first["bucket"]) == (f"https://context7.com{LIBRARY}", "library")
    assert (first["metadata"]["library"], first["metadata"]["versions"]) == (LIBRARY, ["v5.4.0"])


@pytest.mark.parametrize(("library", "calls"), [(None, 2), ("tide", 2), (LIBRARY, 1), ("acme/tide", 1), (MOVED, 2)])
async def test_a_library_is_queried(run, doubles, library, calls):
    output = await run("docs", library=library)
    code, prose, *rest = output.results
    assert (code["url"], code["markdown"]) == (
        "https://example.org/1#s0",
        "An example\n\n```python\nDaily tides 1\n```",
    )
    assert (prose["url"], prose["markdown"], len(rest)) == ("https://example.org/1", "Daily tides 1", 4)
    assert (output.summary["providers"]["context7"]["library"], len(doubles["context7"].calls)) == (LIBRARY, calls)


async def test_passages_keep_within_the_budget(run, doubles):
    doubles.give([Item(f"https://example.org/{size}", snippet="x" * size) for size in (40, 90, 10)])
    output = await run("docs", library=LIBRARY, tokens=100)
    assert [hit["metadata"]["tokens"] for hit in output.results] == [40, 40, 10, 10]
    assert output.summary["providers"]["context7"]["left_out"] == 2


async def test_a_first_passage_over_the_budget_is_cut_with_its_fence_closed(run, doubles):
    doubles.give([Item("https://example.org/", snippet="```\n" + "x\n" * 500)])
    (hit,) = (await run("docs", library=LIBRARY, tokens=100)).results
    assert hit["markdown"].startswith("An example\n\n````python\n```\nx") and hit["markdown"].endswith("\n````")
    assert hit["metadata"]["cut"] and len(hit["markdown"]) < 120


async def test_a_library_with_no_passages_differs_from_a_missing_or_unready_one(run, doubles):
    doubles.give([])
    assert (await run("docs", library=LIBRARY)).results == []
    with pytest.raises(Upstream, match="404: library_not_found"):
        await run("docs", library="/acme/none")
    doubles["context7"].fail("not_ready")
    with pytest.raises(Upstream, match="202: library_not_finalized"):
        await run("docs", library=LIBRARY)
