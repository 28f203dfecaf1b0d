import ada_url
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from common import limits
from tests.workers.extract.pages import URL, read
from workers.extract.links import Resolver


def test_links_of_the_whole_page_in_order():
    page = read(
        '<base href="/v2/"><link rel="next" href="2"><link rel="stylesheet" href="s.css"><nav><a href="A b#x">Menu</a>'
        '</nav><p>Text <a href="A%20b">again</a><a href="mailto:a@b.c">m</a><a href="http://[">bad</a></p>'
        '<a href="HTTP://Other.test:80/a/../b"><img alt="Logo"></a><map><area href="m" alt="Map"></map>'
        '<iframe src="f"></iframe><a href="#/route">r</a><a href="#!bang">b</a>',
        extractor="auto",
        anchors=True,
    )
    base = "https://site.test/v2/"
    assert page.anchors == {
        f"{base}2": "",
        f"{base}A%20b": "Menu",
        "http://other.test/b": "Logo",
        f"{base}m": "Map",
        f"{base}f": "",
        f"{base}#/route": "r",
        f"{base}#!bang": "b",
    }
    assert page.links == list(page.anchors)


def test_links_are_capped(monkeypatch):
    monkeypatch.setattr(limits, "LINKS_PER_PAGE", 3)
    assert len(read("".join(f'<a href="{number}">x</a>' for number in range(9))).links) == 3


PIECES = [*"ab/./?#\\ \t:%é@", "..", "//", "%2e", "https:", "https://site.test", "http://", "/", "x=1"]


@settings(derandomize=True, max_examples=600, deadline=None)
@given(
    base=st.sampled_from(["https://site.test/", "https://site.test/a/b?q=/c", "https://site.test/a/c"]),
    href=st.lists(st.sampled_from(PIECES), max_size=6).map("".join),
)
def test_shortcuts_and_caches_agree_with_the_url_standard(base, href):
    try:
        expected = ada_url.join_url(base, href)
    except ValueError:
        expected = None
    assert Resolver(base).absolute(href) == expected


@pytest.mark.parametrize(
    ("page", "routes"),
    [
        ('<a href="#/a#part">A</a> <a href="#/#part">Home</a>', ["#/a", ""]),
        ('<h1 id="top"><a href="#/a?id=top">A</a></h1><a href="#/b?id=part">B</a>', ["#/a", "#/b"]),
        ('<h1><a href="#/boat?id=1">A</a></h1>', ["#/boat?id=1"]),
    ],
)
def test_a_place_within_a_route_is_no_other_page(page, routes):
    assert read(page).links == [URL + route for route in routes]
