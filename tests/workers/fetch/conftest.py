"""127.0.0.1 is allowed here, and 127.0.0.2 stands for the forbidden network. No name reaches a real resolver."""

import socket
import ssl
from contextlib import AsyncExitStack
from functools import partial
from ipaddress import ip_address

import pytest
import pytest_asyncio
import trustme
import uvloop

from common.settings import Settings
from models.requests.pages import PageRequest
from tests.workers.fetch.servers import Proxy, Site
from workers.fetch import Web
from workers.fetch.redirects import NotAPage, follow

in_module_loop = pytest_asyncio.fixture(loop_scope="module")


def pytest_asyncio_loop_factories():
    return {"uvloop": uvloop.new_event_loop}


class Names(dict):
    """A stub resolver. A name's answer is a list of addresses, or a function that gives one."""

    def __init__(self):
        self.asked = []
        self._real = socket.getaddrinfo

    def __call__(self, host, port, family=0, type=0, proto=0, flags=0):
        try:
            return self._real(host, port, family, type, proto, flags | socket.AI_NUMERICHOST)
        except socket.gaierror:
            self.asked.append(host)
            if host not in self:
                raise
        answer = self[host]() if callable(self[host]) else self[host]
        return [self(str(ip_address(address)), port, 0, socket.SOCK_STREAM)[0] for address in answer]


@pytest.fixture(autouse=True)
def names(monkeypatch):
    names = Names()
    monkeypatch.setattr(socket, "getaddrinfo", names)
    return names


@in_module_loop
async def closing():
    async with AsyncExitStack() as stack:

        def closing(thing):
            stack.push_async_callback(thing.close)
            return thing

        yield closing


@pytest.fixture
def serve(closing):
    async def serve(pages=(), host="127.0.0.1", tls=None):
        site = Site(pages)
        await site.start(host, tls)
        return closing(site)

    return serve


@in_module_loop
async def forbidden(serve):
    return await serve({"/": "Internal"}, "127.0.0.2")


@in_module_loop
async def proxy(closing):
    proxy = Proxy()
    await proxy.start()
    return closing(proxy)


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def web():
    web = Web(Settings(allow_hosts=["127.0.0.1"]))
    yield web
    await web.close()


@pytest.fixture
def own_web(closing):
    return lambda **settings: closing(Web(Settings(allow_hosts=["127.0.0.1"], **settings)))


class Following:
    """A session whose `get` and `render` go on through redirects, and fetch what is not a page, as a job's do."""

    def __init__(self, session):
        self.session = session

    def __getattr__(self, name):
        return getattr(self.session, name)

    async def get(self, url, admit=None, **options):
        return await follow(url, partial(self.session.get, **options), admit)

    async def render(self, url, admit=None):
        async def request(target):
            try:
                return await self.session.render(target, admit=admit)
            except NotAPage as file:
                return await self.session.get(file.url)

        return await follow(url, request, admit)


@pytest.fixture
def job(web, closing):
    return lambda trusted=None, on=web, **options: Following(closing(on.session(PageRequest(**options), trusted)))


@pytest.fixture(scope="session")
def authority():
    return trustme.CA()


@pytest.fixture(scope="session")
def certificate(authority):
    return authority.issue_cert("127.0.0.1", "site.test")


@pytest.fixture(scope="session")
def tls(certificate):
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    certificate.configure_cert(context)
    return context
