"""The `auto` extractor's choice of content."""

import subprocess
import sys

import numpy as np
import pytest
import turbohtml
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.workers.extract.pages import URL
from workers.document import Document
from workers.extract.content import choose
from workers.extract.content.outline import Outline
from workers.extract.content.scored import keep_content
from workers.extract.content.unscored import is_manual, is_plain
from workers.extract.html import load
from workers.extract.html.metadata import Metadata

PROSE = {
    "en": "The ferry left the north quay at dawn, and by noon the crew had counted {} herons along the reed beds. ",
    "ru": "Паром отошёл от северной пристани на рассвете, и к полудню команда насчитала {} цапель в камышах. ",
    "ja": "渡し船は夜明けに北の岸壁を離れ、昼までに乗組員は葦の原で{}羽の鷺を数えました。",
    "ar": "غادرت العبارة الرصيف الشمالي عند الفجر، وبحلول الظهر أحصى الطاقم {} من طيور البلشون بين القصب. ",
}


def paragraphs(count, language="en", start=100):
    return "".join(f"<p>{PROSE[language].format(start + at) * 3}</p>" for at in range(count))


def links(name, count=6):
    return "".join(f'<li><a href="/{name}/{at}">{name} {at}</a></li>' for at in range(count))


def site(content, head=""):
    """A page of a site that has enough around its content to be scored."""
    return f"""<html><head><title>Herons - Quayside</title>{head}</head><body>
    <div class="site-header"><ul class="menu">{links("CHROME-menu", 30)}</ul></div>
    <div class="wrap"><div class="primary">{content}</div>
    <div class="sidebar"><h3>CHROME-archive</h3><ul>{links("CHROME-month", 20)}</ul></div></div>
    <div class="site-footer"><ul>{links("CHROME-legal")}</ul><p>CHROME-copyright 2026</p></div></body></html>"""


def chosen(html):
    tree = load(Document(URL, html))
    metadata = Metadata(tree, URL)
    return choose(tree, metadata, manual=is_manual(tree, metadata))


def text_of(html):
    return " ".join(chosen(html).text.split())


@pytest.mark.parametrize("language", PROSE)
def test_an_article_loses_its_surroundings_in_any_script(language):
    comment = f'<li class="comment"><b class="comment-author">CHROME-reader</b>{paragraphs(1, language, 900)}</li>'
    text = text_of(
        site(f"""<article class="post"><h1>Herons</h1><div class="entry-content">{paragraphs(8, language)}</div>
        <div class="share-buttons"><ul>{links("CHROME-share", 3)}</ul></div></article>
        <div class="related-posts"><h2>CHROME-related</h2><ul>{links("CHROME-story")}</ul></div>
        <div id="comments" class="comments-area"><ol class="comment-list">{comment * 3}</ol></div>""")
    )
    assert text.startswith("Herons")
    assert all(str(number) in text for number in range(100, 108))
    assert "CHROME" not in text
    assert "900" not in text


def test_structure_inside_an_article_stays_whole():
    rows = "".join(f'<tr><td><a href="/b/{at}">Bird {at}</a></td><td></td><td>{at}</td></tr>' for at in range(12))
    root = chosen(
        site(f"""<article><h1>Herons</h1>{paragraphs(3)}<h2>Counts</h2><table>{rows}</table>{paragraphs(2)}
        <figure><img src="reeds.jpg" alt="Reeds"><figcaption>Reeds</figcaption></figure>{paragraphs(1)}
        <p><img src="quay.jpg" alt="Quay"></p><h2>Kit</h2>{paragraphs(1)}
        <ul><li>Boots</li><li><a href="/map">Map</a></li><li>{PROSE["en"]}</li></ul>{paragraphs(2)}
        <pre>count --all</pre></article>""")
    )
    counts = {tag: len(root.select(tag)) for tag in ("h1", "h2", "td", "img", "figcaption", "li", "pre")}
    assert counts == {"h1": 1, "h2": 2, "td": 36, "img": 2, "figcaption": 1, "li": 3, "pre": 1}


