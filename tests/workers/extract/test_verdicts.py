import pytest

from models.errors import PageError
from tests.workers.extract.pages import PROSE, URL, markdown, read
from workers.document import Document
from workers.extract import is_challenge

SCRIPT = '<script src="/app.js"></script>'
CHROME = '<nav><a href="/">Home</a><a href="/shop">Shop</a></nav>{}<footer><p>All rights reserved.</p></footer>'


@pytest.mark.parametrize(
    "html",
    [
        f'<div id="root"></div>{SCRIPT}',
        f"<app-root>Loading...</app-root>{SCRIPT}",
        f'<noscript>You need to enable JavaScript to run this app.</noscript><div id="x"></div>{SCRIPT}',
        f"<p>Please enable JavaScript to view this site.</p>{SCRIPT}",
        CHROME.format('<div class="spinner"></div>') + SCRIPT,
        CHROME.format('<main><div class="skeleton" aria-busy="true">Fetching the story</div></main>') + SCRIPT,
        f'<h1>Products</h1><ul id="list"></ul>{SCRIPT}',
        f'<div id="app"><img src="logo.png"><p>Loading…</p></div>{SCRIPT}',
        "<h1>Quotes</h1><script>document.write('<p>one</p>')</script>",
        '<frameset><frame src="a.html"><frame src="b.html"></frameset>',
        CHROME.format('<iframe src="article.html"></iframe>'),
    ],
)
def test_shells(html):
    assert read(html).is_shell


@pytest.mark.parametrize(
    "html",
    [
        f"<h1>Page 3</h1>{SCRIPT}",
        f"<p>Closed today.</p>{SCRIPT}",
        f'<h1>Contact</h1><p>Call the harbour office.</p><div id="map"></div>{SCRIPT}',
        f'<div id="root"><h1>Hello</h1><p>Rendered on the server.</p></div>{SCRIPT}',
        f'<ul><li><a href="a">A</a><li><a href="b">B</a></ul>{SCRIPT}',
        f'<img src="comic.png" alt="Today">{SCRIPT}',
        f"<h1>Help</h1><p>To enable JavaScript, open the settings.</p>{SCRIPT}",
        f"<h1>Loading</h1><p>Lorries load at the east gate.</p>{SCRIPT}",
        f'<p>Watch the launch.</p><iframe src="video"></iframe>{SCRIPT}',
        f'<div id="app"></div>{PROSE}{SCRIPT}',
        f'<section id="cookie-basics"><p>Cookies hold state.</p></section>{SCRIPT}',
    ],
)
def test_short_real_pages_are_no_shells(html):
    assert not read(html).is_shell


def test_a_rendered_page_is_a_shell_only_with_no_content_at_all():
    assert read(f'<div id="root"></div>{SCRIPT}', rendered=True).is_shell
    assert not read(f'<h1>Products</h1><ul id="list"></ul>{SCRIPT}', rendered=True).is_shell


@pytest.mark.parametrize(
    ("content", "body", "expected"),
    [
        ("0; url=../new", f"<p>Redirecting…</p>{SCRIPT}", "https://site.test/new"),
        ("0;URL='/new'", "", "https://site.test/new"),
        ("300; url=/new", "<p>Scores</p>", None),
        ("1", "<p>Scores</p>", None),
        ("0; url=/new", PROSE, None),
        ("0; url=javascript:x()", "<p>Scores</p>", None),
    ],
)
def test_meta_refresh(content, body, expected):
    page = read(f'<meta http-equiv="Refresh" content="{content}">{body}')
    assert (page.redirect, page.is_shell) == (expected, False)


@pytest.mark.parametrize(
    "html",
    [
        "<title>Just a moment...</title><noscript>Enable JavaScript</noscript><script>window._cf_chl_opt={}</script>",
        "<title>Just a moment...</title><h1>site.test</h1><p>Checking your browser before accessing site.test.</p>",
        "<title>Attention Required! | Cloudflare</title><h1>Sorry, you have been blocked</h1>",
        '<p>Please enable JS and disable any ad blocker</p><script src="https://ct.captcha-delivery.com/c.js"></script>',
        '<iframe src="/_Incapsula_Resource?x=1"></iframe>',
        "<title>Access Denied</title><h1>Access Denied</h1>Reference #18.2d351ab8.1557333295",
        '<p>Please verify you are a human.</p><form><div class="g-recaptcha"></div></form>',
    ],
)
def test_challenges(html):
    assert is_challenge(Document(URL, html.encode(), status_code=403, content_type="text/html"))
    with pytest.raises(PageError) as caught:
        read(html)
    assert caught.value.code == "challenge"


def test_a_header_can_declare_a_challenge():
    assert is_challenge(Document(URL, b"", status_code=403, headers={"cf-mitigated": "challenge"}))
    assert not is_challenge(Document(URL, b"<h1>503 Service Unavailable</h1>", status_code=503))


@pytest.mark.parametrize(
    "html",
    [
        "<title>404 Not Found</title><center><h1>404 Not Found</h1></center><hr><center>nginx</center>",
        "<title>Shop</title>"
        + CHROME.format("<h1>Page not found</h1><p>Sorry, that page is gone. Try the search.</p>"),
        "<title>404 | Shop</title><h1>404</h1><p>The page you are looking for has moved or never existed.</p>",
        "<h1>500 Internal Server Error</h1>",
    ],
)
def test_error_pages(html):
    with pytest.raises(PageError) as caught:
        read(html)
    assert caught.value.code == "error_page"


@pytest.mark.parametrize(
    "html",
    [
        f"<title>Just a moment...</title><p>It asks you to verify you are human.</p>{PROSE}{SCRIPT}",
        "<title>CAPTCHA</title><article><h1>CAPTCHA</h1><p>A test to prove you are human.</p></article>",
        f"<title>Bot checks</title><p>Look for <code>_cf_chl_opt</code> and 'Checking your browser'.</p>{SCRIPT}",
        '<h1>Write</h1><form><input type="email"><p>Verify you are human</p><div class="g-recaptcha"></div></form>',
        f"<title>404 Not Found</title><h1>404 Not Found</h1><p>Sorry pages explained.</p>{PROSE}",
        "<h1>404 Not Found</h1><p>This status means that the server has no resource at the given address.</p>",
        "<title>404</title><h1>404</h1><p>A bus route.</p>",
        "<title>Page 404</title><h1>Page 404</h1>",
    ],
)
def test_pages_about_challenges_and_errors_are_content(html):
    assert not is_challenge(Document(URL, html, content_type="text/html"))
    assert markdown(html)


@pytest.mark.parametrize("extractor", ["auto", "reader", "full"])
@pytest.mark.parametrize("tag", ["<div>", "<blockquote>", "<ul><li>", "<table><tr><td>"])
def test_deep_nesting_is_read_and_absurd_nesting_is_refused(tag, extractor):
    assert "north quay" in markdown(tag * 600 + PROSE, extractor=extractor)
    with pytest.raises(PageError) as caught:
        read(tag * 12_000 + PROSE, extractor=extractor)
    assert caught.value.code == "too_deep"
