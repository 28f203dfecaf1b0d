"""What a page says through styles, list markers, icons, form fields and players."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.workers.extract.pages import PROSE, markdown, read, read_back

CELL = "<table><tr><th>A<th>B<tr><td>x<td>{}</table>".format
GRID = "| A | B |\n| --- | --- |\n| x | {} |".format
ICON = '<span class="twemoji"><svg viewBox="0 0 24 24"><path d="{}"/></svg></span>'.format
MEANINGS = {
    "struck by a rule": ('<style>.was{text-decoration:line-through}</style><p><i class="was">9</i> 5', "*~~9~~* 5"),
    "struck by a class": ('<p><span class="old-price">$9</span>$5</p>', "~~$9~~$5"),
    "struck longhand": ('<p style="TEXT-DECORATION-LINE: line-through">$9</p>', "~~$9~~"),
    "hidden by id": ('<style>/* } */ p#a, .z { display : none }</style><p id="a">a</p><p>b</p>', "b"),
    "hidden in print": ('<style>@media print{.a{display:none}}</style><p class="a">a</p>', "a"),
    "hidden when narrow": (
        '<style>.a{display:none}@media(min-width:9px){.a{display:block}}</style><p class="a">a',
        "a",
    ),
    "hidden until active": ('<style>.a{display:none}.a.on{display:flex}</style><p class="a">a</p>', "a"),
    "hidden marker": ('<style>.a::before{display:none}.b:not(.c, .a){display:none}</style><p class="a">a</p>', "a"),
    "italic by style": ('<p>a <span style="font-style:italic">b</span></p>', "a *b*"),
    "bold over blocks": ("<b><p>a</p><ul><li>b</ul></b>", "**a**\n\n- **b**"),
    "bold in pieces": ("<p><span><b>a</b></span><span><b>b</b></span></p>", "**ab**"),
    "bold in brackets": ("<p>请读<b>《守则》</b>之后</p>", "请读《**守则**》之后"),
    "roman list": ('<ol type="I" start="4"><li>a<li><p>b</ol>', "- IV. a\n- V. b"),
    "lettered by style": ('<ol style="list-style-type: lower-alpha" start="26"><li>x<li>y</ol>', "- z. x\n- aa. y"),
    "list that skips": ('<ol><li>a<li value="5">b</ol>', "- 1\\. a\n- 5\\. b"),
    "list that starts late": ('<ol start="3"><li>a<li>b</ol>', "3. a\n4. b"),
    "mkdocs tasks": (
        '<ul><li><label class="task-list-control"><input type="checkbox" disabled checked><span></span></label> a'
        '<li><p><input type="checkbox"> b</ul>',
        "- [x] a\n- [ ] b",
    ),
    "menu switch": ('<ul><li><input type="checkbox" id="m" checked><label for="m">a</label></ul>', "- a"),
    "filled form": (
        '<form><p>Name <input value="Ada"><p>Boat <select><option>Yawl<option selected>Ketch</select>'
        '<p><input type="radio" checked><label>Cash</label> <input type="radio"><label>Card</label>'
        '<p>Note <textarea>Soon</textarea><input type="submit" value="Send"></form>',
        "Name Ada\n\nBoat Ketch\n\n[x] Cash [ ] Card\n\nNote Soon",
    ),
    "empty form": (
        '<form><p>Boat <select><option>Yawl</select><input placeholder="Name"><textarea></textarea>',
        "Boat",
    ),
    "material tick": (CELL(ICON("M21 7 9 19l-5.5-5.5 1.41-1.41L9 16.17 19.59 5.59z")), GRID("✓")),
    "material cross": (
        CELL(
            ICON(
                "M19 6.41 17.59 5 12 10.59 6.41 5 5 6.41 10.59 12 5 17.59 6.41 19 12 13.41 17.59 19 19 17.59 13.41 12z"
            )
        ),
        GRID("✗"),
    ),
    "double tick": (
        CELL(
            ICON(
                "M.41 13.41 6 19l1.41-1.42L1.83 12"
                "m20.41-6.42L11.66 16.17 7.5 12l-1.43 1.41L11.66 19l12-12M18 7l-1.41-1.42-6.35 6.35 1.42 1.41z"
            )
        ),
        GRID("✓"),
    ),
    "cross in two strokes": (CELL(ICON("M6 18 18 6M6 6l12 12")), GRID("✗")),
    "tick in a circle": (CELL(ICON("M9 12.75 11.25 15 15 9.75M21 12a9 9 0 1 1-18 0 9 9 0 0 1 18 0Z")), GRID("✓")),
    "plus is no sign": (CELL(ICON("M19 13h-6v6h-2v-6H5v-2h6V5h2v6h6z")), GRID("")),
    "chevron is no sign": (CELL(ICON("m6 9 6 6 6-6")), GRID("")),
    "icon font": (CELL('<i class="fa fa-times"></i>'), GRID("✗")),
    "titled line of code": (
        '<table class="highlighttable"><tr><th colspan="2"><span class="filename">a.py</span><tr><td class="linenos">'
        '<div class="linenodiv"><pre>1</pre></div><td class="code"><div><pre><code>go()</code></pre></div></table>',
        "a.py\n\n```\ngo()\n```",
    ),
    "audio": ('<audio><source src="/a.ogg">No audio</audio>', "[Audio](https://site.test/a.ogg)"),
    "player": ('<iframe title="Film" src="//v.test/embed/1"></iframe>', "[Film](https://v.test/embed/1)"),
    "tracker": ('<p>a</p><iframe src="https://ads.test/slot"></iframe>', "a"),
    "masked link": ('<a href="/cdn-cgi/l/email-protection#016041632f62">Write</a>', "[Write](mailto:a@b.c)"),
    "fold under a clickable": ('<div onclick="go()">Fees</div><div hidden>Two pounds.</div>', "Fees\n\nTwo pounds."),
    "stale text under a heading": ("<h2>Fees</h2><p hidden>One pound.</p><p>Two.</p>", "## Fees\n\nTwo."),
    "soft hyphen before a dot": ("<p>1&shy;. Mai&#8203;fest</p>", "1\\. Maifest"),
}


@pytest.mark.parametrize("name", MEANINGS)
def test_meaning(name):
    html, expected = MEANINGS[name]
    assert markdown(html) == expected


@pytest.mark.parametrize("extractor", ["auto", "reader", "full"])
@pytest.mark.parametrize("field", ['type="password"', 'type=" HIDDEN"', 'name="user_password"', 'style="display:none"'])
def test_secret_fields_are_never_read(extractor, field):
    html = f'<form>{PROSE}<p>Key <input {field} value="s3cret"></p></form>'
    assert "s3cret" not in str(read(html, extractor=extractor, formats=["markdown", "text", "html"]).formats)


def test_a_rule_that_hides_most_of_a_page_is_undone_by_its_scripts():
    assert "north quay" in markdown(f'<style>.wait{{display:none}}</style><p>Hi</p><div class="wait">{PROSE}</div>')


WORDS = st.sampled_from(
    ["a", "語", " ", ".", "(", "：", "*", "_", "~", "1.", "!", "<br>", "<code>c</code>", "<a href=/l>l</a>"]
)
PIECES = st.tuples(st.sampled_from(["b", "i", "del", "span"]), st.lists(WORDS, min_size=1, max_size=3).map("".join))


@settings(derandomize=True, max_examples=400, deadline=None)
@given(st.lists(PIECES, max_size=4))
def test_emphasis_leaves_no_stray_marks_and_struck_words_stay_struck(pieces):
    page = read("<p>x " + "".join(f"<{tag}>{text}</{tag}>" for tag, text in pieces), formats=["markdown", "html"])
    shown, meant = read_back(page.formats["markdown"]), read_back(page.formats["html"])
    assert "".join(shown.text.split()) == "".join(meant.text.split())
    assert "".join(each.text for each in shown.select("s")).count("a") == "".join(
        each.text for each in meant.select("del")
    ).count("a")
