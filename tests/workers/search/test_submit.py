"""What is refused before a job starts."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from pydantic import ValidationError

from common.config import config_file
from common.providers import SERVICES, Providers
from models.errors import Invalid, Precondition
from models.requests import KINDS, SearchRequest

NO_KEYS = dict.fromkeys(["BRAVE_API_KEY", "KAGI_API_KEY", "GITHUB_TOKEN", "JEVON_KEY", "LONGLINE_SEARXNG_URL"], "")


def request(kind, fields):
    return KINDS[kind](**({"urls": ["https://example.org/"]} if kind == "scrape" else {"query": "tides"}) | fields)


@pytest.mark.parametrize(
    ("kind", "fields", "says"),
    [
        *((kind, {"query": " \n\u3000"}, "at least 1 character") for kind in ("search", "code", "docs")),
        ("search", {"backends": ["bing"]}, "'bing' is not a search backend; choose from searxng"),
        ("search", {"backends": ["all", "exa"]}, "goes alone"),
        ("search", {"backends": ["brave"], "workflow": "podcasts"}, "brave has no podcasts search.*kagi"),
        ("search", {"after": "2026-02-01", "before": "2026-01-01"}, "later than"),
        ("search", {"after": "2026-02-01", "time_range": "day"}, "either"),
        ("search", {"include_sites": ["a.example.org"], "exclude_sites": ["example.org"]}, "rules it out"),
        ("search", {"include_keywords": ["Surf"], "exclude_keywords": ["surf"]}, "in both"),
        ("search", {"include_keywords": ['""']}, "blank"),
        ("search", {"include_sites": ["example.org/docs"]}, "no path"),
        ("search", {"include_sites": ["https://me:secret@example.org"]}, r"\*\*\*@example.org' holds credentials"),
        ("search", {"region": "Germany"}, "two-letter"),
        ("search", {"file_type": "pdf OR x"}, "extension"),
        ("search", {"lens": "2", "file_type": "pdf"}, "ignores `lens`"),
        ("search", {"extract_via": "kagi"}, "needs `extract_count`"),
        ("search", {"extract_via": "kagi", "extract_count": 1, "formats": ["html"]}, "cannot take `formats`"),
        ("code", {"backends": ["brave"]}, "not a code backend"),
        ("code", {"backends": ["github"], "regex": True}, "github has no regex search"),
        ("code", {"query": "f(", "regex": True}, r"missing \)"),
        ("code", {"repository": "a/b c"}, "owner/name"),
        ("docs", {"resolve": True, "library": "flask"}, "cannot go with"),
        ("docs", {"query": "x" * 501}, "500"),
    ],
)
def test_bad_requests_are_refused(kind, fields, says):
    with pytest.raises(ValidationError, match=says):
        request(kind, fields)


def test_values_are_taken_as_users_type_them_and_survive_storage():
    sites = ["https://Bücher.de/", "*.example.org", ".edu"]
    typed = SearchRequest(
        query=" a ", backends=["DDG, exa", "exa"], include_sites=sites, region="uk", after="2026-01-01"
    )
    assert (typed.query, typed.backends, typed.region) == ("a", ["duckduckgo", "exa"], "GB")
    assert typed.include_sites == ["xn--bcher-kva.de", "example.org", "edu"]
    assert SearchRequest.model_validate_json(typed.model_dump_json()) == typed


@pytest.mark.parametrize(
    ("kind", "fields", "variable"),
    [
        ("search", {"backends": ["exa", "brave"]}, "BRAVE_API_KEY"),
        ("search", {"backends": ["searxng"]}, "LONGLINE_SEARXNG_URL"),
        ("search", {"workflow": "videos"}, "LONGLINE_SEARXNG_URL or BRAVE_API_KEY or KAGI_API_KEY"),
        ("search", {"extract_via": "kagi", "extract_count": 1}, "KAGI_API_KEY"),
        ("scrape", {"via": "kagi"}, "KAGI_API_KEY"),
        ("code", {"backends": ["github"]}, "GITHUB_TOKEN or GH_TOKEN"),
        ("research", {"backends": ["kagi"]}, "KAGI_API_KEY"),
        ("research", {"scorer": "jev"}, "JEVON_KEY or TYPESAFE_API_KEY"),
    ],
)
def test_a_missing_key_is_named(doubles, kind, fields, variable):
    doubles.providers().check(request(kind, fields))
    with pytest.raises(Precondition, match=variable) as caught:
        doubles.providers(**NO_KEYS).check(request(kind, fields))
    assert caught.value.code == "missing_key"


@pytest.mark.parametrize("kind", ["search", "code", "docs", "research", "scrape"])
def test_every_kind_works_with_no_key(doubles, kind):
    assert doubles.providers(**NO_KEYS).check(request(kind, {})) is None


def test_the_operators_default_is_checked_only_where_it_is_used(doubles):
    providers = doubles.providers(**NO_KEYS, LONGLINE_SEARCH_BACKEND="brave")
    providers.check(request("research", {"seeds": ["https://example.org/"]}))
    with pytest.raises(Precondition, match="BRAVE_API_KEY"):
        providers.check(request("research", {}))
    with pytest.raises(Invalid, match="brave has no podcasts search"):
        providers.check(request("search", {"workflow": "podcasts"}))


@pytest.mark.parametrize(
    ("variable", "value"),
    [("SEARCH_BACKEND", "bing"), ("SEARXNG_URL", "localhost:8080"), ("BRAVE_URL", "https://me:secret@example.org")],
)
def test_a_bad_setting_is_named(monkeypatch, variable, value):
    monkeypatch.setenv(f"LONGLINE_{variable}", value)
    with pytest.raises(Invalid, match=f"LONGLINE_{variable}") as caught:
        Providers()
    assert "secret" not in caught.value.message


def test_the_current_folder_gives_keys_but_no_addresses(tmp_path, monkeypatch):
    for variable in ("BRAVE_API_KEY", "LONGLINE_BRAVE_URL"):
        monkeypatch.delenv(variable, raising=False)
    (tmp_path / ".env").write_text("BRAVE_API_KEY=local\nLONGLINE_BRAVE_URL=https://elsewhere.example\n")
    providers = Providers()
    assert (providers.key("brave").get_secret_value(), providers.url("brave")) == (
        "local",
        "https://api.search.brave.com",
    )


@pytest.mark.parametrize("name", ["jev", "github"])
def test_the_nearer_place_wins_whichever_name_it_uses(tmp_path, monkeypatch, name):
    first, second = SERVICES[name].keys
    for variable in (first, second):
        monkeypatch.setenv(variable, "")
    config_file().parent.mkdir()
    config_file().write_text(f"{first}=config\n")
    assert Providers().key(name).get_secret_value() == "config"
    (tmp_path / ".env").write_text(f"{second}=folder\n")
    assert Providers().key(name).get_secret_value() == "folder"
    (tmp_path / ".env").write_text(f"{first}=folder\n")
    monkeypatch.setenv(second, "environment")
    assert Providers().key(name).get_secret_value() == "environment"
    monkeypatch.setenv(first, "first name")
    assert Providers().key(name).get_secret_value() == "first name"


def test_the_smoke_script_reaches_every_double_through_the_environment(doubles):
    command, root = [sys.executable, "-m", "tests.live_smoke"], Path(__file__).parents[3]
    doubles["keenable"].fail("rate_limit")
    done = subprocess.run(command, cwd=root, env=os.environ | doubles.env, capture_output=True, text=True)
    lines = [line.split()[:2] for line in done.stdout.splitlines()]
    assert (done.returncode, len(lines)) == (1, 14)
    assert [name for verdict, name in lines if verdict != "ok"] == ["keenable"]
