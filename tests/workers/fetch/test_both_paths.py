"""What plain HTTP and the browser must do alike."""

import gzip
import hashlib
import socket
from base64 import b64encode

import pytest
from cryptography import x509
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from common import limits
from models.errors import PageError, Skipped
from tests.workers.fetch.servers import drip, hang, html, redirect

pytestmark = [pytest.mark.asyncio(loop_scope="module"), pytest.mark.parametrize("path", ["get", "render"])]
GZIPPED = {"Content-Type": "text/html", "Content-Encoding": "gzip"}


async def failure(fetching):
    with pytest.raises(PageError) as caught:
        await fetching
    return caught.value


async def test_redirects_are_admitted_and_followed(path, job, serve):
    site = await serve({"/": redirect("/a"), "/a": redirect("b c/../é#part"), "/é": "End", "/out": redirect("/no")})
    fetch, admitted = getattr(job(), path), []

    async def admit(url):
        admitted.append(url)
        if url.endswith("/no"):
            raise Skipped("out_of_scope", "No.")

    document = await fetch(site.url + "/", admit=admit)
    assert admitted == [f"{site.url}/a", f"{site.url}/%C3%A9"]
    assert (document.url, document.rendered) == (admitted[-1], path == "render")
    assert site.requests[0].headers["User-Agent"].startswith("Longline/")
    error = await failure(fetch(site.url + "/out", admit=admit))
    assert (type(error), error.url, site.seen("/no")) == (Skipped, f"{site.url}/no", [])


async def test_every_status_gives_a_document(path, job, serve):
    site = await serve(
        {
            "/404": html("<p>Gone away", status=404),
            "/429": html("<p>Slow down", status=429, headers={"Retry-After": "7"}),
            "/401": html("<p>Who?", status=401, headers={"WWW-Authenticate": "Basic"}),
            "/500": {"status": 500},
            "/204": {"status": 204},
        }
    )
    fetch = getattr(job(), path)
    documents = [await fetch(site.url + page) for page in site.pages]
    assert [document.status_code for document in documents] == [404, 429, 401, 500, 204]
    assert documents[1].headers["retry-after"] == "7"
    assert not any("Authorization" in request.headers for request in site.requests)


async def test_documents_come_as_bytes(path, job, serve):
    pdf = {"body": b"%PDF-1.4", "content_type": "application/pdf"}
    site = await serve(
        {
            "/": redirect("/paper"),
            "/paper": pdf,
            "/saved": {**pdf, "headers": {"Content-Disposition": "attachment"}},
            "/text": {"text": "a < b"},
            "/film": drip,
        }
    )
    fetch = getattr(job(), path)
    documents = [await fetch(site.url + page) for page in ("/", "/saved", "/text", "/film?type=video/mp4")]
    assert [(d.content_type, d.body, d.rendered) for d in documents] == [
        ("application/pdf", b"%PDF-1.4", False),
        ("application/pdf", b"%PDF-1.4", False),
        ("text/plain", b"a < b", False),
        ("video/mp4", b"", False),
    ]
    assert documents[0].url == f"{site.url}/paper"


async def test_each_fault_has_its_code(path, job, serve, forbidden, tls):
    async def hang_up(request):
        request.transport.abort()
        await hang(request)

    site = await serve(
        {
            "/loop": redirect("/loop"),
            "/file": redirect("file:///dev/null"),
            "/inside": redirect(forbidden.url),
            "/reset": hang_up,
        }
    )
    fetch = getattr(job(), path)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        expected = {
            "http://unknown.test/": ("dns_error", False),
            "https://unknown.test/": ("dns_error", False),
            f"http://127.0.0.1:{closed.getsockname()[1]}/": ("connection_refused", True),
            (await serve(tls=tls)).url + "/": ("tls_error", False),
            forbidden.url + "/": ("blocked_address", False),
            site.url + "/inside": ("blocked_address", False),
            site.url + "/loop": ("too_many_redirects", False),
            site.url + "/file": ("bad_redirect", False),
            site.url + "/reset": ("connection_error", True),
        }
        errors = {url: await failure(fetch(url)) for url in expected}
    assert {url: (error.code, error.retryable) for url, error in errors.items()} == expected
    assert not forbidden.requests


async def test_an_endless_body_times_out(path, job, serve):
    site = await serve({"/": drip})
    error = await failure(getattr(job(page_timeout=0.5), path)(site.url + "/"))
    assert (error.code, error.retryable) == ("timeout", True)


async def test_size_counts_after_decompression(path, job, serve, monkeypatch):
    monkeypatch.setattr(limits, "BODY_BYTES", 10_000)
    site = await serve({"/": {"body": gzip.compress(b"a " * 6_000), "headers": GZIPPED}})
    assert (await failure(getattr(job(), path)(site.url + "/"))).code == "too_large"


