"""Titles, dates and authors, as pages declare and show them."""

import pytest

from tests.workers.extract.pages import PROSE, read

OG = '<meta property="og:{}" content="{}">'.format


@pytest.mark.parametrize(
    ("html", "title"),
    [
        ("<title>Tides - Harbour News</title><h1>Tides</h1>", "Tides"),
        (
            "<title>Harbour » Blog » Tides of March</title><h1><a href=/>Harbour</a></h1><h2>Tides of March</h2>",
            "Tides of March",
        ),
        ("<title>Setup - The Harbour Book</title><h1>The Harbour Book</h1><h1>Setup</h1>", "Setup"),
        ("<title>Tides of March | Local</title>", "Tides of March"),
        ("<title>Tides - a guide</title>", "Tides - a guide"),
        ("<title>Tides – Site</title>", "Tides"),
        ("<title>Spring tides: all times</title><h1>When the spring tides come</h1>", "When the spring tides come"),
        (OG("title", "Tides") + "<h1><span>Weather</span> <span>Tides</span></h1>", "Tides"),
        ('<title>Using C# - Docs</title><h1>Using C#<a href="#using">¶</a></h1>', "Using C#"),
        ("<h2>Gezei&shy;ten</h2>", "Gezeiten"),
        ("<title>Tides</title><h1>Cookies</h1>", "Tides"),
    ],
)
def test_title(html, title):
    assert read(html + PROSE).title == title


@pytest.mark.parametrize(
    ("language", "shown", "date"),
    [
        ("en", '<time datetime="2024-03-02T10:00Z">Saturday</time>', "2024-03-02T10:00Z"),
        ("en", "<time>March 2nd, 2024</time>", "2024-03-02"),
        ("en", "<p>Posted 2 Sept. 2024 in News</p>", "2024-09-02"),
        ("en", "<p>03/22/2024</p>", "2024-03-22"),
        ("en", "<p>03/02/2024</p>", "03/02/2024"),
        ("fr", "<p>02/03/2024</p>", "2024-03-02"),
        ("de", "<span>2.3.2024, 10:15 Uhr</span>", "2024-03-02"),
        ("en", "<span>2. März 2024</span>", "2024-03-02"),
        ("es", "<span>2 de marzo de 2024</span>", "2024-03-02"),
        ("ru", "<span>2 марта 2024 г.</span>", "2024-03-02"),
        ("pl", "<span>2 marca 2024</span>", "2024-03-02"),
        ("ja", "<span>2024年3月2日</span>", "2024-03-02"),
        ("../x", "<p>Updated 9 May 2024</p><p>Published 2 March 2024</p>", "2024-03-02"),
    ],
)
def test_a_date_beside_the_headline(language, shown, date):
    assert read(f'<html lang="{language}"><h1>Tides</h1>{shown}{PROSE}').metadata["published"] == date


@pytest.mark.parametrize(
    "shown",
    [
        "<p>March 2024</p>",
        "<p>31 February 2024</p>",
        "<p>Version 1.12.20</p>",
        "<p>Updated 9 May 2024</p>",
        "<p>The quay opened on 2 March 1984.</p>",
        "<p>Join us on 2 March 2024 for the opening of the new quay</p>",
        '<aside><time datetime="2024-03-02">Another story</time></aside>',
        '<div class="comments"><time datetime="2024-03-02">A reply</time></div>',
        "<footer>© 2024</footer>",
        '<meta name="date" content="0001-01-01T00:00:00">',
    ],
)
def test_no_date_is_invented(shown):
    assert "published" not in read(f"<h1>Tides</h1>{shown}{PROSE}").metadata


def test_a_date_in_the_address():
    assert read(PROSE, url="https://site.test/2024/03/02/tides").metadata["published"] == "2024-03-02"
    assert "published" not in read(PROSE, url="https://site.test/2024/03/tides").metadata


@pytest.mark.parametrize(
    ("shown", "author"),
    [
        ("<p>By Ada Quay | 2 March 2024</p>", "Ada Quay"),
        ('<p>Geschrieben von <a href="/u">Ada von Kai</a></p>', "Ada von Kai"),
        ('<div class="author"><span class="author-name">Ada Quay</span> 5 min</div>', "Ada Quay"),
        ('<meta name="author" content="admin"><a rel="author" href="/u">Ada Quay</a>', "Ada Quay"),
        ('<meta name="author" content="Bo Reed"><p>By Ada Quay</p>', "Bo Reed"),
        ("<p>Photo by Ada Quay</p>", None),
        ("<p>By the way</p>", None),
        ('<div class="comments"><b class="comment-author">Ada Quay</b></div>', None),
    ],
)
def test_author(shown, author):
    assert read(f"<h1>Tides</h1>{shown}{PROSE}").metadata.get("author") == author
