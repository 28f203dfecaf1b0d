"""Pages whose markup leaves no doubt: manuals and plain pages. They need no scoring."""

import re
from itertools import islice

from turbohtml import Comment, Document, Element

from workers.extract.content.navigation import is_short

_GENERATORS = re.compile(
    r"docbook|docutils|sphinx|mkdocs|docusaurus|texi2|makeinfo|doxygen|javadoc|rustdoc|mdbook|vitepress|vuepress"
    r"|starlight|asciidoc|antora|gtk-doc|latex2html|docfx|pandoc|bookdown|gitbook|exdoc|pdoc|groff",
    re.IGNORECASE,
)
_RELATIVE = re.compile(r"[\w.][^:]*$")
_PLAIN_BOXES = 10


def is_manual(tree: Document, body: Element) -> bool:
    """Whether a documentation generator signed the page, or it is made to be read from a folder of files."""
    sheets = []
    for node in tree.find("head") or ():
        if isinstance(node, Comment):
            if "generated" in node.data.lower() and _GENERATORS.search(node.data):
                return True
        elif isinstance(node, Element):
            if (node.attr("name") or "").lower() == "generator" and _GENERATORS.search(node.attr("content") or ""):
                return True
            rel, href = (node.attr("rel") or "").lower(), node.attr("href") or ""
            if rel == "index" and "genindex" in href:  # Sphinx signs only some pages.
                return True
            if rel == "stylesheet":
                sheets.append(href)
    if not any(map(_RELATIVE.match, sheets)):
        return False
    # Links from the site's root, and links with a query, need a server.
    links = [href for link in body.iter_elements("a") if (href := link.attr("href") or "") and "//" not in href]
    return sum(href[0] == "/" or "?" in href for href in links) < sum(href[0] != "#" for href in links) / 10


def is_plain(body: Element) -> bool:
    """Whether the page is tiny, or has no layout for boilerplate to hide in."""
    boxes = list(islice(body.iter_elements(("div", "section")), _PLAIN_BOXES))
    if len(boxes) < _PLAIN_BOXES and not any(box.attr("class") or box.attr("id") for box in boxes):
        return True
    return is_short(body)
