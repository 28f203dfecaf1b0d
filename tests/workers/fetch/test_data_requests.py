"""A rendered page fails if the request for its content did, and not for any other request."""

import asyncio

import pytest

from models.errors import PageError
from tests.workers.fetch.servers import after, hang

pytestmark = pytest.mark.asyncio(loop_scope="module")

GET = """<script>const get = (url) => fetch(url).then(r => r.ok ? r.text() : Promise.reject());
    const fill = (url, id, notice) => get(url).then(text => self[id].innerHTML = text,
        () => notice && (self[id].innerHTML = notice))</script>"""
MENU = f"<nav>{'Menu entry ' * 60}</nav>"
INTRO = f"<h1>Tides</h1><p>{'Some words of introduction. ' * 12}</p>"
ARTICLE = f"<p>{'Running text. ' * 150}</p>"
XHR = "const x = new XMLHttpRequest(); x.open('GET', '/502'); x.onloadend = () => app.append('Oops'); x.send()"
# The page's body, its script, and the status that it fails with.
LACKING = {
    "blank": ("<div id=app></div>", "fill('/500', 'app')", 500),
    "notice": (f"{MENU}<div id=app></div>", "fill('/401', 'app', '<p>Etwas ist schiefgelaufen')", 401),
    "xhr": (f"{MENU}<main id=app><h1>Shop</h1></main>", XHR, 502),
    "empty table": (f"{INTRO}<table><tr><th>Place<tbody id=rows></table>", "fill('/429', 'rows')", 429),
    "still loading": (f"{INTRO}<p id=box>Загрузка…</p>", "fill('/403', 'box')", 403),
    "second request": ("<div id=app></div>", "get('/data').then(() => fill('/500', 'app', 'Try again'))", 500),
    "not json": ("<div id=app></div>", "fetch('/data').then(r => r.json()).catch(() => app.append('Error'))", None),
    "network": (f"{MENU}<div id=app></div>", "fill('/reset', 'app', 'You are offline')", None),
}
WHOLE = {
    "widget": (f"<main>{INTRO}</main><div id=box></div>", "fill('/500', 'box', 'No weather')"),
    "aside": (f"{INTRO}<aside id=box>Loading…</aside>", "fill('/500', 'box')"),
    "advert": (f"{INTRO}<div id=ad></div>", "fill('/reset', 'ad')"),
    "beacon": ("<p>A short page", "fetch('/500', {method: 'POST'})"),
    "long": (f"{ARTICLE}<div id=box class=spinner></div>", "fill('/500', 'box', 'Failed')"),
    "anonymous": ("<div id=app></div>", "get('/401').catch(() => fill('/data', 'app'))"),
    "beside content": ("<div id=app></div><p id=box>", "fill('/data', 'app'); fill('/500', 'box', 'No news')"),
    "failure between headers and body": (
        "<div id=app></div><p id=box>",
        "fetch('/data').then(r => fill('/500', 'box', 'No news').then(() => r.text())).then(t => app.innerHTML = t)",
    ),
    "no results": ("<div id=app></div>", "fill('/404', 'app', 'No such item')"),
}


async def test_only_the_request_for_the_content_fails_a_page(job, serve):
    async def reset(request):
        request.transport.abort()
        await hang(request)

    cases = LACKING | WHOLE
    site = await serve({f"/{status}": {"status": status, "text": "No"} for status in (401, 403, 429, 500, 502)})
    site.pages |= {"/data": after(0.02, "<p>" + "Content " * 9), "/reset": reset}
    site.pages |= {f"/p{n}": f"{GET}{case[0]}<script>{case[1]}</script>" for n, case in enumerate(cases.values())}
    session = job()

    async def outcome(number):
        try:
            await session.render(f"{site.url}/p{number}")
        except PageError as error:
            return error.code, error.status_code, error.retryable

    outcomes = dict(zip(cases, await asyncio.gather(*map(outcome, range(len(cases)))), strict=True))
    failures = {name: (f"http_{s}" if s else "connection_error", s, True) for name, (*_, s) in LACKING.items()}
    assert outcomes == failures | dict.fromkeys(WHOLE)


async def test_wait_for_is_not_blamed_for_a_failed_request(job, serve):
    site = await serve({"/": f"{GET}<div id=app></div><script>fill('/data', 'app')</script>", "/data": {"status": 502}})
    with pytest.raises(PageError, match="/data answered 502") as caught:
        await job(wait_for="article", page_timeout=3).render(site.url + "/")
    assert caught.value.retryable
