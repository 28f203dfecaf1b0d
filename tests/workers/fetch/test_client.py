"""Replies that browsers read although they break the rules, and those that nobody may take for whole."""

import asyncio
import gzip
import random
import ssl
import subprocess
import zlib

import brotli
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from common.compression import compress as zstd
from common.proxies import proxy_for
from models.errors import PageError
from tests.workers.fetch.servers import Raw
from workers.fetch.client.compression import decompressors

in_loop = pytest.mark.asyncio(loop_scope="module")

PAGE = b"<h1>Hours</h1>" + random.Random(0).randbytes(300).hex().encode()
PACKERS = {"gzip": gzip.compress, "deflate": zlib.compress, "br": brotli.compress, "zstd": zstd}
GZIP = gzip.compress(PAGE)


def reply(body, *lines, length=True, status="200 OK", kind="text/html"):
    lines = [f"HTTP/1.1 {status}", *lines, f"Content-Type: {kind}", *[f"Content-Length: {len(body)}"] * length]
    return "\r\n".join(lines).encode("latin-1") + b"\r\n\r\n" + body


def chunked(body, *lines, end=b"0\r\n\r\n"):
    chunks = b"".join(b"%x ;x=y\r\n%b\r\n" % (len(part), part) for part in (body[:9], body[9:]))
    return reply(chunks + end, "Transfer-Encoding: chunked", *lines, length=False)


SLOPPY = {
    "length twice": reply(PAGE, f"Content-Length: {len(PAGE)}"),
    "length in a list": reply(PAGE, f"Content-Length: {len(PAGE)}, {len(PAGE)}", length=False),
    "length that is no number": reply(PAGE, "Content-Length: many", length=False),
    "length before compression": reply(GZIP, "Content-Encoding: gzip", f"Content-Length: {len(PAGE)}", length=False),
    "length beside chunks": chunked(PAGE, "Content-Length: 3"),
    "bad header lines": reply(PAGE, "Cache Control: no", "no colon", ": no name", "X\xe9: \x01", "A: b", " folded"),
    "bare line feeds": b"\nHTTP/1.0 200\nContent-Type : text/html\n\n" + PAGE,
    "early hints": b"HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n" + reply(PAGE),
    "bytes after gzip": reply(GZIP + b"\n<!-- 0.2 s -->", "Content-Encoding: gzip"),
    "two gzip streams": reply(gzip.compress(PAGE[:9]) + gzip.compress(PAGE[9:]), "Content-Encoding: gzip"),
    "x-gzip": reply(GZIP, "Content-Encoding: X-GZIP"),
    "compressed twice": reply(brotli.compress(GZIP), "Content-Encoding: gzip, br"),
    "bare deflate": reply(zlib.compress(PAGE)[2:-4], "Content-Encoding: deflate"),
    "no compression": reply(PAGE, "Content-Encoding: UTF-8"),
    "trailers": chunked(PAGE, end=b"0\r\nA: b\r\n\r\n"),
    "type twice": reply(PAGE, "Content-Type: text/plain", kind="text/html, text/html"),
    "type without a semicolon": reply(PAGE, kind='"TEXT/HTML" charset=utf-8'),
    **{name: chunked(pack(PAGE), f"Content-Encoding: {name}") for name, pack in PACKERS.items()},
}
CUT = {
    "length": reply(PAGE)[:-1],
    "no last chunk": chunked(PAGE, end=b""),
    "within a chunk": chunked(PAGE)[:-20],
    "nothing of a stream": reply(b"", "Content-Encoding: gzip", length=False),
    **{
        f"{name} {framing}": frame(pack(PAGE)[:-12], f"Content-Encoding: {name}")
        for name, pack in PACKERS.items()
        for framing, frame in enumerate((reply, chunked, lambda *parts: reply(*parts, length=False)))
    },
}


@pytest.fixture
def raw(closing):
    async def start(answer, **options):
        return closing(await Raw(answer, **options).start())

    return start


@in_loop
@pytest.mark.parametrize("name", SLOPPY)
async def test_a_sloppy_reply_is_read(job, raw, name):
    document = await job().get((await raw(SLOPPY[name])).url)
    assert (document.status_code, document.content_type, document.body) == (200, "text/html", PAGE)


@in_loop
@pytest.mark.parametrize("name", CUT)
async def test_a_body_that_is_cut_short_fails_and_may_be_retried(job, raw, name):
    with pytest.raises(PageError, match="cut short") as caught:
        await job().get((await raw(CUT[name])).url)
    assert caught.value.retryable


@in_loop
async def test_the_browser_takes_no_cut_body_for_whole_either(job, raw):
    session = job()
    for name in ("length", "no last chunk", "gzip 0", "gzip 1", "gzip 2"):
        with pytest.raises(PageError) as caught:
            await session.render((await raw(CUT[name])).url)
        assert (caught.value.code, caught.value.retryable) == ("connection_error", True)
    for end, requests in ((b"</html>", 1), (b"", 2)):
        site = await raw(reply(gzip.compress(PAGE + end), "Content-Encoding: gzip"))
        assert "Hours" in (await session.render(site.url)).body
        assert len(site.requests) == requests


@in_loop
async def test_what_is_not_http_fails_and_an_error_needs_no_body(job, raw):
    for answer in (b"SSH-2.0\r\n", reply(PAGE, "Content-Length: 1"), reply(PAGE, "A: " + "b" * 300_000)):
        with pytest.raises(PageError, match="not valid HTTP"):
            await job().get((await raw(answer)).url)
    refusal = await raw(reply(b"No entry", "Content-Encoding: gzip", status="403 Forbidden"))
    assert (await job().get(refusal.url)).status_code == 403


