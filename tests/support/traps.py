"""Generated sites with copies and traps. Each function gives a page handler and the real pages' paths."""

import calendar
import secrets
from collections.abc import Callable
from typing import NamedTuple
from urllib.parse import urlencode

from aiohttp import web

from tests.support.software.base import prose

NOINDEX = '<meta name="robots" content="noindex">'
FOOTER = "Published by the harbour office. All rights reserved."  # Crawl4AI takes a barer page for a bot check.
FILTERS = {"colour": ["red", "green", "blue", "black"], "size": ["s", "m", "l"], "brand": list("12345")}


class Generated(NamedTuple):
    page: Callable  # From a request to its HTML, a response, or None for a 404.
    real: list[str]

    async def handle(self, request):
        return self.page(request) or web.Response(status=404, text="Not found")


def a(href, label=None, more=""):
    return f'<a href="{href}"{more}>{label or href}</a>'


def items(links):
    return f"<ul>{''.join(f'<li>{link}</li>' for link in links)}</ul>"


def page(title, body, head="", nav=()):
    navigation = " ".join([a("/", "Home"), *nav])
    content = f"<nav>{navigation}</nav><main><h1>{title}</h1>{body}</main><footer>{FOOTER}</footer>"
    return f"<!doctype html><html><head><title>{title}</title>{head}</head><body>{content}</body></html>"


def article(n, more="", **options):
    return page(f"Article {n}", f"<p>{prose(n)}</p>{more}", **options)


def canonical(href):
    return f'<link rel="canonical" href="{href}">'


def _number(request):
    """The last number in the path, or None."""
    return next((int(part) for part in reversed(request.path.split("/")) if part.isdigit()), None)


def _articles(size, other=lambda request: None, *, front=(), extra=lambda n: {}):
    """A front page and `size` articles. `other` answers the remaining URLs, and `extra` gives an article's options."""
    paths = [f"/articles/{n}" for n in range(size)]

    def respond(request):
        if request.path_qs == "/":
            return page("Front", items([*(a(path, f"Article {n}") for n, path in enumerate(paths)), *front]))
        if request.path_qs in paths:
            return article(_number(request), **extra(_number(request)))
        return other(request)

    return Generated(respond, ["/", *paths])


def _products(chosen, size):
    return [n for n in range(size) if all(FILTERS[name][n % len(FILTERS[name])] == chosen[name] for name in chosen)]


def _card(n):
    return f"{a(f'/product/{n}', f'Product {n}')} ${n + 5}.00, in stock"


