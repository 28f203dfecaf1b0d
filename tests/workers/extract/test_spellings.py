"""What editors, site builders and older manual generators write, and the Markdown that it means."""

import pytest

from tests.workers.extract.pages import PROSE, markdown

WRAP = 'style="white-space: pre-wrap"'
TABLE = "<table><tr><th>A<th>B<tr><td>x<td>{}</table>"
GRID = "| A | B |\n| --- | --- |\n| x | {} |"
NOTE = "> **Note**\n>\n> Mind the gap."
TABS = "**Linux**\n\napt\n\n**Mac**\n\nbrew"
IMAGE = "![a](https://site.test/a.jpg)"
SPELLINGS = {
    "editor's spans": (
        f"<h2><span {WRAP}>Tides</span></h2><p><span {WRAP}>See </span><a href=/t><span {WRAP}>this</span></a></p>",
        "## Tides\n\nSee [this](https://site.test/t)",
    ),
    "kept line ends": (f"<div {WRAP}>one\ntwo\n\nthree</div>", "one  \ntwo\n\nthree"),
    "kept line ends by class": ('<p class="whitespace-pre-line">one\ntwo</p>', "one  \ntwo"),
    "kept line ends around blocks": (f"<div {WRAP}><p>a</p>\n<pre>b\n c</pre></div>", "a\n\n```\nb\n c\n```"),
    "kept tab": ('<p>a<span style="white-space:pre">\t</span>b</p>', "a b"),
    "kept spaces in a cell": (TABLE.format('<span style="white-space:pre">a  b</span>'), GRID.format("a b")),
    "inline code that wraps": (f"<p>Run <code {WRAP}>ls</code> now</p>", "Run `ls` now"),
    "code pasted from an editor": (
        '<div style="white-space: pre"><div><span>if a:</span></div><div><span>    b()</span></div></div>',
        "```\nif a:\n    b()\n```",
    ),
    "monospaced lines": ('<div style="font-family:monospace;white-space:pre-wrap">a\n  b</div>', "```\na\n  b\n```"),
    "two dialects in one pre": (
        '<pre><code class="language-js">a()</code><code class="language-ts">b()</code></pre>',
        "```js\na()\n```\n\n```ts\nb()\n```",
    ),
    "docbook note": (
        '<div class="note"><table><tr><td rowspan="2"><img alt="[Note]" src="n.png"></td><th>Note</th></tr>'
        "<tr><td><p>Mind the gap.</p></td></tr></table></div>",
        NOTE,
    ),
    "asciidoctor note": (
        '<div class="admonitionblock"><table><tr><td class="icon"><i title="Note"></i></td>'
        '<td class="content">Mind the gap.</td></tr></table></div>',
        NOTE,
    ),
    "docbook contents": ('<dl class="toc"><dt>A<dd><dl><dt>B<dt>C</dl></dd><dt>D</dl>', "- A\n  - B\n  - C\n- D"),
    "docbook index": ('<div class="indexdiv"><dl><dt>A<dd><dl><dt>B</dl></dd><dt>C</dl></div>', "- A\n  - B\n- C"),
    "unclosed anchor": ('<p><a id="x"/>Two:</p>\n<ul>\n<li>\n<p>a</p>\n</li>\n<li>b</li></ul>', "Two:\n\n- a\n- b"),
    "rules at the edges": ("<hr><p>a</p><hr><p>b</p><hr>", "a\n\n---\n\nb"),
    "boxes in a cell": (TABLE.format("<div>m</div><div>n</div>"), GRID.format("m<br>n")),
    "list in a cell": (TABLE.format("<ul><li>m<li>n</ul>"), GRID.format("* m<br>* n")),
    "labelled icon in a cell": (TABLE.format('<svg aria-label="Yes"></svg>'), GRID.format("Yes")),
    "spoken label in a cell": (TABLE.format('<svg></svg><span class="sr-only">Yes</span>'), GRID.format("Yes")),
    "spoken aside in a cell": (TABLE.format('3<span class="sr-only">seats</span>'), GRID.format("3")),
    "fold under a plain button": (
        '<div><button>Returns</button><div style="display: none"><p>Thirty days.</p></div></div>',
        "Returns\n\nThirty days.",
    ),
    "form under a plain button": ("<p>a</p><button>Join</button><div hidden><p>Sign up</p><input></div>", "a"),
    "webflow tabs": (
        '<div class="w-tab-menu"><a>Linux</a><a>Mac</a></div>'
        '<div><div class="w-tab-pane">apt</div><div class="w-tab-pane">brew</div></div>',
        TABS,
    ),
    "tabs labelled twice": (
        '<div role="tablist"><div role="tab" aria-controls="l">Linux</div><div role="tab" aria-controls="m">Mac</div>'
        '</div><div role="tab">Linux</div><div id="l">apt</div><div role="tab">Mac</div><div id="m" hidden>brew</div>',
        TABS,
    ),
    "formula images": (
        '<img class="ql-img-inline-formula" alt="a_1"> and <img class="equation_image" alt="LaTeX: z^2">',
        "$a_1$ and $z^2$",
    ),
    "lazy, any name": ('<img src="/loading.gif" nitro-lazy-src="/a.jpg" alt="a">', IMAGE),
    "lazy and hidden": ('<img data-cfsrc="/a.jpg" style="display:none" alt="a">', IMAGE),
    "lazy, any width": ('<img data-src="/a_{width}x.jpg" alt="a">', "![a](https://site.test/a_1024x.jpg)"),
    "amp image": ('<amp-img src="/a.jpg" alt="a"></amp-img>', IMAGE),
    "image that names its post": ('<img src="/a.jpg" data-url="/post" alt="a">', IMAGE),
    "consent": ('<p>a</p><div id="iubenda-cs-banner">Cookies</div><div class="klaro">Cookies</div>', "a"),
}


@pytest.mark.parametrize("name", SPELLINGS)
def test_spelling(name):
    html, expected = SPELLINGS[name]
    assert markdown(html) == expected


def test_a_manual_loses_long_unnamed_menus():
    menu = "<ul>" + "".join(f'<li><a href="m{n}.html">Module number {n}</a>' for n in range(40)) + "</ul>"
    page = (
        f'<link rel="stylesheet" href="a.css"><div>{menu}</div><div><header><h1>Tides</h1>{menu}</header>{PROSE}</div>'
    )
    text = markdown(page, extractor="auto")
    assert text.startswith("# Tides\n\nThe ferry")
    assert "Module" not in text


def test_a_huge_page_keeps_all_but_its_navigation():
    rows = "".join(f"<p><a href='/{n}'>Item {n}</a> is here</p>" for n in range(26_000))
    text = markdown(f"<nav><a href=/>Home</a></nav><div class=list><h1>Items</h1>{rows}</div>", extractor="auto")
    assert text.startswith("# Items")
    assert text.count("is here") == 26_000
