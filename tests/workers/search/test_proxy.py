import pytest

from models.errors import LonglineError
from tests.doubles import Item
from tests.workers.fetch.servers import Raw


async def test_providers_are_called_through_the_operators_proxy_unless_it_is_ruled_out(run, doubles, monkeypatch):
    doubles.give([Item("https://example.org/tides")])
    proxy = await Raw(b"HTTP/1.1 403 Forbidden\r\nContent-Length: 0\r\n\r\n").start()
    monkeypatch.setenv("HTTP_PROXY", proxy.url.replace("//", "//user:hunter2@"))
    with pytest.raises(LonglineError) as caught:
        await run(backends=["exa"])
    await proxy.close()
    assert b"Proxy-Authorization" in proxy.requests[0] and not doubles["exa"].calls
    assert "hunter2" not in caught.value.message
    monkeypatch.setenv("NO_PROXY", "127.0.0.0/8")
    assert len((await run(backends=["exa"])).results) == 1
