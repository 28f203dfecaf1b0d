import pytest

from models.requests.pages import ReadOptions
from tests.workers.extract.pages import PROSE, URL, markdown, read
from workers.document import Document
from workers.extract import extract
from workers.extract.html import page as html_page

PAGE = (
    '<title>T</title><h1>Head</h1><p onclick="x()">See <a href="a">this</a> <img src="i.png" alt="I"></p><pre>b</pre>'
)


def test_every_format():
    document = Document(URL, PAGE.encode(), content_type="text/html", screenshot=b"png")
    options = ReadOptions(formats=["markdown", "text", "html", "raw_html", "links", "screenshot"])
    link, image = "https://site.test/docs/a", "https://site.test/docs/i.png"
    assert extract(document, options).formats == {
        "markdown": f"# Head\n\nSee [this]({link}) ![I]({image})\n\n```\nb\n```",
        "text": "Head\n\nSee this\n\nb",
        "html": f'<h1>Head</h1><p>See <a href="{link}">this</a> <img src="{image}" alt="I"></p>'
        "<pre><code>b</code></pre>",
        "raw_html": PAGE,
        "links": [link],
        "screenshot": "data:image/png;base64,cG5n",
    }


@pytest.mark.parametrize("extractor", ["auto", "reader", "full"])
def test_styles(extractor):
    options = {"links": False, "images": False, "heading_style": "setext", "code_style": "indented"}
    text = markdown(f"<article>{PAGE}{PROSE}</article>", extractor=extractor, **options)
    assert text.startswith("Head\n====\n\nSee this\n\n    b\n\nThe ferry")


def test_reader_leaves_out_the_sidebar_and_keeps_code_and_tables():
    code = '<div class="highlight-python"><div class="highlight"><pre>a = 1</pre></div></div>'
    table = '<div class="scroll"><table><tr><th>a<th>b<tr><td>1<td>2</table></div>'
    html = f'<div class="sidebar"><a href="/x">Elsewhere</a></div><article>{PROSE}{code}{table}</article>'
    text = markdown(html, extractor="reader")
    assert "Elsewhere" not in text
    assert text.endswith("```python\na = 1\n```\n\n| a | b |\n| --- | --- |\n| 1 | 2 |")


def test_auto_turns_to_the_reader_when_it_finds_next_to_nothing(monkeypatch):
    monkeypatch.setattr(html_page, "choose", lambda tree, *_, **__: tree.find("body").remove("article"))
    assert "north quay" in markdown(f"<p>Hi</p><article>{PROSE}</article>", extractor="auto")


@pytest.mark.parametrize(
    ("keep", "drop", "expected"),
    [
        (["nav", "p"], [".ad"], "Menu\n\nText"),
        (["script + p"], [], "Text"),
        (["[hidden] b", "i"], [], "**Folded**\n\n*Aside*"),
        ([".language-sh pre"], [], "```sh\nls\n```"),
        (["body"], ["nav, p, div, i"], ""),
    ],
)
def test_selectors_match_the_page_as_written(keep, drop, expected):
    html = (
        '<nav>Menu</nav><script></script><p>Text</p><p class="ad">Ad</p><div hidden><b>Folded</b></div><i>Aside</i>'
        '<div class="language-sh"><pre>ls</pre></div>'
    )
    assert markdown(html, keep_selectors=keep, drop_selectors=drop, extractor="auto") == expected


def test_selectors_that_match_nothing_say_so_and_the_links_stay():
    page = read(PAGE, keep_selectors=["article"])
    assert (page.formats["markdown"], page.links) == ("", ["https://site.test/docs/a"])
    assert "keep_selectors" in page.metadata["warning"]


def test_a_map_gets_title_and_links_only():
    page = extract(Document(URL, PAGE, content_type="text/html"), ReadOptions(), content=False)
    assert (page.title, page.links, page.formats, page.metadata) == ("T", ["https://site.test/docs/a"], {}, {})


def test_metadata_from_meta_tags():
    page = read(
        '<html lang="de"><title>Ebbe | Hafen</title><meta property="og:site_name" content="Hafen">'
        '<meta name="Author" content="Ada"><meta name="description" content="Zeiten"><link rel="canonical" href="/e">'
        '<meta name="date" content="March 2, 2024"><meta property="article:modified_time" content="2024-04-01T10:00Z">a'
    )
    assert page.title == "Ebbe"
    assert page.metadata == {
        "author": "Ada",
        "published": "2024-03-02",
        "modified": "2024-04-01T10:00Z",
        "language": "de",
        "description": "Zeiten",
        "site_name": "Hafen",
        "canonical_url": "https://site.test/e",
        "content_type": "text/html",
    }


def test_metadata_from_json_ld_however_odd():
    page = read(
        '<script type="application/ld+json">{broken</script><script type="application/ld+json">{"@graph": [7, '
        '{"@type": ["Article"], "@id": [], "author": [{"@id": "#a"}, "Bo", null], "datePublished": "2024-03-02"},'
        '{"@type": "Person", "@id": "#a", "name": "Ada"}]}</script><h1>Head</h1><p>Text</p>'
    )
    assert page.title == "Head"
    assert page.metadata == {"author": "Ada, Bo", "published": "2024-03-02", "content_type": "text/html"}
