"""What only a browser would show of a page, and where it would go."""

import pytest

from models.requests.pages import ReadOptions
from tests.workers.extract.pages import PROSE, URL, read
from workers.document import Document
from workers.extract import extract

INTRO = f"<h1>Tides</h1><p>{'The harbour office measures the water twice a day. ' * 8}</p>"
SCRIPT = '<script src="/app.js"></script>'


@pytest.mark.parametrize(
    "html",
    [
        f"{INTRO}<table><thead><tr><th>Place<th>Height<tbody></table>{SCRIPT}",
        f"{PROSE}<table><tr><th>Place<tr><td colspan=2>Loading...</table>{SCRIPT}",
        f"{INTRO}<div id=prices>Wird geladen …</div>{SCRIPT}",
        f"{INTRO}<ul id=boats></ul><script>$.getJSON('/boats', all => $('#boats').html(all))</script>",
        f'{INTRO}<iframe src="table.html" width="100%" height="600"></iframe>',
        "<p>This page has moved to our new site, where you will be taken now. Please update your bookmarks, as this "
        "address will soon stop working.</p><script>setTimeout(() => window.location.href = '/new', 500)</script>",
    ],
)
def test_a_page_with_a_gap_is_incomplete(html):
    assert read(html).is_incomplete
    assert not read(html, rendered=True).is_incomplete


@pytest.mark.parametrize(
    "html",
    [
        f"{INTRO}{SCRIPT}",
        f"{INTRO}<table><tr><th>Place<tr><td>North pier</table>{SCRIPT}",
        f"{INTRO}<table><thead><tr><th>Place<tbody></table>",
        f"{INTRO}<div id=comments>Loading…</div><aside><p>Loading…</aside><p hidden>Loading…</p>{SCRIPT}",
        f"{INTRO}<div id=map></div><script>fetch('/hit')</script>",
        f"{PROSE}<div>Loading…</div><iframe src=demo.html></iframe>{SCRIPT}",
        f'{INTRO}<iframe src="https://tube.test/embed/1"></iframe><iframe src=/pixel width=1 height=1></iframe>',
        f"{INTRO}<script>if (old) location = '/basic'</script>",
    ],
)
def test_an_ordinary_page_needs_no_browser(html):
    page = read(html)
    assert not (page.is_incomplete or page.is_shell)


@pytest.mark.parametrize(
    ("header", "body", "target"),
    [
        ("0; url=/new", "<p>Moved", "https://site.test/new"),
        ("1;URL='/a?b&c'", "", "https://site.test/a?b&c"),
        ("0; url=/new", PROSE, None),
        ("60", "<p>Live scores", None),
    ],
)
def test_a_refresh_header(header, body, target):
    document = Document(URL, body.encode(), content_type="text/html", headers={"refresh": header})
    assert extract(document, ReadOptions()).redirect == target


def test_links_of_embeds_click_handlers_and_jump_menus():
    page = read(
        f"""{PROSE}<embed src=/a.pdf><object data=/b.pdf></object>
        <div onclick="window.location.href = '/c'">C</div><button onclick='window.open("/d", "_blank")'>D</button>
        <p onclick="location = '/item?id=' + this.id"><p onclick="if (confirm('Sure?')) location = '/drop'">
        <select><option value="/e">E<option value="large">Large</select>
        <select onchange="location = this.value"><option value="">Choose<option value="f">F</select>
        <select onchange="location = '?year=' + this.value"><option value="2020">2020</select>"""
    )
    paths = [link.removeprefix("https://site.test") for link in page.links]
    assert paths == ["/a.pdf", "/b.pdf", "/c", "/d", "/e", "/docs/f"]
