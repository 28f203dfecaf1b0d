import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import html

from api.dashboard.preview import PART_CHARS, preview, render

BASE = "https://example.org/docs/page"
TAGS = set("div p h1 h2 h3 h4 h5 h6 a span em strong s code pre blockquote ul ol li hr br".split())  # noqa: SIM905
TABLE_TAGS = {"table", "thead", "tbody", "tr", "th", "td"}
PIECES = [
    *("<br>", "<br onclick=x>"),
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
        ("| a |\n|---|\n| 1<br>2 |", "<td>1<br>\n2</td>"),
        ("`<br>` \\<br> <br x>", "<code>&lt;br&gt;</code> &lt;br&gt; &lt;br x&gt;"),
        ("| a |\n|--:|\n| 1 |", '<td data-align="right">1</td>'),
    ],
)
def test_links_images_and_tables(markdown, expected):
    assert expected in render(markdown, BASE)


def test_a_long_reference_is_not_multiplied():
    markdown = f"[a]: https://example.org/{'x' * 20_000} '{'y' * 20_000}'\n\n" + "[a] " * 2_000
    assert len(render(markdown, BASE)) < len(markdown)


def parts_of(markdown):
    offset = 0
    while offset is not None:
        yield html.fromstring(f"<div>{(part := preview(markdown, BASE, offset))['preview']}</div>")
        offset = part["next_offset"]


@pytest.mark.parametrize(
    ("head", "block", "whole"),
    [
        ("", "See [the next page, {}](/next) now.\n\n", "//a[@href]"),
        ("", "[the next page, {}](/next)|", "//a[@href]"),
        ("", "```\nfirst\n\nsecond {}\n```\n\n", "//pre"),
        ("Text.\n\n| Name | Link |\n| --- | --- |\n", "| row {} | [a b](/x) |\n", "//tbody/tr"),
    ],
)
def test_a_long_page_is_cut_between_its_links_blocks_and_rows(head, block, whole):
    count = PART_CHARS // len(block) + 500
    parts = list(parts_of(head + "".join(map(block.format, range(count)))))
    assert len(parts) > 1 and sum(len(part.xpath(f".{whole}")) for part in parts) == count


def test_a_block_of_code_that_must_be_cut_stays_code():
    parts = list(parts_of("```sh\n" + "# no heading\n" * (PART_CHARS // 10) + "```"))
    assert [[child.tag for child in part] for part in parts] == [["pre"], ["pre"]]


def test_an_offset_opens_its_part_and_marks_its_block():
    markdown = "".join(f"## Part {number}\n\n{'word ' * 2_000}\n\n" for number in range(25))
    part = preview(markdown, BASE, markdown.index("## Part 21"))
    assert (part["part"], part["parts"]) == (3, 3) and '<h2 data-target="">Part 21</h2>' in part["preview"]
    assert part["markdown"].split("\n")[part["preview_line"]] == "## Part 21"
