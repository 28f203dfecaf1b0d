"""Pages that are not scored, since nearly all of them is content: manuals, plain pages and huge ones."""

import re
from itertools import islice

from turbohtml import Comment, Document, Element

from workers.extract.html.dom import attr, holds, strings
from workers.extract.html.metadata import Metadata

_GENERATORS = re.compile(
    r"docbook|docutils|sphinx|mkdocs|docusaurus|texi2|makeinfo|doxygen|javadoc|rustdoc|mdbook|vitepress|vuepress"
    r"|starlight|asciidoc|antora|gtk-doc|latex2html|docfx|pandoc|bookdown|gitbook|exdoc|pdoc|groff",
    re.IGNORECASE,
)
_RELATIVE = re.compile(r"[\w.][^:]*$")
# What blogs, news sites and shops have, and a folder of documentation has not.
_PUBLISHING = "base, article, time, aside, textarea, link[type$='+xml'], script[type='application/ld+json']"
_PUBLISHING_NAMES = re.compile(
    r"(?<![a-z])(?:comments|related|share|social|post|entry|article|news|teaser|newsletter|byline|product|cart|widget)"
    r"(?![a-z])"
)
_AROUND_ARTICLES = "[class*=comment], [id*=comment], [itemprop=comment], [rel=tag], article ~ *"
_PLAIN_BOXES = 10
_RELATED_LINKS = 8  # An article's list of this many links may be "More on this". A longer one is an index.
_SHORT = 400  # Characters.
# Scoring takes over a kilobyte for each node, and a page of this many is a listing or a book.
_SCORED_NODES = 100_000


def is_manual(tree: Document, metadata: Metadata) -> bool:
    """Whether a documentation generator signed the page, or it is made to be read from a folder of files."""
    head = tree.find("head")
    if head is None:
        return False
    generators = [attr(meta, "content") for meta in head.select("meta[name=generator i]")]
    if any(map(_GENERATORS.search, generators)) or head.select_one("link[rel=index][href*=genindex]"):  # Sphinx
        return True
    comments = (node.data for node in head if type(node) is Comment)
    if any("generated" in comment.lower() and _GENERATORS.search(comment) for comment in comments):
        return True
    return not (generators or "og:title" in metadata) and _is_in_a_folder(tree, head)


def _is_in_a_folder(tree: Document, head: Element) -> bool:
    """Relative addresses alone prove nothing: blogs, shops and saved pages have them too."""
    if not any(_RELATIVE.match(attr(sheet, "href")) for sheet in head.select("link[rel=stylesheet i]")):
        return False
    if tree.select_one(_PUBLISHING):
        return False
    if _PUBLISHING_NAMES.search(" ".join({*strings(tree, "//div/@class"), *strings(tree, "//div/@id")}).lower()):
        return False
    links = [href for link in tree.select("a") if (href := link.attr("href")) and href[0] != "#" and "//" not in href]
    # Links from the site's root, and links with a query, need a server.
    return sum(href[0] == "/" or "?" in href for href in links) < len(links) / 10


def is_plain(body: Element) -> bool:
    """Whether the page is tiny, or has no layout for boilerplate to hide in."""
    boxes = list(islice(body.iter_elements(("div", "section", "aside")), _PLAIN_BOXES))
    is_named = any(box.tag == "aside" or box.attr("class") or box.attr("id") for box in boxes)
    has_layout = len(boxes) >= _PLAIN_BOXES or is_named or body.select_one(_AROUND_ARTICLES)
    if has_layout or 0 < len(body.select("article li > a")) <= _RELATED_LINKS:
        return is_short(body)
    return True


def is_short(element: Element) -> bool:
    """Whether the element holds a few lines at most."""
    return not holds(element, _SHORT)


def is_huge(body: Element) -> bool:
    return bool(body.xpath(f"count(descendant::node()) > {_SCORED_NODES}"))
