import pytest

from tests.workers.extract.pages import read


def anchors(body, **options):
    return read(body, **options).metadata.get("anchors")


@pytest.mark.parametrize(
    "second",
    [
        '<h2 id="x">Two</h2>',
        '<h2><a name="x"></a>Two</h2>',
        '<a name="x"></a>\n<hr><h2>Two</h2>',
        '<section id="x"><span></span><div><h2>Two</h2></div><p>Text</p></section>',
        '<h2>Two</h2><dl><dt id="x">Term</dt></dl><h2>Three</h2>',
        '<h2>Two</h2><div id="x"><p>Text</p><h2>Three</h2></div>',
        '<h2>Two</h2><table><tr><th>A<th>B<tr><td><h3 id="x">No heading</h3><td>b</table>',
        '<h2>Two</h2><h2 id="x"> </h2>',
    ],
)
def test_an_id_leads_to_its_heading_or_the_one_above(second):
    assert anchors(f"<h1>One</h1><p>Text</p>{second}") == {"two": ["x"]}


@pytest.mark.parametrize(
    ("heading", "anchor"),
    [
        ("1.2. What's <code>os.path_join()</code>?", "12-whats-ospath_join"),
        ("C++ &amp; Rust — a<br>b", "c--rust--a-b"),
        ("Über हिन्दी 語", "über-हिन्दी-語"),
    ],
)
def test_anchors_are_those_of_github(heading, anchor):
    assert anchors(f'<h1 id="x">{heading}</h1>') == {anchor: ["x"]}


def test_repeated_headings_are_numbered():
    body = '<h2>A</h2><h2 id="a">A</h2><h2 id="x">A 1</h2><h2 id="y">A</h2>'
    assert anchors(body) == {"a-1": ["a"], "a-1-1": ["x"], "a-2": ["y"]}


def test_nothing_is_kept_that_no_link_needs():
    assert anchors('<h1 id="one">One</h1>') is None
    assert anchors('<h1 id="x">One</h1>', links=False) is None
