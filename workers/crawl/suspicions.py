"""What a link's address suggests about the page behind it, before that is read.

A suspicion alone never costs a page. It sends the link to the back of the queue, where `models.store.crawl.junk` reads
samples of its shape and judges them by their content.
"""

import re
from urllib.parse import unquote

from common.urls.shapes import parameters, path_of, shape_of, split
from models.store.crawl.frontier import Suspicion

# Parameters that choose a page or an item, and so make a page of their own.
_COUNTER = re.compile(
    r"id|p|pg|pn|page|paged|page_?(?:no|num|number|id)|start|offset|seite|pagina|(?:post|item|article|product|topic)_?id",
    re.I,
)
_TOOL = re.compile(
    r"(?:^|&)(?:(?:action|do|op|mode|cmd|task)=(?:edit|history|raw|diff|revisions?|login|register|reply|quote)(?:&|$)"
    r"|(?:oldid|rev|diff|reply_?to\w*|return_?(?:to|url)|redirect_?(?:to|url)|next|add[-_]to[-_]\w+)=)",
    re.I,
)
_PRINT = re.compile(r"(?<![a-z])(?:print(?:able|view|er-?friendly)?|amp|drucken|imprimer)(?![a-z])(?![-_][a-z])", re.I)
_YEAR, _MONTH, _DAY = r"[12]\d{3}", r"(?:0?[1-9]|1[0-2]|w\d\d?)", r"(?:0?[1-9]|[12]\d|3[01])"
_DATE = rf"{_YEAR}[-/.]{_MONTH}(?:[-/.]{_DAY})?|{_DAY}[-/.]{_MONTH}[-/.]{_YEAR}|(?:19|20)\d\d[01]\d(?:[0-3]\d)?"
_ENDS_IN_DATE = re.compile(rf"(?<![\w.-])(?:{_DATE})(?:/page/\d+)?(?:/|\.html?)?$", re.I)
_CALENDAR_PATH = re.compile(r"/(?:[ck]alend[ae]r\w*|cal|agenda|day|week|month|year)/(?:[\w-]+/)?-?\d[\w/-]*$", re.I)
_CALENDAR_PARAMETER = re.compile(r"(?:\w*[_\[-])?(?:date|day|week|month|year|ym|monat|jahr|mois|annee)\]?", re.I)
_ARCHIVE = re.compile(r"/(?:tags?|tagged|authors?|archives?|labels?)/[^/]+(?:/page/\d+)?/?$|[?&](?:tag|author)=", re.I)
_DIGIT = re.compile(r"\d")


def suspicion_of(url: str) -> Suspicion | None:
    _, segments, query = split(url)
    path, pairs = "/" + "/".join(segments), parameters(url) if query else []
    if len(segments) > 1 and _repeats(segments):
        return "repeats"
    if query and _TOOL.search(query):
        return "tool"
    if _ENDS_IN_DATE.search(path) or _CALENDAR_PATH.search(path) or any(_is_date(*pair) for pair in pairs):
        return "date"
    if _PRINT.search(path) or (query and _PRINT.search(query)):
        return "print"
    if _ARCHIVE.search(f"{path}?{query}" if query else path):
        return "archive"
    return None if all(_COUNTER.fullmatch(name) for name, _ in pairs) else "query"


def turns_page(page: str, link: str) -> bool:
    """Whether a link differs from its page in nothing but a page number or an id."""
    changed = set(parameters(link)) ^ set(parameters(page))
    return path_of(link) == path_of(page) and all(_COUNTER.fullmatch(name) for name, _ in changed)


def may_be_site_tool(page: str, link: str) -> bool:
    """Whether a link has a namespace, as `Special:Log` does, or passes the name of its page to a script."""
    name = path_of(page).rpartition("/")[2]
    has_namespace = ":" in shape_of(link).split("/", 3)[3]
    return has_namespace or any(name and unquote(value) == unquote(name) for _, value in parameters(link))


def other_order(page: str, link: str) -> str | None:
    """`/shop/large`, for a link from `/shop/red` to `/shop/red/large`. If that exists, the segments may be filters."""
    if not 0 < link.count("/") - page.rstrip("/").count("/") <= 3:
        return None
    (origin, own, _), (_, segments, query) = split(page), split(link)
    added = [segment for segment in segments if segment not in own]
    if query or not 0 < len(added) == len(segments) - len(own) < len(own) or added[-2:-1] == ["page"]:
        return None
    return "/".join([origin, *own[: -len(added)], *added]) + ("/" if link.endswith("/") else "")


def _repeats(segments: list[str]) -> bool:
    """Whether a folder comes twice, as it does where a relative link leads ever deeper."""
    names = [segment for segment in segments if not segment.isdigit()]
    return len(set(names)) < len(names)


def _is_date(name: str, value: str) -> bool:
    if not _DIGIT.search(value) or _COUNTER.fullmatch(name):
        return False
    is_year = name in ("y", "yr") and len(value) == 4
    return is_year or bool(_CALENDAR_PARAMETER.fullmatch(unquote(name)) or _ENDS_IN_DATE.fullmatch(unquote(value)))
