"""An HTML document, read from end to end."""

from itertools import chain

import turbohtml
from turbohtml import Element

from models.errors import PageError
from models.requests.pages import ReadOptions
from models.requests.records import RecordOptions
from workers.document import Document, Page
from workers.extract.content import choose
from workers.extract.content.unscored import is_manual
from workers.extract.html import clean, load
from workers.extract.html.anchors import Anchors, names_its_heading
from workers.extract.html.controls import control_addresses
from workers.extract.html.dom import KEPT, attr, body_of, holds, remove, words
from workers.extract.html.formats import render
from workers.extract.html.markdown import Writer
from workers.extract.html.metadata import Metadata
from workers.extract.html.output import finish
from workers.extract.html.verdicts import PageClassifier
from workers.extract.html.visible import first_text
from workers.extract.links import Resolver
from workers.extract.records import read_records
from workers.extract.signin import SHORT_TEXT

_NEIGHBOURS = "link[href]:is([rel~=next i], [rel~=prev i], [rel~=previous i])"
_EXCERPT_CHARS = 500
_NEXT_TO_NOTHING = 50  # Characters.
_ENOUGH_FOR_READER = 250


def read_html(document: Document, options: ReadOptions, *, content: bool, anchors: bool) -> Page:
    tree = load(document)
    base = next((element.attr("href") for element in tree.select("base[href]")), None)
    resolver, classifier = Resolver(document.url, base, tree.encoding), PageClassifier(tree)
    if classifier.is_challenge():
        raise PageError("challenge", "the site sent a bot check instead of the page", status_code=document.status_code)
    if heading := classifier.error():
        raise PageError("error_page", f"the site sent an error page: {heading!r}", status_code=document.status_code)

    metadata = Metadata(tree, document.url)
    page = Page(title=metadata.title)
    page.links, page.anchors = links_of(tree, resolver, anchors=anchors)
    page.robots = f"{metadata.first('robots')},{metadata.first('longline')}"
    if nofollow := tree.select("a[rel~=nofollow]"):
        page.nofollow = resolver.links(attr(link, "href") for link in nofollow)
    refresh = document.headers.get("refresh")
    if (refresh or "refresh" in metadata) and (target := classifier.refresh(resolver.base, refresh)):
        url = resolver.followable(target)
        page.redirect = url if url not in (document.url, resolver.base) else None
    page.is_shell = not page.redirect and classifier.is_shell(rendered=document.rendered)
    page.is_incomplete = not (page.redirect or page.is_shell or document.rendered) and classifier.is_incomplete()
    if not content:
        page.first_text = first_text(tree, SHORT_TEXT + 1)
        return page

    is_records_only = isinstance(options, RecordOptions) and options.is_records_only
    manual = not is_records_only and is_manual(tree, metadata)
    language = document.headers.get("content-language", "")
    page.metadata = metadata.fields(resolver, language, has_byline=not (manual or is_records_only))
    if isinstance(options, RecordOptions) and (options.fields or "data" in options.formats):
        page.formats = read_records(tree, document.url, metadata.title or "", resolver, options)
    has_more_than_text = page.links or document.screenshot or page.formats.get("data")
    if not (page.is_shell or page.is_incomplete or page.redirect or has_more_than_text) and classifier.is_blank():
        raise PageError("no_text", "the page is empty", status_code=document.status_code)
    if is_records_only:
        page.first_text = first_text(tree, SHORT_TEXT + 1)
        return page
    root, write = _content(document, tree, metadata, options, manual=manual)
    targets = Anchors(root) if options.links and "markdown" in options.formats else None
    finish(root, resolver, options)
    if targets and (by_heading := targets.by_heading()):
        page.metadata["anchors"] = by_heading
    if options.extractor == "reader":
        page.metadata |= _excerpt_and_length(root, page.metadata.get("description"))
    page.formats |= render(root, options, options.formats, write)
    if not {"markdown", "text"}.intersection(options.formats):
        page.first_text = words(root)[: SHORT_TEXT + 1]
    if options.keep_selectors and not len(root):
        page.metadata["warning"] = "`keep_selectors` matched nothing on this page"
    return page


def links_of(tree: turbohtml.Document, resolver: Resolver, *, anchors: bool) -> tuple[list[str], dict[str, str]]:
    found = tree.select(_NEIGHBOURS) + tree.select("a[href]") + tree.select("area[href]")
    frames = [frame for tag in ("frame", "iframe") for frame in tree.select(tag) if frame.attr("src")]
    hrefs = [attr(link, "href") for link in found] + [attr(frame, "src") for frame in frames]
    found += frames
    if any(names_its_heading(link) for link, href in zip(found, hrefs, strict=True) if "?id=" in href):
        hrefs = [href.partition("?id=")[0] if "#/" in href else href for href in hrefs]
    links = resolver.links(chain(hrefs, control_addresses(tree)))
    if not anchors:
        return links, {}
    return links, resolver.anchors(zip(hrefs, map(_label, found), strict=True))


def _label(link: Element) -> str:
    text = link.text.strip()
    if len(text) <= 1:  # An icon, if anything.
        text = attr(link, "aria-label") or attr(link, "title") or text
    return text or attr(link.select_one("img") or link, "alt")


def _content(
    document: Document, tree: turbohtml.Document, metadata: Metadata, options: ReadOptions, *, manual: bool
) -> tuple[Element, Writer | None]:
    """The element that holds the content, and the reader's own Markdown writer if the reader chose it."""
    _apply_selectors(tree, options)
    if options.keep_selectors or options.extractor == "full":
        return clean(tree), None
    if options.extractor == "reader":
        return _reader_view(clean(tree))
    chosen = _contained(choose(tree, metadata, manual=manual, comments=options.comments))
    if holds(chosen, _NEXT_TO_NOTHING):
        return chosen, None
    tree = load(document)  # The first one has been pruned.
    _apply_selectors(tree, options)
    return _second_choice(chosen, clean(tree))


def _second_choice(chosen: Element, body: Element) -> tuple[Element, Writer | None]:
    """`auto` found next to nothing. The reader view takes its place, if that finds an article."""
    has_text = bool(chosen.text.strip())
    if len(words(body)) < _ENOUGH_FOR_READER:
        return chosen if has_text else body, None
    article, write = _reader_view(body)
    return (chosen, None) if has_text and _unlinked_length(article) < _ENOUGH_FOR_READER else (article, write)


def _reader_view(body: Element) -> tuple[Element, Writer]:
    from workers.extract.html import reader  # lxml and BeautifulSoup are slow to load

    return reader.choose(body), reader.write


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


def _apply_selectors(tree: turbohtml.Document, options: ReadOptions) -> None:
    """Remove what the selectors leave out. They match the page as the site wrote it."""
    kept = [element for selector in options.keep_selectors for element in tree.select(selector)]
    dropped = [element for selector in options.drop_selectors for element in tree.select(selector)]
    body = body_of(tree)
    if options.keep_selectors and body not in kept and tree.root not in kept:
        _keep(body, kept)
    if body in dropped or tree.root in dropped:
        body.clear()
    else:
        remove(dropped)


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
