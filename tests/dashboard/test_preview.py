import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import html

from api.dashboard.preview import render

BASE = "https://example.org/docs/page"
TAGS = set("div p h1 h2 h3 h4 h5 h6 a span em strong s code pre blockquote ul ol li hr br".split())  # noqa: SIM905
TABLE_TAGS = {"table", "thead", "tbody", "tr", "th", "td"}
PIECES = [
    *("<script>", "</p>", "<img src=x onerror=alert(1)>", "<!--", "&lt;", "&#x6a;avascript:", "javascript:", "data:"),
    *("[", "]", "(", ")", "![", "](", "<", ">", '"', "`", "```", "\n", "\n\n", " ", "\\", "[a]: ", "[a]", "# ", "* "),
    *("https://example.org/", "//example.org", "mailto:a@example.org", "/x", "|a|b|\n|:-:|-:|\n", "![a](b)", "[a]("),
]


@settings(derandomize=True, max_examples=400, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=20).map("".join))
def test_any_markdown_gives_only_inert_html(markdown):
    for element in html.fromstring(f"<div>{render(markdown, BASE)}</div>").iter():
        assert element.tag in TAGS | TABLE_TAGS
        assert set(element.attrib) <= {"href", "target", "rel", "class", "data-align", "start"}
        assert element.get("href", BASE).startswith(("http://", "https://"))


@pytest.mark.parametrize(
    ("markdown", "expected"),
    [
        ("[next](../next)", '<a href="https://example.org/next" target="_blank" rel="noopener noreferrer">next</a>'),
        ("[write](mailto:a@example.org)", "<a>write</a>"),
        ("[broken](http://)", "<a>broken</a>"),
        ("![A <b>map</b>](https://example.org/map.png)", '<span class="image">A &lt;b&gt;map&lt;/b&gt;</span>'),
        ("| a |\n|--:|\n| 1 |", '<td data-align="right">1</td>'),
    ],
)
def test_links_images_and_tables(markdown, expected):
    assert expected in render(markdown, BASE)


def test_a_long_reference_is_not_multiplied():
    markdown = f"[a]: https://example.org/{'x' * 20_000} '{'y' * 20_000}'\n\n" + "[a] " * 2_000
    assert len(render(markdown, BASE)) < len(markdown)
