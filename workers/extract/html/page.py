"""An HTML document, read from end to end."""

import turbohtml
from turbohtml import Element

from models.errors import PageError
from models.requests.pages import ReadOptions
from workers.document import Document, Page
from workers.extract.content import choose
from workers.extract.html import clean, load
from workers.extract.html.anchors import Anchors, names_its_heading
from workers.extract.html.dom import KEPT, attr, body_of, holds, remove, words
from workers.extract.html.formats import render
from workers.extract.html.markdown import Writer
from workers.extract.html.metadata import Declared
from workers.extract.html.output import finish
from workers.extract.html.verdicts import Glance
from workers.extract.links import Resolver

_NEIGHBOURS = frozenset({"next", "prev", "previous"})
_EXCERPT_CHARS = 500
_NEXT_TO_NOTHING = 50  # Characters.
_WORTH_A_SECOND_LOOK = 250


def read_html(document: Document, options: ReadOptions, *, content: bool, anchors: bool) -> Page:
    tree = load(document)
    base = next((element.attr("href") for element in tree.select("base") if "href" in element.attrs), None)
    resolver, declared, glance = Resolver(document.url, base), Declared(tree), Glance(tree)
    if glance.is_challenge():
        raise PageError("challenge", "the site sent a bot check instead of the page", status_code=document.status_code)
    if heading := glance.error():
        raise PageError("error_page", f"the site sent an error page: {heading!r}", status_code=document.status_code)

    page = Page(title=declared.title())
    page.links, page.anchors = links_of(tree, resolver, anchors=anchors)
    if "refresh" in declared and (target := glance.refresh(resolver.base)):
        url = resolver.followable(target)
        page.redirect = url if url not in (document.url, resolver.base) else None
    page.is_shell = not page.redirect and glance.is_shell(rendered=document.rendered)
    if not content:
        return page

    page.metadata = declared.metadata(resolver, document.headers.get("content-language", ""))
    if not (page.is_shell or page.redirect or page.links or document.screenshot) and glance.is_blank():
        raise PageError("no_text", "the page is empty", status_code=document.status_code)
    root, write = _content(document, tree, options)
    targets = Anchors(root) if options.links and "markdown" in options.formats else None
    finish(root, resolver, options)
    if targets and (by_heading := targets.by_heading()):
        page.metadata["anchors"] = by_heading
    if options.extractor == "reader":
        page.metadata |= _excerpt_and_length(root, page.metadata.get("description"))
    page.formats = dict(render(root, options, options.formats, write))
    if options.keep_selectors and not len(root):
        page.metadata["warning"] = "`keep_selectors` matched nothing on this page"
    return page


def links_of(tree: turbohtml.Document, resolver: Resolver, *, anchors: bool) -> tuple[list[str], dict[str, str]]:
    if tree.select("area") or tree.select("frame") or tree.select("iframe"):
        found = list(tree.iter_elements(("a", "area", "link", "frame", "iframe")))
        hrefs = [link.attr("href") if link.tag == "a" else _address(link) for link in found]
    else:  # The same, from the tree's index of tags.
        head, body = tree.select("link"), tree.select("a")
        found, hrefs = head + body, [*map(_address, head), *(link.attr("href") for link in body)]
    if any(names_its_heading(link) for link, href in zip(found, hrefs, strict=True) if href and "?id=" in href):
        hrefs = [href.partition("?id=")[0] if href and "#/" in href else href for href in hrefs]
    links = resolver.links(href for href in hrefs if href is not None)
    if not anchors:
        return links, {}
    pairs = zip(hrefs, found, strict=True)
    return links, resolver.anchors((href, _label(link)) for href, link in pairs if href is not None)


def _address(element: Element) -> str | None:
    if element.tag == "link":
        return element.attr("href") if _NEIGHBOURS.intersection(attr(element, "rel").lower().split()) else None
    return element.attr("href" if element.tag == "area" else "src") or None


def _label(link: Element) -> str:
    text = link.text.strip() or attr(link, "aria-label") or attr(link, "title")
    return text or attr(link.select_one("img") or link, "alt")


def _content(document: Document, tree: turbohtml.Document, options: ReadOptions) -> tuple[Element, Writer | None]:
    body = _selected(tree, options)
    if options.keep_selectors or options.extractor == "full":
        return body, None
    if options.extractor == "auto":
        had_more = holds(body, _WORTH_A_SECOND_LOOK)
        root = _contained(choose(tree, body))
        if holds(root, _NEXT_TO_NOTHING):
            return root, None
        text = root.text.strip()
        if text and not had_more:
            return root, None
        body = _selected(load(document), options)  # The choice has pruned the first tree.
        if len(words(body)) < _WORTH_A_SECOND_LOOK:
            return root if text else body, None

    from workers.extract.html import reader  # lxml and BeautifulSoup are slow to load

    article = reader.choose(body)
    if options.extractor == "auto" and text and _unlinked_length(article) < _WORTH_A_SECOND_LOOK:
        return root, None
    return article, reader.write


def _excerpt_and_length(article: Element, description: str | None) -> dict[str, str | int]:
    """As reader views give them: the page's description or else its first paragraph, and the characters of its text."""
    text = words(article)
    excerpt = description or next(filter(None, map(words, article.select("p"))), text)
    if len(excerpt) > _EXCERPT_CHARS:
        excerpt = excerpt[: _EXCERPT_CHARS - 1] + "…"
    return {"excerpt": excerpt, "length": len(text)}


def _unlinked_length(root: Element) -> int:
    return len(words(root)) - sum(len(words(link)) for link in root.select("a"))


def _contained(root: Element) -> Element:
    """Output works on what is inside the root, so a table or a list that is the root gets a parent."""
    if root.tag in ("tr", "tbody"):
        root = root.closest("table") or root
    elif root.tag in ("td", "th", "li"):
        root.tag = "div"
    return root.wrap(Element("div")) if root.tag in ("table", "a") and root.parent else root


def _selected(tree: turbohtml.Document, options: ReadOptions) -> Element:
    """The cleaned body, less what the selectors leave out. They match the page as the site wrote it."""
    kept = [element for selector in options.keep_selectors for element in tree.select(selector)]
    dropped = [element for selector in options.drop_selectors for element in tree.select(selector)]
    body = body_of(tree)
    if options.keep_selectors and body not in kept and tree.root not in kept:
        _keep(body, kept)
    if body in dropped or tree.root in dropped:
        body.clear()
    else:
        remove(dropped)
    return clean(tree)


def _keep(body: Element, kept: list[Element]) -> None:
    for element in kept:
        element.attrs[KEPT] = "match"
    body.prune(f"[{KEPT}]")
    for element in kept:
        for ancestor in element.ancestors:
            if not isinstance(ancestor, Element) or KEPT in ancestor.attrs:
                break
            ancestor.attrs[KEPT] = "path"
    for element in body.select(f"[{KEPT}=match]:not([{KEPT}=match] *, pre *)"):
        if element.matches("a, span, code, b, strong, i, em, time, label, img, small"):
            element.wrap(Element("p"))  # Matches that stood apart must not run together.
