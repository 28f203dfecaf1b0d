"""The sites that research is asked about: four manuals, a real MediaWiki and a real WordPress.

Their text comes from Debian's postgresql-doc-15, python3.11-doc, sqlite3-doc, debian-handbook and gnucash-docs.
Links to other sites are pointed at `localhost`, where they give 404: following one costs a page but goes nowhere.
"""

import contextlib
import re
import shutil
import sys
import tempfile
from datetime import date, timedelta
from html import escape
from pathlib import Path
from random import Random
from typing import NamedTuple
from urllib.parse import quote

import turbohtml

from bench import sites
from tests.support.software import MediaWiki, WordPress

FOLDERS = {
    "postgresql": "postgresql-doc-15/html",
    "python": "python3.11/html",
    "sqlite": "sqlite3",
    "german": "debian-handbook/html/de-DE",
    "wiki": "debian-handbook/html/en-US",
    "blog": "gnucash-docs/gnucash-guide-en",
}
_NOT_TEXT = ".docnav, .navheader, .navfooter, .toc, #banner, #title, img"


class Site(NamedTuple):
    front_page: str
    urls: dict[str, str]  # By the name of the file that a page was made from.


class Article(NamedTuple):
    title: str
    chapter: str
    blocks: list[turbohtml.Element]


@contextlib.contextmanager
def serving(names, docs):
    """Each site, by name. `docs` is the folder that holds the packages' folders."""
    with contextlib.ExitStack() as running:
        empty = running.enter_context(tempfile.TemporaryDirectory())
        elsewhere = running.enter_context(sites.serving(sites.folder, empty)).replace("127.0.0.1", "localhost")
        served = {}
        for name in names:
            if not (docs / FOLDERS[name] / "index.html").is_file():
                sys.exit(f"{docs / FOLDERS[name]} is missing. See bench/research_sites.py for its package.")
            serve = {"wiki": _wiki, "blog": _blog}.get(name, _manual)
            served[name] = running.enter_context(serve(docs / FOLDERS[name], elsewhere))
        yield served


@contextlib.contextmanager
def _manual(source, elsewhere):
    with tempfile.TemporaryDirectory() as folder:
        names = [str(file.relative_to(source)) for file in source.rglob("*.html")]
        for name in names:
            html = (source / name).read_bytes()
            html = re.sub(rb"""(?i)(=\s*["']?)\s*(?:https?:)?//""", rb"\1%b/" % elsewhere.encode(), html)
            copy = Path(folder, name)
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(re.sub(rb"\A<\?xml.*?\?>", b"", html))  # With it, Crawl4AI finds no links.
        for index in source.glob("searchindex.js"):  # Sphinx's search box reads it.
            shutil.copy(index, folder)
        with sites.serving(sites.folder, folder) as url:
            yield Site(f"{url}/index.html", {name: f"{url}/{name}" for name in names})


@contextlib.contextmanager
def _wiki(source, elsewhere):
    """An article for each section of a book. The main page links only to the categories, one for each chapter."""
    articles = _articles(source)
    titles = {name: article.title for name, article in articles.items()}
    chapters = sorted({article.chapter for article in articles.values()})
    pages = {"Main Page": "Notes on our machines.\n" + "".join(f"* [[:Category:{c}|{c}]]\n" for c in chapters)}
    pages |= {f"Category:{chapter}": "Articles on this subject." for chapter in chapters}
    for article in articles.values():
        pages[article.title] = f"{_text(article, titles, '[[{}|{}]]')}\n[[Category:{article.chapter}]]"
    dump = "".join(
        f"<page><title>{escape(title)}</title><revision><timestamp>2024-04-01T12:00:00Z</timestamp><contributor>"
        f"<username>Keeper</username></contributor><text>{escape(text)}</text></revision></page>"
        for title, text in pages.items()
    )
    with MediaWiki() as wiki:
        with (wiki.folder / "LocalSettings.php").open("a") as settings:
            settings.write("$wgParserCacheType = CACHE_NONE;")  # Or links to pages imported later would stay red.
        wiki._maintain("importDump", input=f'<mediawiki version="0.11">{dump}</mediawiki>')
        _redirect_outside_links(wiki, elsewhere)
        paths = {name: quote(title.replace(" ", "_"), safe="/:,()!") for name, title in titles.items()}
        yield Site(f"{wiki.url}/wiki/Main_Page", {name: f"{wiki.url}/wiki/{path}" for name, path in paths.items()})


