"""What stands around an article: teasers, prompts and readers' comments go, and its own parts stay."""

import pytest
import turbohtml

from tests.workers.extract.pages import URL, markdown
from tests.workers.extract.test_content import PROSE, links, paragraphs, site
from workers.extract.content.unscored import is_manual
from workers.extract.html.metadata import Metadata


def bare(content):
    return f"<title>Herons</title><nav>{links('CHROME-menu', 3)}</nav><main>{content}</main><footer>CHROME</footer>"


def article(language, count=2):
    return f"""<article><h1>Herons</h1><p class="byline">Ada Quay</p>
    <figure><img src="r.jpg" alt=""><figcaption>Reeds 77</figcaption></figure>{paragraphs(count, language)}</article>"""


def teasers(box, item, language):
    summary = PROSE[language].format("CHROME")
    cards = "".join(
        f'<{item}><h3><a href="/s/{at}">CHROME {at}</a></h3><p>{summary}</p></{item.split()[0]}>' for at in range(8)
    )
    return f"<{box}><h2>CHROME</h2>{cards}</{box.split()[0]}>"


FRAMES = pytest.mark.parametrize("frame", [site, bare])
LANGUAGES = pytest.mark.parametrize("language", PROSE)


@FRAMES
@LANGUAGES
@pytest.mark.parametrize(
    ("box", "item"),
    [
        ("aside", "div"),
        ('section class="more"', "article"),
        ('div class="x1"', 'div class="x2"'),
        ("div", 'div class="teaser"'),
    ],
)
def test_a_short_article_loses_a_long_rail_of_teasers(frame, language, box, item):
    text = markdown(frame(article(language) + teasers(box, item, language)), extractor="auto")
    assert [part for part in ("# Herons", "Ada Quay", "Reeds 77", "100", "101") if part not in text] == []
    assert "CHROME" not in text


@FRAMES
@pytest.mark.parametrize(
    "extra",
    [
        '<div class="share"><p>CHROME Share this story with your friends.</p><a href="/f">Facebook</a></div>',
        '<div class="rating"><p>CHROME Was this article helpful?</p><button>Yes</button><button>No</button></div>',
        '<p class="tags">CHROME Tags: <a href="/t/a" rel="tag">birds</a>, <a href="/t/b" rel="tag">ferries</a></p>',
        '<div class="newsletter"><p>CHROME Get our best stories every Friday.</p><form><input></form></div>',
        '<div id="respond"><h3>CHROME Leave a reply</h3><form><p>CHROME Your address stays private.</p></form></div>',
        f"<div class=more><h2>CHROME More on this</h2><ul>{links('CHROME-story-about-the-ferry', 4)}</ul></div>",
    ],
)
def test_prompts_after_an_article_go(frame, extra):
    text = markdown(frame(article("en", 4).replace("</article>", f"{extra}</article>")), extractor="auto")
    assert "103" in text
    assert "CHROME" not in text


@FRAMES
def test_an_article_without_its_tag_loses_its_teasers(frame):
    text = markdown(frame(article("en").replace("article>", "div>") + teasers("div", "div", "en")), extractor="auto")
    assert "101" in text
    assert "CHROME" not in text


@FRAMES
@pytest.mark.parametrize("label", ["<h3>CHROME More on this</h3>", "<p><b>CHROME Read also:</b></p>"])
@pytest.mark.parametrize("rest", [0, 2])
def test_a_list_of_other_stories_goes_with_its_label(frame, label, rest):
    more = f"{label}<ul>{links('CHROME-story-about-the-ferry', 3)}</ul>{paragraphs(rest, start=104)}"
    text = markdown(frame(article("en", 4).replace("</article>", f"{more}</article>")), extractor="auto")
    assert all(str(100 + at) in text for at in range(4 + rest))
    assert "CHROME" not in text


@pytest.mark.parametrize("count", [5, 60])
def test_an_article_that_is_a_list_of_links_keeps_them(count):
    index = f"<article><h1>Herons</h1>{paragraphs(1)}<h2>Reports</h2><ul>{links('report', count)}</ul></article>"
    text = markdown(bare(index), extractor="auto")
    assert all(f"report {at}" in text for at in range(count))


def test_a_heading_of_comments_that_quotes_the_title_is_not_the_headline():
    replies = f'<div id="comments"><h3>30 replies to <em>Herons</em></h3>{paragraphs(30, start=900)}</div>'
    text = markdown(bare(f"<div class=post><h2>Herons</h2>{paragraphs(3)}</div>{replies}"), extractor="auto")
    assert "102" in text
    assert "900" not in text


COMMENTS = {
    "wordpress": (
        '<div id="comments"><h2>Replies</h2><ol class="comment-list">{}</ol><div id="respond"><h3>CHROME</h3>'
        "<form><label>CHROME</label><textarea></textarea></form></div></div>",
        '<li class="comment"><article><footer class="comment-meta"><b class="comment-author">Reader{0}</b></footer>'
        '{1}<div class="reply"><a href="?r">CHROME</a></div></article></li>',
    ),
    "plain": ('<section class="comments"><h2>Replies</h2>{}</section>', "<div><b>Reader{0}</b>{1}</div>"),
    "german": ('<div id="kommentare">{}</div>', '<div class="kommentar"><h4>Reader{0}</h4>{1}</div>'),
    "microdata": ("<div>{}</div>", '<div itemprop="comment"><span itemprop="author">Reader{0}</span>{1}</div>'),
}


@FRAMES
@pytest.mark.parametrize("language", ["en", "ja"])
@pytest.mark.parametrize("software", COMMENTS)
@pytest.mark.parametrize("count", [2, 25])
def test_comments_come_only_when_asked_for(frame, language, software, count):
    section, comment = COMMENTS[software]
    written = "".join(comment.format(at, paragraphs(1, language, 900 + at)) for at in range(count))
    html = frame(article(language, 3) + section.format(written))
    text = markdown(html, extractor="auto")
    assert "102" in text
    assert "Reader" not in text
    assert "900" not in text
    text = markdown(html, extractor="auto", comments=True)
    assert all(f"Reader{at}" in text and str(900 + at) in text for at in range(count))
    assert "102" in text
    assert "CHROME" not in text


@FRAMES
def test_a_section_about_comments_is_content(frame):
    section = f'<section id="comments"><h2>Comments</h2>{paragraphs(2, start=900)}<pre># so</pre></section>'
    assert "901" in markdown(frame(f"<article><h1>Herons</h1>{paragraphs(3)}{section}</article>"), extractor="auto")


@pytest.mark.parametrize(
    "sign",
    [
        '<base href="/">',
        '<meta property="og:title" content="Herons">',
        '<meta name="generator" content="TYPO3 CMS">',
        '<link rel="alternate" type="application/rss+xml" href="feed.xml">',
        "<article>Text</article>",
        '<div class="blog-post">Text</div>',
        '<a href="?page=2">2</a>',
    ],
)
def test_relative_addresses_do_not_make_a_manual(sign):
    page = '<link rel="stylesheet" href="style.css">{}<h1>Herons</h1><a href="a.html">a</a>'
    plain, published = (turbohtml.parse(page.format(each)) for each in ("", sign))
    assert is_manual(plain, Metadata(plain, URL))
    assert not is_manual(published, Metadata(published, URL))
