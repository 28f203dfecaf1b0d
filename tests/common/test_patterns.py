import unicodedata
from itertools import product
from urllib.parse import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from common.urls import parse_url
from common.urls.patterns import Matcher
from tests.support.site import html


def matches(pattern, url):
    return Matcher([pattern])(parse_url(url if "://" in url else f"https://e.example{url}"))


def spellings(word):
    forms = [unicodedata.normalize(form, word) for form in ("NFC", "NFD")]
    return {*forms, *map(quote, forms), *(quote(form).lower() for form in forms)}


@pytest.mark.parametrize("word", ["über", "日本語", "ガイド", "한국어", "my docs", "café crème", "a:b", "😀", "x\xa0y"])
def test_every_spelling_of_a_pattern_matches_every_spelling_of_its_url(word):
    for typed, linked in product(spellings(word), repeat=2):
        for pattern in (f"/{typed}*", f"*/{typed}/*", f"re:^/{typed}/", f"https://e.example/{typed}/*"):
            assert matches(pattern, f"/{linked}/1") and not matches(pattern, f"/x{linked}/1")
        for pattern in (f"*?q={typed}", f"re:q={typed}$"):
            assert matches(pattern, f"/s?q={linked}") and not matches(pattern, f"/s?q={linked}x")


@pytest.mark.parametrize(
    ("pattern", "url", "expected"),
    [
        ("https://bücher.example/*", "https://xn--bcher-kva.example/a", True),
        ("https://Bu\u0308cher.example/ü*", "https://bücher.example/über", True),
        ("https://*.xn--bcher-kva.example/ü*", "https://a.bücher.example:443/über", True),
        (r"re:^https://bücher\.example:8443/", "https://bücher.example:8443/", True),
        ("https://bücher.example/*", "https://bucher.example/", False),
        ("*q=a b", "/s?q=a+b", True),
        ("*q=a+b", "/s?q=a%20b", True),
        ("*q=a b", "/s?q=a%2Bb", False),
        ("/a b", "/a+b", False),
        ("/a/b", "/a%2Fb", False),
        ("/a%2fb", "/a%2Fb", True),
        ("/a", "/a%3Fb", False),
        ("/a%2A", "/ab", False),
        ("/a*", "/a%0Ab", True),
        ("/%FCber", "/%fcber", True),
        ("/u*", "/u\u0308ber", False),
        ("re:^/a%2Eb", "/axb", False),
        (r"re:^/a\%20b", "/a b", True),
        ("re:(?i)^/ÜBER", "/über", True),
        ("re:^/[äöü]ber", "/über", True),
        ("re:^/[^ü]", "/über", False),
        (r"re:^/\p{Han}+$", "/日本語", True),
        # Written for the encoded URL.
        ("re:%[0-9A-F]{2}", "/über", True),
        ("re:%C3(%BC|%A4)", "/über", True),
        (r"re:^/[\w%]+$", "/über", True),
        (r"re:^/\S+$", "/a b", True),
    ],
)
def test_what_a_pattern_sees(pattern, url, expected):
    assert matches(pattern, url) == expected


PATTERNS = ["/a*", "*b", "/ü*", "re:b/", r"re:\Q/a", "re:%[0-9A-F]", "https://e.example/b*", "/never"]


@settings(derandomize=True, deadline=None, max_examples=100)
@given(st.lists(st.sampled_from(PATTERNS)), st.text("abü/", max_size=4))
def test_matching_names_each_pattern_that_matches_alone(patterns, path):
    found = Matcher(patterns).matching(parse_url(f"https://e.example/{path}"))
    assert found == [pattern for pattern in patterns if matches(pattern, f"/{path}")]


def test_a_crawl_leaves_out_pages_whose_names_are_not_ascii(embedded, site):
    site["/"], site["/kept"] = html("Front", "/kept", "/über-uns", "/a/日本語/1", "/my docs/1"), html("Kept")
    job = embedded.run("crawl", url=site.url, exclude=["/über*", "*/日本語/*", "/my docs/*"])
    assert [result["url"] for result in job["results"]] == [f"{site.url}/", f"{site.url}/kept"]
