"""The same structures, as different site generators spell them."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.workers.extract.pages import PROSE, markdown, read, read_back

CODE = {
    "chroma table": '<div class="highlight"><div class="chroma"><table class="lntable"><tr><td class="lntd">'
    '<pre class="chroma"><code><span class="lnt">1\n</span><span class="lnt">2\n</span></code></pre></td>'
    '<td class="lntd"><pre class="chroma"><code class="language-python" data-lang="python"><span class="line">'
    '<span class="cl">if a:\n</span></span><span class="line"><span class="cl">    b()\n</span></span></code></pre>'
    "</td></tr></table></div></div>",
    "chroma inline": '<pre class="chroma"><code data-lang="python"><span class="line"><span class="ln">1</span>'
    '<span class="cl">if a:\n</span></span><span class="line"><span class="ln">2</span><span class="cl">    b()\n'
    "</span></span></code></pre>",
    "chroma styled": '<pre><code class="language-python"><span style="display:flex"><span style="white-space:pre;'
    'user-select:none">1</span><span>if a:\n</span></span><span style="display:flex"><span style="user-select:none">2'
    "</span><span>    b()\n</span></span></code></pre>",
    "rouge": '<div class="language-python highlighter-rouge"><div class="highlight"><pre class="highlight"><code>'
    '<table class="rouge-table"><tbody><tr><td class="rouge-gutter gl"><pre class="lineno">1\n2\n</pre></td>'
    '<td class="rouge-code"><pre>if a:\n    b()\n</pre></td></tr></tbody></table></code></pre></div></div>',
    "hexo": '<figure class="highlight python"><table><tr><td class="gutter"><pre><span class="line">1</span><br>'
    '<span class="line">2</span><br></pre></td><td class="code"><pre><span class="line">if a:</span><br>'
    '<span class="line">    b()</span><br></pre></td></tr></table></figure>',
    "github readme": '<div class="highlight highlight-source-python"><pre>if a:\n    b()</pre></div>',
    "gist": '<table class="highlight js-file-line-container" data-tagsearch-lang="Python"><tr><td class="blob-num">'
    '</td><td class="blob-code">if a:</td></tr><tr><td class="blob-num"></td><td class="blob-code">    b()</td></tr>'
    "</table>",
    "pandoc": '<div class="sourceCode"><pre class="sourceCode python"><code class="sourceCode python"><span>'
    '<a href="#cb1-1"></a>if a:</span>\n<span><a href="#cb1-2"></a>    b()</span></code></pre></div>',
    "confluence": '<div class="code panel"><pre class="syntaxhighlighter-pre" '
    'data-syntaxhighlighter-params="brush: python; gutter: false">if a:\n    b()</pre></div>',
    "syntaxhighlighter": '<div class="syntaxhighlighter python"><table><tr><td class="gutter"><div class="line">1</div>'
    '<div class="line">2</div></td><td class="code"><div class="line"><code>if a:</code></div><div class="line">'
    "<code>&nbsp;&nbsp;&nbsp;&nbsp;</code><code>b()</code></div></td></tr></table></div>",
    "mediawiki": '<div class="mw-highlight mw-highlight-lang-python"><pre><span></span>if a:\n    b()\n</pre></div>',
    "expressive code": '<pre data-language="python"><code><div class="ec-line"><div class="gutter"><div class="ln">1'
    '</div></div><div class="code">if a:</div></div><div class="ec-line"><div class="gutter"><div class="ln">2</div>'
    '</div><div class="code"><span class="indent">    </span>b()</div></div></code></pre>',
    "lines without breaks": '<pre class="language-python"><button>Copy</button><code><span class="line">if a:</span>'
    '<span class="line">    b()</span></code></pre>',
    "hljs numbers": '<pre><code class="hljs python"><table class="hljs-ln"><tr><td class="hljs-ln-numbers">1</td>'
    '<td class="hljs-ln-code"><div>if a:</div></td></tr><tr><td class="hljs-ln-numbers">2</td>'
    '<td class="hljs-ln-code"><div>    b()</div></td></tr></table></code></pre>',
    "unnamed gutter": '<table><tr><td><pre>1\n2</pre></td><td><pre lang="python">if a:\n    b()</pre></td></tr>'
    "</table>",
    "code alone": '<div><code class="lang-python">if a:<br>&nbsp;&nbsp;&nbsp;&nbsp;b()</code></div>',
    "doxygen": '<div class="fragment" data-lang="python"><div class="line"><span class="lineno"> 1</span>if a:</div>\n'
    '<div class="line"><span class="lineno"> 2</span>    b()</div><div class="ttc">A tooltip</div></div>',
}


@pytest.mark.parametrize("name", CODE)
def test_code_keeps_language_and_indentation_and_loses_its_gutter(name):
    assert markdown(CODE[name]) == "```python\nif a:\n    b()\n```"


TEX = '<semantics><mi>x</mi><annotation encoding="application/x-tex">x_1 + \\alpha</annotation></semantics>'
MATH = {
    "mathjax 2": '<span class="MathJax_Preview">x</span><span class="MathJax">x1</span>'
    '<script type="math/tex">x_1 + \\alpha</script>',
    "mathjax 3": f"<mjx-container><mjx-math>x</mjx-math><mjx-assistive-mml><math>{TEX}</math></mjx-assistive-mml>"
    "</mjx-container>",
    "mathjax text": '\\(x_1 + \\alpha\\)<script src="/mathjax/tex-chtml.js"></script>',
    "sphinx": '<span class="math notranslate">\\(x_1 + \\alpha\\)</span>',
    "sphinx image": '<img class="math" src="m.png" alt="x_1 + \\alpha">',
    "mkdocs": '<span class="arithmatex">\\(x_1 + \\alpha\\)</span>',
    "github": '<math-renderer class="js-inline-math">$x_1 + \\alpha$</math-renderer>',
    "latexml": '<math alttext="x_1 + \\alpha"><mi>x</mi></math>',
    "mediawiki": '<span class="mwe-math-element"><span style="display: none;">'
    '<math alttext="{\\displaystyle x_1 + \\alpha}"><mi>x</mi></math></span>'
    '<img class="mwe-math-fallback-image-inline" src="m.svg" alt="x"></span>',
}


@pytest.mark.parametrize("name", MATH)
def test_math_is_tex_once(name):
    assert markdown(f"<p>So {MATH[name]} holds.</p>") == "So $x_1 + \\alpha$ holds."


TABS = {
    "aria": '<div role="tablist"><button role="tab" aria-controls="a">One</button><button role="tab" aria-controls="b">'
    'Two</button></div><div id="a">first</div><div id="b" hidden>second</div>',
    "bootstrap": '<ul class="nav nav-tabs"><li><a href="#a">One</a></li><li><a href="#b">Two</a></li></ul>'
    '<div class="tab-content"><div class="tab-pane" id="a">first</div><div class="tab-pane d-none" id="b">second</div>'
    "</div>",
    "vitepress": '<div class="vp-code-group"><div class="tabs"><input type="radio"><label>One</label><input '
    'type="radio"><label>Two</label></div><div class="blocks"><div>first</div><div>second</div></div></div>',
    "sphinx-design": '<div class="sd-tab-set"><input type="radio"><label class="sd-tab-label">One</label>'
    '<div class="sd-tab-content">first</div><input type="radio"><label class="sd-tab-label">Two</label>'
    '<div class="sd-tab-content">second</div></div>',
    "definitions": '<dl><dt>One</dt><dd>first</dd><dt>Two</dt><dd style="display:none">second</dd></dl>',
    "details": "<details><summary>One</summary>first</details><details><summary>Two</summary>second</details>",
}


@pytest.mark.parametrize("name", TABS)
def test_every_panel_follows_its_label(name):
    assert markdown(TABS[name]) == "**One**\n\nfirst\n\n**Two**\n\nsecond"


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ('<h2>Use<a class="anchor" href="#use">§</a></h2>', "## Use"),
        ('<p>The <a href="#len">#</a> operator</p>', "The [#](https://site.test/docs/page.html#len) operator"),
        ('<h2 id="use"><a class="header-anchor" href="#use">Use</a></h2>', "## Use"),
        ("<h2>9.3.&nbsp;Use</h2><p>&nbsp;</p><p>&nbsp;a&nbsp;b</p>", "## 9.3. Use\n\na b"),
        ('<div role="heading" aria-level="3">Use</div>', "### Use"),
        ('<aside class="callout"><p class="callout-title">Mind</p><p>the gap</p></aside>', "> **Mind**\n>\n> the gap"),
        ('<button aria-expanded="false">Why?</button><div hidden>Because.</div>', "Why?\n\nBecause."),
        ('<p>a</p><p class="hidden">b</p><p class="hidden md:block">c</p><dialog>d</dialog>', "a\n\nc"),
        ('<div style="display:none"><main><h1>Cloaked</h1></main></div>', "# Cloaked"),
        ("<x-a><template shadowrootmode=open><h1>A</h1><slot></slot><p>c</p></template>b</x-a>", "# A\n\nb\n\nc"),
        ("<p>H<sub>2</sub>O, x<sup>n+1</sup>, 1<sup>st</sup>, a<sub>i</sub></p>", "H₂O, x^(n+1), 1st, a_i"),
        ('<p>1794<sup><a href="/n">1</a></sup></p>', "1794[[1]](https://site.test/n)"),
        ("<p>was<s>$9</s> now $5</p>", "was ~~$9~~ now $5"),
        ("<p><b>Note:<br></b>x</p><p>a<br><br>b</p>", "**Note:**  \nx\n\na\n\nb"),
        ("<div><span>Price</span><span>$20</span></div>", "Price $20"),
        ('<a href="/c"><h3>Card</h3><p>Text</p></a>', "### [Card](https://site.test/c)\n\nText"),
        ('<code><a href="/f" title="t">f()</a></code><a href="/x"></a>', "[`f()`](https://site.test/f)"),
        ('<img src="data:," srcset="s.png 1x, l.png 2x" alt="A">', "![A](https://site.test/docs/l.png)"),
        ('<img src="data:," alt="A"><noscript><img src="/a.png" alt="A"></noscript>', "![A](https://site.test/a.png)"),
        (
            "<math display=block><mfrac><mi>a</mi><msup><mi>b</mi><mn>2</mn></msup></mfrac></math>",
            r"$$\frac{a}{b^{2}}$$",
        ),
        ("<p><code>a</code><code>b</code><code>c</code></p>", "`abc`"),
        ("<p><math alttext='&lt;img src=x>'></math></p>", "$< img src=x>$"),
        ('<p>[<a href="/n">1</a>]</p><ul><li><ul><li>a</ul></ul>', "[[1](https://site.test/n)]\n\n- a"),
        ("<table><tr><td><h1>Site</h1><td><p>Text</table>", "# Site\n\nText"),
        ("<table><tr><th>a<td>1<tr><th>b<td>2</table>", "|  |  |\n| --- | --- |\n| a | 1 |\n| b | 2 |"),
        (
            "<table><tr><th>a<th>b<tr><td><pre>x|\n y</pre><td><p>c<p>d<br>e</table>",
            "| a | b |\n| --- | --- |\n| `x\\|`<br>` y` | c<br>d<br>e |",
        ),
        (
            "<table><tr><th rowspan=2>a<th colspan=2>g<tr><th>b<th>c<tr><td colspan=99999999 rowspan=0>d</table>",
            "| a | g | g |\n| --- | --- | --- |\n| a | b | c |\n| d |  |  |",
        ),
        (
            "<div role=table><div role=row><span role=columnheader>a</span><span role=columnheader>b</span></div>"
            "<div role=row><span role=cell>1</span><span role=cell>2</span></div></div>",
            "| a | b |\n| --- | --- |\n| 1 | 2 |",
        ),
    ],
)
def test_markup(html, expected):
    assert markdown(html) == expected


def test_a_forum_served_in_noscript_is_read_without_a_browser():
    page = read(f'<div id="app"></div><script src="a.js"></script><noscript><article>{PROSE}</article></noscript>')
    assert not page.is_shell
    assert "north quay" in page.formats["markdown"]


@pytest.mark.parametrize("extractor", ["full", "reader"])
@pytest.mark.parametrize(
    "text", ["snake_case_name", "f(a[, b[, c]])", "2 * 3", "C:\\dir", "1.0 mm", "#1 in ~5 min", "AT&T", "char *p", "_a"]
)
def test_no_needless_backslashes(text, extractor):
    assert markdown(f"<p>{text}</p>", extractor=extractor) == text


SIGNS = st.lists(
    st.sampled_from(
        [*"ab1 *_~[]()<>\\`#-+=.!|:&;\xa0", " ", "<b>", "<br>", "<em>", "&#160;", "&amp;", "](", "1.", "---", "http:"]
    ),
    max_size=12,
).map("".join)


def escaped(text):
    return text.replace("&", "&amp;").replace("<", "&lt;")


@settings(derandomize=True, max_examples=600, deadline=None)
@given(
    text=SIGNS,
    frame=st.sampled_from(
        [
            "<p>{}</p><p>z</p>",
            "<p>a<br>{}</p>",
            "<h2>a {}</h2>",
            "<ul><li>{} a</li></ul>",
            "<p><i>a {} b</i></p>",
            '<p>{0} <a href="/x">a {0}</a> {0}</p>',
            "<table><tr><th>a<th>b<tr><td>{}<td>c</table>",
        ]
    ),
    extractor=st.sampled_from(["full"] * 3 + ["reader"]),
)
def test_page_text_stays_text(text, frame, extractor):
    formats = read(frame.format(escaped(text)), formats=["markdown", "html"], extractor=extractor).formats
    shown, meant = read_back(formats["markdown"]), read_back(formats["html"])
    assert "".join(shown.text.split()) == "".join(meant.text.split())
    structure = "a, h1, h2, li, td, blockquote, pre, code, hr, img, del"
    assert [part.tag for part in shown.select(structure)] == [part.tag for part in meant.select(structure)]


@settings(derandomize=True, max_examples=200, deadline=None)
@given(
    lines=st.lists(SIGNS.map(lambda line: line.replace("\xa0", "")), max_size=6),
    style=st.sampled_from(["fenced", "indented"]),
    extractor=st.sampled_from(["full", "reader"]),
)
def test_code_comes_through_unchanged(lines, style, extractor):
    code = "\n".join(["a", *lines, "z"])
    text = markdown(f"<p>x</p><pre>{escaped(code)}</pre>", code_style=style, extractor=extractor)
    assert read_back(text).select_one("pre").text == code + "\n"


CELL = st.tuples(st.sampled_from([1, 1, 1, 2, 3, 1000]), st.sampled_from([1, 1, 1, 0, 2, 70000]))


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.lists(CELL, max_size=4), max_size=5))
def test_any_spans_give_a_pipe_table_with_every_cell(rows):
    html, names = "<table><tr><th>a<th>b", set()
    for y, row in enumerate(rows):
        html += "<tr>" + "".join(f"<td colspan={c} rowspan={r}>c{x}r{y}" for x, (c, r) in enumerate(row))
        names |= {f"c{x}r{y}" for x in range(len(row))}
    text = markdown(html)
    assert "<" not in text
    assert names <= {cell.text for cell in read_back(text).select("td")}


def test_a_ragged_table_is_not_padded_out_of_proportion():
    html = "<table><tr>" + "<th>h" * 2_000 + "<tr><td>x" * 2_000
    page = read(html, formats=["markdown", "text"])
    assert all(len(text) < len(html) for text in page.formats.values())


def test_one_doubtful_emphasis_does_not_cost_the_page_all_others():
    page = "<p><b>Note</b>: (<i>this</i>) 語<b>語</b>語</p><p><em>It’s so.</em> Yes, a<b>(b)</b>c</p>"
    assert markdown(page) == "**Note**: (*this*) 語**語**語\n\n*It’s so.* Yes, a(**b**)c"


def test_a_backslash_before_the_end_of_emphasis_leaves_no_tag():
    assert read_back(markdown("<p>in<b>(C:\\</b>x</p>")).text.strip() == "in(C:\\x"


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        ("<p>The <var>type</var> of <code>f(<var>x</var>)</code></p>", "The *type* of `f(x)`"),
        ('<dl><dt id="f"><b>f</b> (x)<a href="#f"> ¶</a></dt></dl>', "**f** (x)"),
        ('<a href="#/boats/1"><h3>Boat</h3>5 m</a>', "### [Boat](https://site.test/docs/page.html#/boats/1)\n\n5 m"),
        ('<p>The <a href="#len">#</a> operator</p>', "The [#](https://site.test/docs/page.html#len) operator"),
        ('<h2 id="use"><a href="#/guide?id=use">Use</a></h2>', "## Use"),
        ("<h1><span>Tides</span><span>For sailors</span></h1>", "# Tides For sailors"),
        (
            '<pre><span class="line diff remove">a</span>\n<span class="line diff add">b</span></pre>',
            "```\n- a\n+ b\n```",
        ),
        ('<div onclick="open()"><img src="closed.png" alt="+"> Diagram</div>', "Diagram"),
        (
            '<div><input type="radio"><label title="Linux">\uf17c</label><input type="radio"><label>Windows</label>'
            "<section>ls</section><section>dir</section></div>",
            "**Linux**\n\nls\n\n**Windows**\n\ndir",
        ),
        (
            "<table><tr><th>Example<th>Output<tr><td><pre>a\n  b</pre><td><pre>c</pre></table>",
            "**Example**\n\n```\na\n  b\n```\n\n**Output**\n\n```\nc\n```",
        ),
    ],
)
def test_parts_of_manuals(page, expected):
    assert markdown(page) == expected


def test_a_title_that_links_to_its_own_page_stays():
    page = f'<meta name="generator" content="Doxygen"><h1><a href="/docs/tides/">Tides</a></h1>{PROSE}<h1>Notes</h1>'
    assert markdown(page, extractor="auto").startswith("# [Tides]")


@pytest.mark.parametrize(
    "top",
    [
        '<div><h1><a href="../index.html">The manual</a></h1></div><h1>Tides</h1>',
        '<header><a class="title" href="/">The manual</a><nav></nav><p>Appearance</p></header><h1>Tides</h1>',
        '<div class="header"><div class="headertitle"><div class="title">Tides<div class="ingroups">'
        '<a href="sea.html">Sea</a></div></div></div></div>',
    ],
)
def test_a_page_of_a_manual_starts_with_its_own_title(top):
    page = f'<meta name="generator" content="Doxygen">{top}{PROSE}'
    assert markdown(page, extractor="auto").startswith("# Tides\n\nThe ferry")