@contextlib.contextmanager
def _blog(source, elsewhere):
    """A post a week for each section of a book, in random order, ten to a page, with its chapter as its category."""
    articles = list(_articles(source).items())
    Random(0).shuffle(articles)
    with WordPress() as blog:
        for post in list(blog.posts):
            blog.delete(post)
        blog.call("update_option", "posts_per_page", 10)
        posts = {}
        for week, (name, article) in enumerate(articles):
            filed = {"post_category": [blog.call("wp_create_category", article.chapter)]}
            posts[name] = blog.add(article.title, post_date=f"{date(2022, 1, 3) + timedelta(weeks=week)}", **filed)
        urls = {name: blog.posts[post] for name, post in posts.items()}
        for name, article in articles:
            blog.edit(posts[name], _text(article, urls, '<a href="{}">{}</a>'))
        _redirect_outside_links(blog, elsewhere)
        yield Site(f"{blog.url}/", urls)


def _articles(source):
    """The pages of a DocBook manual that have text of their own. A title that repeats gets its chapter's."""
    articles = {}
    for file in sorted(source.glob("*.html")):
        tree = turbohtml.parse(file.read_bytes(), detect_encoding=True)
        title, up = _plain_title(tree.select_one("title").text), tree.select_one("link[rel=up]")
        chapter = (
            _plain_title(up.attr("title")) if up and up.attr("title").startswith(("Chapter", "Appendix")) else title
        )
        tree.select_one("body").remove(_NOT_TEXT)
        blocks = tree.select("h2, h3, h4, pre, :is(p, .para):not(:has(p, .para, pre))")
        if up and not file.name.startswith("fdl") and sum(len(block.text) for block in blocks) > 200:
            articles[file.name] = Article(title, chapter, blocks)
    titles = [article.title for article in articles.values()]
    return {
        name: article._replace(title=f"{article.chapter} - {article.title}")
        if titles.count(article.title) > 1
        else article
        for name, article in articles.items()
    }


def _plain_title(text):
    title = re.sub(r"^(Chapter |Appendix )?[\dA-Z]{1,2}(\.\d+)*\. |[\[\]<>|#{}]", "", " ".join(text.split()))
    return title[0].upper() + title[1:].replace("_", " ")


def _text(article, targets, link_form):
    """The article as the simple HTML that both programs accept, with its links to the other articles."""
    parts = []
    for block in article.blocks:
        tag = "p" if block.tag == "div" else block.tag
        text = escape(block.text if tag == "pre" else " ".join(block.text.split()), quote=False)
        if tag.startswith("h") and (text := re.sub(r"^[\dA-Z](\.?\d+)*\. ", "", text)) in article.title:
            continue
        for link in block.select("a[href]") if tag == "p" else ():
            if target := targets.get(link.attr("href").partition("#")[0]):
                label = escape(" ".join(link.text.split()), quote=False)
                text = text.replace(label, link_form.format(target, label), 1)
        parts.append(f"<{tag}>{text}</{tag}>")
    return "\n".join(parts)


def _redirect_outside_links(server, elsewhere):
    rewrite = rf"preg_replace('~(href=.)(https?:)?//(?!127\.0\.0\.1:{server.port})~', '$1{elsewhere}/', $html)"
    router = server.folder / "router.php"
    router.write_text(router.read_text().replace("<?php", f"<?php ob_start(fn($html) => {rewrite});", 1))
    server.restart()  # PHP has the old router in its cache.
