"""One jar serves plain HTTP and the browser."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.fetch.servers import html, redirect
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
    assert sent(jar, "https://a.org/").isprintable()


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