async def test_credentials_reach_their_origin_alone(path, job, serve):
    other = await serve({"/": "Another port"})
    site = await serve(
        {
            "/": redirect("/home", **{"Set-Cookie": "seen=yes"}),
            "/home": f"<script src=/app.js></script><script src={other.url}/lib.js></script>"
            f"<iframe src={other.url}></iframe>Hi",
            "/renew": redirect(other.url, **{"Set-Cookie": "sid=secret2"}),
            "/away": redirect(other.url),
        }
    )
    other.pages["/back"] = redirect(site.url + "/home")
    session = job(headers={site.url: {"X-Key": "secret"}}, cookies={site.url: {"sid": "secret/+="}})
    for url in (site.url + "/away", site.url + "/", other.url + "/back", site.url + "/renew", site.url + "/home"):
        await getattr(session, path)(url)
    assert all(r.headers["X-Key"] == "secret" and "sid=secret" in r.headers["Cookie"] for r in site.requests)
    assert site.requests[0].headers["Cookie"] == "sid=secret/+="
    assert dict(site.seen("/home")[0].cookies) == {"sid": "secret/+=", "seen": "yes"}
    assert site.seen("/home")[-1].cookies["sid"] == "secret2"
    assert other.requests
    assert not any("secret" in str(request.headers) for request in other.requests)


async def test_jobs_share_no_cookies_and_no_trust(path, job, serve, forbidden):
    site = await serve({"/": html("Hello", headers={"Set-Cookie": "a=1"})})
    first, second = getattr(job({"127.0.0.2"}), path), getattr(job(), path)
    for fetch in (first, first, second):
        await fetch(site.url + "/")
    assert [request.headers.get("Cookie") for request in site.seen("/")] == [None, "a=1", None]
    assert (await first(forbidden.url + "/")).status_code == 200
    assert (await failure(second(forbidden.url + "/"))).code == "blocked_address"


async def test_the_checked_address_is_the_one_dialled(path, job, serve, names):
    site, answers = await serve({"/": "Hello"}), iter(["127.0.0.1"])
    names["fickle.test"] = lambda: [next(answers, "127.0.0.2")]
    assert (await getattr(job(), path)(f"http://fickle.test:{site.port}/")).status_code == 200


async def test_the_proxy_is_used_or_nothing_is(path, job, serve, proxy, forbidden, names):
    site = await serve({"/": "Hello"})
    names["site.test"] = ["127.0.0.1"]
    session = job(proxy=proxy.url)
    fetch = getattr(session, path)
    assert (await fetch(site.url + "/")).status_code == 200
    assert (await fetch(f"http://site.test:{site.port}/")).status_code == 200
    await session.robots(site.url + "/")
    assert set(proxy.lines) == {f"GET {site.url}/", f"CONNECT 127.0.0.1:{site.port}", f"GET {site.url}/robots.txt"}
    assert not any("Proxy-Authorization" in request.headers for request in site.requests)
    assert (await failure(fetch(forbidden.url + "/"))).code == "blocked_address"
    assert (await failure(getattr(job(proxy=forbidden.url), path)(site.url + "/"))).code == "blocked_address"

    site.requests.clear()
    wrong = getattr(job(proxy=proxy.url.replace("p%40ss", "hunter2")), path)
    for url in (site.url + "/", f"http://site.test:{site.port}/"):
        error = await failure(wrong(url))
        assert (error.code, error.retryable, "hunter2" in error.message) == ("proxy_error", False, False)
    await proxy.close()
    assert (await failure(fetch(site.url + "/"))).code == "proxy_error"
    assert not site.requests and not forbidden.requests


async def test_https_direct_and_through_a_proxy(path, job, own_web, serve, proxy, names, authority, certificate, tls):
    key = x509.load_pem_x509_certificate(certificate.cert_chain_pems[0].bytes()).public_key()
    pin = b64encode(hashlib.sha256(key.public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo)).digest())
    web = own_web(browser_args=f"--ignore-certificate-errors-spki-list={pin.decode()}")
    authority.configure_trust(web.tls.default)
    site = await serve({"/": "Hello"}, tls=tls)
    names["site.test"] = ["127.0.0.1"]
    url = f"https://site.test:{site.port}/"
    for upstream in (None, proxy.url):
        assert (await getattr(job(on=web, proxy=upstream, cookies={url: {"a": "1"}}), path)(url)).status_code == 200
    assert [request.headers["Cookie"] for request in site.seen("/")] == ["a=1", "a=1"]
    assert set(proxy.lines) == {f"CONNECT 127.0.0.1:{site.port}"}