@in_loop
async def test_connections_are_reused_unless_they_are_spoilt(job, raw):
    spoilt = (reply(PAGE) + b"<!-- late -->\n", SLOPPY["length before compression"])
    for answer, connections in ((reply(PAGE), 1), (SLOPPY["gzip"], 1), *((answer, 2) for answer in spoilt)):
        site, session = await raw(answer, keep_alive=True), job()
        assert [(await session.get(site.url)).body for _ in range(2)] == [PAGE, PAGE]
        assert site.connections == connections


@in_loop
async def test_cookies_go_back_byte_for_byte(job, raw):
    cookies = ["town=Malm\xf6", "name=\xc3\xa9\xc2\xa0", 'a[b]={"c": 1}', "bare"]
    site, session = await raw(reply(PAGE, *(f"Set-Cookie: {cookie}" for cookie in cookies))), job()
    for _ in range(2):
        await session.get(site.url)
    assert f"Cookie: {'; '.join(cookies)}\r\n".encode("latin-1") in site.requests[1]
    assert b"Accept-Language: en" in site.requests[1]


@settings(derandomize=True)
@given(st.sampled_from(list(PACKERS)), st.binary(max_size=99), st.integers(1, 30))
def test_a_stream_is_whole_only_at_its_end_however_it_is_split(name, body, step):
    (layer,), packed, unpacked = decompressors(name), PACKERS[name](body), b""
    for start in range(0, len(packed), step):
        assert not layer.is_whole
        unpacked += layer.feed(packed[start : start + step])
    assert (unpacked, layer.is_whole) == (body, True)


def issue(folder, name, issuer, *extensions, subject=None):
    command = f"openssl req -x509 -newkey rsa:2048 -nodes -keyout {name}.key -out {name}.pem".split()
    command += ["-subj", f"/CN={subject or name}", *(part for text in extensions for part in ("-addext", text))]
    command += ["-CA", f"{issuer}.pem", "-CAkey", f"{issuer}.key"] if issuer else []
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return (folder / f"{name}.pem").read_text()


@in_loop
@pytest.mark.parametrize("root", ["trusted", "forged"])
async def test_a_missing_intermediate_is_fetched_but_never_trusted_by_itself(job, own_web, raw, tmp_path, root):
    web = own_web()
    web.tls.default.load_verify_locations(cadata=issue(tmp_path, "trusted", None))
    issue(tmp_path, "forged", None, subject="trusted")
    issuers = await raw(reply(ssl.PEM_cert_to_DER_cert(issue(tmp_path, "middle", root))))
    facts = ("basicConstraints=CA:FALSE", "subjectAltName=IP:127.0.0.1")
    issue(tmp_path, "leaf", "middle", *facts, f"authorityInfoAccess=caIssuers;URI:{issuers.url}")
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "leaf.pem", tmp_path / "leaf.key")
    tls.maximum_version = ssl.TLSVersion.TLSv1_2
    tls.set_ciphers("AES128-GCM-SHA256")  # RSA key exchange, which Python refuses by default.
    site = await raw(reply(PAGE), tls=tls)
    if root == "trusted":
        assert [(await job(on=web).get(site.url)).body for _ in range(2)] == [PAGE, PAGE]
        assert len(issuers.requests) == 1
    else:
        with pytest.raises(PageError, match="No secure connection"):
            await job(on=web).get(site.url)
        assert not site.requests


@in_loop
@pytest.mark.parametrize("path", ["get", "render"])
async def test_the_operators_proxy_is_used_and_the_guard_holds(
    path, job, own_web, serve, proxy, forbidden, names, monkeypatch
):
    site = await serve({"/": "Hello"})
    names.update({"site.test": ["127.0.0.1"], "direct.test": ["127.0.0.1"], "inside.test": ["127.0.0.2"]})
    monkeypatch.setenv("HTTP_PROXY", proxy.url)
    monkeypatch.setenv("NO_PROXY", "direct.test")
    fetch = getattr(job(), path)
    for host in ("site.test", "direct.test"):
        assert (await fetch(f"http://{host}:{site.port}/")).status_code == 200
    assert proxy.lines == [f"CONNECT 127.0.0.1:{site.port}"]
    with pytest.raises(PageError) as caught:
        await fetch(f"http://only-the-proxy-knows.test:{site.port}/")
    assert "LONGLINE_TRUST_PROXY" in caught.value.message
    for refusing in (fetch, job(on=own_web(trust_proxy=True)).get):
        with pytest.raises(PageError, match="not a public address"):
            await refusing(f"http://inside.test:{forbidden.port}/")
    assert len(proxy.lines) == 1


@in_loop
async def test_a_trusted_proxy_is_given_names(job, own_web, raw, monkeypatch):
    proxy = await raw(reply(PAGE))
    monkeypatch.setenv("http_proxy", proxy.url)
    assert (await asyncio.wait_for(job(on=own_web(trust_proxy=True)).get("http://far.test/a"), 30)).body == PAGE
    assert proxy.requests[0].startswith(b"GET http://far.test/a ")


def test_no_proxy(monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", "proxy.test:3128")
    monkeypatch.setenv("NO_PROXY", ".corp.test, Wiki.test:8443,10.0.0.0/8,[::1]")
    hosts = ["corp.test", "a.corp.test", "acorp.test", "wiki.test", "10.1.2.3", "11.1.2.3", "::1"]
    assert [host for host in hosts if proxy_for("https", host, 443)] == ["acorp.test", "wiki.test", "11.1.2.3"]
    assert (proxy_for("https", "wiki.test", 8443), proxy_for("http", "a.test", 80)) == (None, None)
    assert proxy_for("https", "a.test", 443) == "http://proxy.test:3128"
