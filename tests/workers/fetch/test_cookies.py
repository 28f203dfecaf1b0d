"""One jar serves plain HTTP and the browser."""

import random
import re

import orjson
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.workers.fetch.servers import html, redirect
from workers.fetch.jar import Jar

in_loop = pytest.mark.asyncio(loop_scope="module")


def sent(jar, url):
    return "; ".join(f"{cookie.name}={cookie.value}" for cookie in jar.for_request(url))


@pytest.mark.parametrize(
    ("attributes", "reached", "missed"),
    [
        ("", "http://www.a.co.uk:81/docs", "https://www.a.co.uk/docs-old"),
        ("Path=/", "https://www.a.co.uk/?q=/", "https://sub.www.a.co.uk/"),
        ("path=/; DOMAIN=.A.co.uk", "https://b.a.co.uk/", "https://ba.co.uk/"),
        ("Path=/x/", "https://www.a.co.uk/x/y", "https://www.a.co.uk/x"),
        ("Secure", "https://www.a.co.uk/docs/", "http://www.a.co.uk/docs/"),
        ("Max-Age=60; Expires=Thu, 01 Jan 1970 00:00:00 GMT", "https://www.a.co.uk/docs/", None),
        ("Max-Age=soon; Expires=never", "https://www.a.co.uk/docs/", None),
        ("Expires=Wed, 09-Jun-2021 10:18:14 GMT", None, "https://www.a.co.uk/docs/"),
        ("Max-Age=0", None, "https://www.a.co.uk/docs/"),
        ("Domain=co.uk", None, "https://www.a.co.uk/docs/"),
        ("Domain=b.co.uk", None, "https://b.co.uk/docs/"),
    ],
)
def test_a_cookie_goes_where_its_attributes_say(attributes, reached, missed):
    jar = Jar(set())
    jar.receive("https://www.a.co.uk/docs/page", [f'id="a b=="; {attributes}'])
    assert not reached or sent(jar, reached) == 'id="a b=="'
    assert not missed or sent(jar, missed) == ""


@given(st.text(st.characters(codec=None)), st.sampled_from(["", "a=", "a=1; Expires=", "a=1; Max-Age=", "a=1; Path=/"]))
def test_no_header_gives_a_cookie_that_cannot_be_sent(text, start):
    jar = Jar(set())
    jar.receive("https://a.org/", [start + text])
    assert not re.search("[\x00-\x1f\x7f]", sent(jar, "https://a.org/"))
    assert orjson.dumps([list(cookie) for cookie in jar.take_changes().values()])


def test_a_session_that_is_split_into_large_cookies_stays_whole():
    jar, parts = Jar(set()), [f"s{number}={'x' * 4_000}" for number in range(3)]
    jar.receive("https://a.org/", parts)
    assert sent(jar, "https://a.org/") == "; ".join(parts)


def test_a_full_jar_keeps_the_first_and_the_newest():
    jar = Jar(set())
    jar.receive("https://a.org/", ["session=1", *(f"n{number}={'x' * 200}" for number in range(1_000))])
    header = sent(jar, "https://a.org/")
    assert header.startswith("session=1; ") and "n999=" in header and len(header) < 8_000
    for number in range(25_000):
        jar.receive(f"https://{number}.org/", ["a=1"])
    assert sum(map(bool, jar.take_changes().values())) == 20_000


def test_workers_that_hear_of_cookies_in_different_orders_spare_the_same_ones():
    jars, stored, unheard, chance = [Jar(set()), Jar(set())], {}, [[], []], random.Random(1)
    for turn in range(200):
        me = chance.randrange(2)
        jars[me].receive("https://a.org/", [f"n{turn}-{number}=1" for number in range(chance.randrange(40))])
        changes = jars[me].take_changes()
        stored |= changes
        unheard[1 - me] += filter(None, changes.values())
        jars[me].merge(cookie for cookie in unheard[me] if stored[cookie.key])
        unheard[me] = []
        assert turn < 20 or sum(map(bool, stored.values())) >= 100