def test_the_lead_picture_stays_and_the_logo_goes():
    root = chosen(
        f"""<div class="top"><a href="/"><img src="logo.png"></a><nav>{links("CHROME")}</nav></div>
        <article><img src="lead.jpg"><div class="text"><h1>Herons</h1>{paragraphs(5)}</div></article>
        <div class="badges"><img src="badge.png"></div>"""
    )
    assert [image.attr("src") for image in root.select("img")] == ["lead.jpg"]


@pytest.mark.parametrize(
    "post",
    [
        '<article class="message message--post"><div class="message-user"><a class="username" href="/u">{}</a></div>'
        '<div class="message-body"><div class="bbWrapper">{}</div></div></article>',
        '<div class="post bg1"><div class="postbody"><p class="author"><a href="/u">{}</a></p>'
        '<div class="content">{}</div></div></div>',
        '<div class="topic-body crawler-post"><div class="crawler-post-meta"><span class="creator"><a href="/u">{}</a>'
        '</span></div><div class="post">{}</div></div>',
    ],
)
def test_a_thread_keeps_every_post_with_its_author(post):
    posts = [("ada", paragraphs(3)), ("bo", "<p>Which quay?</p>"), ("cy", paragraphs(1)), ("di", "<p>Thanks!</p>")]
    text = text_of(site("<h1>Herons</h1>" + "".join(post.format(f"@{name}", body) for name, body in posts)))
    places = [text.index(part) for part in ("@ada", "102", "@bo", "Which quay?", "@cy", "@di", "Thanks!")]
    assert places == sorted(places)
    assert "CHROME" not in text


BODY = f"""<h1>Lanes</h1><p>Short.</p><h2>See also</h2><ul>{links("lane", 3)}</ul>
<h2>Header</h2><pre>open lane</pre><table><tr><td><a href="a.html">a</a></td></tr></table>
{paragraphs(2)}<h3>Empty</h3>"""
BAR = '<a href="a.html">CHROME-a</a> | <a href="b.html">CHROME-b</a>'
PAGING = '<a accesskey="p" href="a.html">CHROME-back</a> <a accesskey="n" rel="next" href="b.html">CHROME-on</a>'
MANUALS = {
    "sphinx": (
        '<link rel="index" href="../genindex.html">',
        f'<div role="navigation"><h3>CHROME</h3>{BAR}</div><div class="body" role="main">{BODY}</div>',
    ),
    "docbook": (
        '<meta name="generator" content="DocBook XSL Stylesheets">',
        f'<div><table><tr><th>CHROME-chapter</th><td>{PAGING}</td></tr></table></div><div class="sect1">{BODY}</div>',
    ),
    "mkdocs": (
        '<meta name="generator" content="mkdocs-1.6">',
        f'<main><div class="md-sidebar"><nav>{BAR}</nav></div><article>{BODY}</article></main><footer>CHROME</footer>',
    ),
    "docusaurus": (
        '<meta name="generator" content="Docusaurus v3">',
        f'<main><article><nav>{BAR}</nav>{BODY}</article><nav class="pagination-nav">{BAR}</nav></main>',
    ),
    "texinfo": (
        '<meta name="Generator" content="makeinfo">',
        f'<div class="section"><div class="header"><p>Next: {PAGING}</p></div>{BODY}</div>',
    ),
    "doxygen": (
        '<meta name="generator" content="Doxygen 1.9">',
        f'<div id="navrow1">{BAR}</div><div class="contents">{BODY}</div><address class="footer">CHROME</address>',
    ),
    "old javadoc": (
        "<!-- Generated by javadoc -->",
        f'<div class="topNav">{BAR}</div><div class="contentContainer">{BODY}</div><div class="bottomNav">{BAR}</div>',
    ),
    "unsigned": (
        '<link rel="stylesheet" href="../style.css">',
        f'<div id="sidebar"><h3>CHROME</h3>{BAR}</div><div id="text">{BODY.replace("/lane/", "lane/")}</div>',
    ),
    "hand-written": ("", f"<p>{BAR}</p><hr>{BODY}<hr><p>{BAR}</p>"),
}