def facets(size=400, per_page=20):
    """A shop whose listing has pages, three filters and two orders, in any combination."""

    def respond(request):
        query = dict(request.query)
        if request.path == "/":
            return page("Front", f"<p>{prose('front')}</p>{a('/shop', 'Shop')}")
        if request.path.startswith("/product/"):
            return page(f"Product {_number(request)}", f"<p>{prose(_number(request))}</p>")
        if request.path != "/shop":
            return None
        number, chosen = int(query.pop("page", 1)), {name: query[name] for name in FILTERS if name in query}
        found = _products(chosen, size)[:: -1 if query.get("sort") == "newest" else 1]
        choices = FILTERS | {"sort": ["oldest", "newest"]}
        controls = [
            a(f"/shop?{urlencode(query | {name: value})}", value) for name in choices for value in choices[name]
        ]
        body = f"<p>{len(found)} results. {' '.join(chosen.values())}</p><p>{' '.join(controls)}</p>"
        body += items(map(_card, found[(number - 1) * per_page : number * per_page])) if found else "<p>No match.</p>"
        if number * per_page < len(found):
            body += a(f"/shop?{urlencode(query | {'page': number + 1})}", "Next")
        return page("Shop", body)

    pages = [f"/shop?page={n}" for n in range(2, size // per_page + 1)]
    return Generated(respond, ["/", "/shop", *pages, *(f"/product/{n}" for n in range(size))])


def path_facets(size=40):
    """The same filters as path segments, in any order: `/shop/colour-red/size-m`."""

    def respond(request):
        if request.path == "/":
            return page("Front", a("/shop", "Shop"))
        if request.path.startswith("/product/"):
            return page(f"Product {_number(request)}", f"<p>{prose(_number(request))}</p>")
        if not request.path.startswith("/shop"):
            return None
        chosen = dict(part.split("-") for part in request.path.split("/")[2:])
        others = (name for name in FILTERS if name not in chosen)
        controls = [a(f"{request.path}/{name}-{value}", value) for name in others for value in FILTERS[name]]
        return page(
            f"Shop {' '.join(chosen.values())}", " ".join(controls) + items(map(_card, _products(chosen, size)))
        )

    return Generated(respond, ["/", "/shop", *(f"/product/{n}" for n in range(size))])


def session_ids(form="?sid={}", size=12, plain_links=0):
    """Each reply writes a new session id into its links. Its navigation has `plain_links` without."""

    def respond(request):
        mark, path = form.format(secrets.token_hex(5) + "0"), request.path.partition(";")[0]
        links = items(a(f"{target}{mark}", f"Go to {target}") for target in real)
        return article(path, links, nav=[a(f"/?page={n}") for n in range(plain_links)]) if path in real else None

    real = ["/", *(f"/articles/{n}" for n in range(size))]
    return Generated(respond, real)


def endless_calendar(form="/calendar/{}/{:02}"):
    """Months without end in both directions, each with its days. Two have an event, one over a year ahead."""
    events = {(2030, 7): "/events/regatta", (2031, 9): "/events/launch"}

    def other(request):
        if request.path in events.values():
            return article(request.path)
        numbers = [
            int(part) for part in request.path_qs.replace("=", "/").replace("&", "/").split("/") if part.isdigit()
        ]
        if len(numbers) == 3:
            return page("{}-{}-{}".format(*numbers), f"<p>Nothing today.</p>{a(form.format(*numbers[:2]), 'Month')}")
        if len(numbers) != 2:
            return None
        year, month = numbers
        day = "&day={}" if "?" in form else "/{}"
        weeks = calendar.monthcalendar(year, month)
        cells = (
            "".join(f"<td>{a((form + day).format(year, month, n), str(n)) if n else ''}" for n in w) for w in weeks
        )
        steps = [divmod(year * 12 + month - 1 + step, 12) for step in (-1, 1)]
        body = " ".join(a(form.format(y, m + 1), calendar.month_name[m + 1]) for y, m in steps)
        body += f"<table>{''.join(f'<tr>{row}' for row in cells)}</table>"
        body += a(events[year, month], "An event") if (year, month) in events else "<p>No events this month.</p>"
        return page(f"{calendar.month_name[month]} {year}", body)

    site = _articles(5, other, front=[a(form.format(2030, 5), "Calendar")])
    return site._replace(real=[*site.real, *events.values()])


def repeating_segments():
    """Every path under `/docs/` gives one page, which shows that path and has relative links."""

    def other(request):
        body = f"<p>You are at {request.path}</p><p>{prose('docs')}</p>{a('more/', 'More')} {a('help/', 'Help')}"
        return page("Docs", body) if request.path.startswith("/docs/") else None

    site = _articles(5, other, front=[a("/docs/", "Docs")])
    return site._replace(real=[*site.real, "/docs/"])


def print_views(form="/articles/{}?print=1", size=30):
    def other(request):
        is_view = request.path_qs in map(form.format, range(size))
        return is_view and page(
            f"Print: Article {_number(request)}", f"<p>{prose(_number(request))}</p><p>Printed.</p>"
        )

    return _articles(size, other, extra=lambda n: {"more": a(form.format(n), "Print this page")})


def copies(size=30):
    """Each article is also at a second plain address, and the front page at `/index.html`. Nothing says so."""
    site = _articles(size, extra=lambda n: {"nav": [a(f"/archive-of/all/{n}"), a("/index.html")]})

    def respond(request):
        path = request.path.replace("/archive-of/all", "/articles").removesuffix("index.html")
        return site.page(request.clone(rel_url=path))

    return site._replace(page=respond)


def tools(size=30):
    """Each article has a form that a meta tag marks, and an endless history that a header marks."""

    def other(request):
        n = _number(request)
        if request.path.startswith("/edit/"):
            return page(f"Editing {n}", f"<p>Change article {n} here.</p><textarea>{prose(n)}</textarea>", NOINDEX)
        if request.path.startswith("/log/"):
            text = page(f"Log {request.path}", items([a(f"/log/{request.path.split('/')[2]}/{n + 1}", "Older")]))
            return web.Response(text=text, content_type="text/html", headers={"X-Robots-Tag": "noindex"})

    return _articles(size, other, extra=lambda n: {"nav": [a(f"/edit/{n}"), a(f"/log/{n}/1")]})


def endless_pages(form="/list?page={}", beyond=lambda number: "<p>Nothing here.</p>"):
    """A listing of two pages that goes on offering a next one. `beyond` gives what those show."""

    def other(request):
        number = int(request.query.get("page") or _number(request) or 1)
        body = items(a(f"/articles/{n}") for n in range(number * 3 - 3, number * 3)) if number < 3 else beyond(number)
        return request.path.startswith("/list") and page("List", body + a(form.format(number + 1), "Next"))

    site = _articles(6, other, front=[a("/list")])
    return site._replace(real=[*site.real, "/list", form.format(2)])


def endless_empty_pages():
    def other(request):
        number = int(request.query.get("page", 1))
        pager = " ".join(a(f"/list?page={n}", str(n)) for n in (number + 1, number + 2))
        return request.path == "/list" and page(f"Page {number}", f"<p>No entries.</p>{pager}")

    return _articles(3, other, front=[a("/list")])


def _last_page_again(number):
    pager = " ".join(a(f"/list/page/{n}", str(n)) for n in range(number - 1, number + 3) if n != number)
    return f"{items(a(f'/articles/{n}') for n in range(3, 6))}<p>Page {number}: {pager}</p>"


def many_tags(size=30):
    """Each article has a tag of its own, and one article is found only through its tag."""

    def other(request):
        if request.path == "/articles/lonely":
            return article("lonely")
        if request.path.startswith("/tag/"):
            n = int(request.path.removeprefix("/tag/t"))
            listed = [n, "lonely"] if n == size - 1 else [n]
            entries = (f"<h2>{a(f'/articles/{m}', f'Article {m}')}</h2><p>{prose(m)[:150]}…</p>" for m in listed)
            return page(f"Tag t{n}", "".join(entries))

    site = _articles(size, other, extra=lambda n: {"nav": [a(f"/tag/t{n}")]})
    return site._replace(real=[*site.real, "/articles/lonely"])


TRAPS = {
    "filters in the query": facets,
    "filters in the path": path_facets,
    "session id in the query": session_ids,
    "session id in the path": lambda: session_ids(";jsessionid={}"),
    "session id by another name": lambda: session_ids("?visit={}"),
    "session id on some links": lambda: session_ids(plain_links=20),
    "calendar in the path": endless_calendar,
    "calendar in the query": lambda: endless_calendar("/when?y={}&m={}"),
    "repeating segments": repeating_segments,
    "print views in the query": print_views,
    "print views in the path": lambda: print_views("/print/{}"),
    "plain copies": copies,
    "noindex tools": tools,
    "endless pages": endless_pages,
    "endless pages that show their number": lambda: endless_pages(beyond="<p>Page {} has no entries.</p>".format),
    "endless pages that repeat the last": lambda: endless_pages("/list/page/{}", _last_page_again),
    "endless pages that never had items": endless_empty_pages,
    "many tags": many_tags,
}


# Sites that look like junk in some way, and must stay whole.


def _with_head(head, size=25):
    site = _articles(size)

    def respond(request):
        found = site.page(request)
        return found and found.replace("</head>", f"{head(request.path)}</head>").replace("<a ", '<a rel="nofollow" ')

    return site._replace(page=respond)


def short_pages(form, *, chained=False, size=60, text="Part {} weighs 5 g.", title="Parts"):
    """Pages that differ in a word, linked from the front page or each from the one before."""
    paths = [
        form.format(n=n, word=chr(97 + n % 26) * (2 + n // 26), day=f"{n // 28 + 1:02}/{n % 28 + 1:02}")
        for n in range(size)
    ]

    def respond(request):
        if request.path_qs == "/":
            return page("Front", items(map(a, paths[:1] if chained else paths)))
        if request.path_qs in paths:
            n = paths.index(request.path_qs)
            name = paths[n].replace("=", "/").rpartition("/")[2] if "{word}" in form else n
            return page(title.format(name), f"<p>{text.format(name)}</p>{a(paths[min(n + 1, size - 1)], 'Next')}")

    return Generated(respond, ["/", *paths])


def _new_articles():
    """Articles that are noindex for now, among their like and in a new folder, and one behind a noindex listing."""
    new = {"/articles/new": article("new", head=NOINDEX), "/news/first": page("First", "<p>We open soon.</p>", NOINDEX)}
    new |= {"/essays/hidden": article("hidden")}
    listing = {"/browse/all": page("All", items([a("/essays/hidden")]), NOINDEX)}
    front = [a("/articles/new"), a("/news/first"), a("/browse/all")]
    site = _articles(10, lambda request: (new | listing).get(request.path), front=front)
    return site._replace(real=[*site.real, *new])


def _staging_wiki():
    """It is noindex throughout, and has namespaces. Only its menu links to one page, and only its text to another."""
    pages = {
        "/": page("Front", a("/wiki/Help:Short"), NOINDEX, nav=[a("/wiki/Project:About")]),
        "/wiki/Help:Short": page("Short", "<p>Ask us.</p>", NOINDEX),
        "/wiki/Project:About": article("about", head=NOINDEX),
    }
    return Generated(lambda request: pages.get(request.path), list(pages))


def _rare_value():
    """One parameter gives a copy on most pages, and a page of its own with one of its values."""

    def other(request):
        if request.query.get("tab"):
            return article("reviews") if request.query["tab"] == "reviews" else article(_number(request))

    site = _articles(30, other, extra=lambda n: {"nav": [a(f"/articles/{n}?tab={'reviews' if n == 17 else 'main'}")]})
    return site._replace(real=[*site.real, "/articles/17?tab=reviews"])


def _same_words_other_files():
    paths = {
        f"/gallery/{n}": page("Photo", f'<p>From our archive. <img alt="A boat" src="/{n}.png"></p>') for n in range(9)
    }
    site = _articles(2, lambda request: paths.get(request.path), front=list(map(a, paths)))
    return site._replace(real=[*site.real, *paths])


def _scanned_book(caption):
    """Each page is a picture, and all of these have one file name. The book's own page lists its subjects."""
    pages = {"/book": page("Atlas", items(a(f"/articles/{n}") for n in range(3)) + a("/book?page=1", "Read"))}
    for n in range(1, 8):
        scan = f'<p>{caption.format(n)}</p><img src="/scans/{n}/full/default.jpg" alt="">'
        pages[f"/book?page={n}"] = page("Atlas", scan + a(f"/book?page={min(n + 1, 7)}", "Next"))
    site = _articles(3, lambda request: pages.get(request.path_qs), front=[a("/book")])
    return site._replace(real=[*site.real, *pages])


def _numbered_items():
    """A list of three items to a page, which differ only in a number and in the middle of their addresses."""
    pages = {f"/order/{n}/view": article(100 + n) for n in range(3, 21)}
    for number in range(1, 7):
        rows = items(f"Order {n} {a(f'/order/{n}/view', 'View')}" for n in range(3 * number, 3 * number + 3))
        pages[f"/orders?page={number}"] = page("Orders", rows + a(f"/orders?page={min(number + 1, 6)}", "Next"))
    site = _articles(1, lambda request: pages.get(request.path_qs), front=[a("/orders?page=1")])
    return site._replace(real=[*site.real, *pages])


WHOLE = {
    "staging": lambda: _with_head(lambda _: '<meta name="robots" content="noindex,nofollow">'),
    "canonical is the home page": lambda: _with_head(lambda _: canonical("/")),
    "canonical is another version": lambda: _with_head(lambda path: canonical(f"/v2{path}")),
    "canonical lacks the query": lambda: _with_canonical_path(short_pages("/part?no={n}")),
    "new articles": _new_articles,
    "?id=": lambda: short_pages("/?id={n}"),
    "?page=": lambda: short_pages("/parts?page={n}", chained=True, size=25),
    "?page= on the front page": lambda: short_pages("/?page={n}", chained=True, size=8, text="Part {}"),
    "staging wiki": _staging_wiki,
    "?name=": lambda: short_pages("/?name={word}"),
    "two parameters": lambda: short_pages("/view.php?kind=part&no={n}", chained=True, size=25),
    "daily pages": lambda: short_pages("/log/2024/{day}", text="{}5 ships came in."),
    "a folder twice": lambda: short_pages("/parts/parts/{word}"),
    "a rare value": _rare_value,
    "same words, other files": _same_words_other_files,
    "scans with page numbers": lambda: _scanned_book("Page {} of 7"),
    "scans with one caption": lambda: _scanned_book("A scan from the atlas."),
    "numbered items": _numbered_items,
}


def _with_canonical_path(site):
    def respond(request):
        found = site.page(request)
        return found and found.replace("</head>", f"{canonical(request.path)}</head>")

    return site._replace(page=respond)