@pytest.mark.parametrize(
    ("scheme", "line", "is_kept"),
    [
        ("https", "__Host-a=1; Secure; Path=/", True),
        ("https", "__Host-a=1; Path=/", False),
        ("https", "__host-a=1; Secure", False),
        ("https", "__Host-a=1; Secure; Path=/; Domain=a.org", False),
        ("http", "__Host-a=1; Secure; Path=/", False),
        ("https", "__Secure-a=1; Secure; Domain=a.org", True),
        ("https", "__SECURE-a=1", False),
        ("http", "__Secure-a=1; Secure", False),
        ("https", "=__Host-a=1", False),
    ],
)
def test_a_prefix_is_enforced(scheme, line, is_kept):
    jar = Jar(set())
    jar.receive(f"{scheme}://www.a.org/", [line])
    assert len(jar) == is_kept


def test_the_cookies_of_a_login_reach_the_hosts_that_they_name_but_no_other_port():
    jar = Jar(set(), signs_in=True)
    jar.receive("https://login.a.org/", ["sid=1; Domain=a.org"])
    origins = ["https://app.a.org", "http://app.a.org", "http://login.a.org", "https://login.a.org:8443"]
    assert [origin for origin in origins if sent(jar, f"{origin}/")] == origins[:1]


@in_loop
@pytest.mark.parametrize("setter", ["get", "render"])
async def test_what_an_origin_with_credentials_sets_reaches_no_other_port_in_the_browser(job, serve, setter):
    page = "<p>Other<script>document.body.append(document.cookie)</script>"
    other = await serve({"/": html(page, headers={"Set-Cookie": "own=1"})})
    calls = f"""<p>Home<script>fetch('{other.url}/call', {{credentials: 'include'}}).catch(() => 0);
        new WebSocket('{other.url.replace("http", "ws")}/socket')</script><iframe src={other.url}></iframe>"""
    site = await serve({"/": html("Text " * 200 + calls, headers={"Set-Cookie": "token=secret"})})
    session = job(headers={site.url: {"X-Key": "1"}})
    await getattr(session, setter)(site.url + "/")
    pages = [await session.render(server.url + "/") for server in (site, other, other)]
    assert other.seen("/call") and other.seen("/")[-1].headers["Cookie"] == "own=1"
    assert not any("secret" in str(seen) for seen in (*(r.headers for r in other.requests), pages[-1].body))
    assert site.seen("/")[-1].cookies["token"] == "secret"


@in_loop
@pytest.mark.parametrize(("setter", "reader"), [("get", "render"), ("render", "get")])
async def test_cookies_pass_between_the_paths_and_so_does_their_end(job, serve, setter, reader):
    lines = ["__Host-refused=1", "sid=1; HttpOnly", "deep=1; Path=/deep"]
    site = await serve(
        {
            "/in": html("In", headers=[("Set-Cookie", line) for line in lines]),
            "/out": redirect("/in/done", **{"Set-Cookie": "sid=; Max-Age=0"}),
            "/in/done": "Out",
            "/deep/page": "Page",
        }
    )
    session = job()
    for change in ("/in", "/out", "/in"):
        await getattr(session, setter)(site.url + change)
        await getattr(session, reader)(site.url + "/deep/page")
    seen = [(request.cookies.get("sid"), request.cookies.get("deep")) for request in site.seen("/deep/page")]
    assert seen == [("1", "1"), (None, "1"), ("1", "1")]


@in_loop
async def test_what_a_script_sets_goes_out_over_plain_http_but_not_from_a_private_origin(job, serve):
    site, other = await serve({"/": "Hi<script>document.cookie = 'consent=yes'</script>"}), await serve()
    session = job(cookies={site.url: {"sid": "1"}})
    await session.render(site.url + "/")
    for server in (site, other):
        await session.get(server.url + "/next")
    assert [server.seen("/next")[0].headers.get("Cookie") for server in (site, other)] == ["sid=1; consent=yes", None]