@pytest.mark.parametrize("generator", MANUALS)
def test_a_manual_loses_its_navigation_and_nothing_else(generator):
    html = "<html><head>{}</head><body>{}</body></html>".format(*MANUALS[generator])
    tree = turbohtml.parse(html)
    assert is_manual(tree, Metadata(tree, URL)) or is_plain(tree.find("body"))
    assert "".join(text_of(html).split()) == "".join(turbohtml.parse(BODY).text.split())


@pytest.mark.parametrize(
    "contents",
    ["<ul>{}</ul>", '<ul class="menu">{}</ul>', "<nav><ul>{}</ul></nav>", '<aside class="footnote-list">{}</aside>'],
)
def test_a_table_of_contents_is_content(contents):
    html = f'<meta name="generator" content="texi2any"><nav>{BAR}</nav><h1>Guide</h1><p>Parts:</p>'
    text = text_of(html + contents.format(links("part", 40)))
    assert all(f"part {at}" in text for at in range(40))
    assert "CHROME" not in text


def test_a_scored_manual_keeps_its_short_sections():
    sections = "".join(
        f'<h2>Option {at}</h2><pre>set {at}</pre><p><a href="/o/{at}">More</a></p>{paragraphs(at % 2)}'
        for at in range(20)
    )
    root = chosen(site(f'<main class="docs"><h1>Options</h1>{paragraphs(1)}{sections}</main>'))
    assert [len(root.select(tag)) for tag in ("h1", "h2", "pre", "a")] == [1, 20, 20, 20]
    assert "CHROME" not in root.text


@pytest.mark.parametrize("wrapper", ["{}", '<div class="page">{}</div>', "<main>{}</main>"])
@pytest.mark.parametrize("count", [0, 3, 200])
def test_a_plain_page_keeps_everything(wrapper, count):
    html = wrapper.format(f"<h1>Page 7</h1><p>This is the seventh page.</p><ul>{links('page', count)}</ul>")
    assert chosen(html).text == turbohtml.parse(html).text


def test_a_manual_does_not_load_numpy():
    script = (
        "import sys; from tests.workers.extract.pages import markdown; "
        "markdown('<h1>Hello</h1>', extractor='auto'); sys.exit('numpy' in sys.modules or 'babel' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


@pytest.mark.parametrize("head", ["", '<meta name="generator" content="Sphinx">'])
@pytest.mark.parametrize("box", ["", '<div class="header">', "<ul><li>", "<table><tr><td>"])
def test_a_deep_and_long_page_keeps_its_text(head, box):
    text = text_of(site(f"<h1>Herons</h1>{box * 1000}{paragraphs(2000)}", head))
    assert text.count("herons along") == 6000


PIECES = st.sampled_from(
    [
        *(f"<{tag}>" for tag in ("p", "div", "h1", "h2", "ul", "li", "table", "td", "pre", "nav", "main", "b", "img")),
        *("</div>", "</p>", "</a>", "</table>", '<a href="#">', '<div class="author">', '<div class="comments">'),
        *("word ", ".", " ", "語", "😀", "<!-- -->", PROSE["en"]),
    ]
)
PAGES = st.lists(PIECES, max_size=60).map("".join)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(PAGES)
def test_the_outline_agrees_with_the_tree(html):
    tree = turbohtml.parse(html)
    page = Outline(tree.find("body"), Metadata(tree, URL), 0)
    elements = page.elements
    for at, element in enumerate(elements):
        assert page.texts[page.start[at] : page.stop[at]] == list(element.stripped_strings)
        assert elements[at + 1 : page.after[at]] == list(element.iter_elements())
    depths = page.inherit(np.minimum(np.arange(len(elements)), 1), np.add)
    assert depths.tolist() == [len(list(element.ancestors)) - 2 for element in elements]


@pytest.mark.filterwarnings("error")
@settings(derandomize=True, deadline=None, max_examples=150)
@given(PAGES, st.booleans())
def test_choosing_only_takes_away(html, comments):
    tree = turbohtml.parse(html)
    before = iter(tree.text)
    kept = keep_content(tree.find("body"), Metadata(tree, URL), links=0, comments=comments)
    assert all(character in before for character in kept.text)
