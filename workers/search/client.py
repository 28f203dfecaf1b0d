"""The HTTP client of one outside service. It bounds and retries calls, follows no redirect, and masks the key."""

import asyncio
import json
import time
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from functools import partial
from typing import Any, ClassVar
from urllib.parse import quote

import aiohttp
from yarl import URL

from common import __version__, limits
from common.providers import SERVICES, Providers
from common.proxies import proxy_for
from common.urls import mask
from models.errors import Precondition
from workers.search.reply import ProviderError, ProviderReply, explain, server_events
from workers.search.retries import first_success

REPLY_BYTES = 32 * limits.MIB

_CODES = {401: "key_refused", 402: "out_of_credit", 403: "provider_refused", 429: "rate_limited"}

Until = Callable[[str, Any], bool]


def new_session() -> aiohttp.ClientSession:
    """Base URLs are the operator's, so this session has no address guard. Callers set the time limits."""
    return aiohttp.ClientSession(
        headers={"User-Agent": f"Longline/{__version__}", "Accept": "application/json"},
        cookie_jar=aiohttp.DummyCookieJar(),
        timeout=aiohttp.ClientTimeout(),
    )


class Client:
    name: ClassVar[str]
    trace_header: ClassVar[str] = "X-Request-Id"

    def __init__(self, session: aiohttp.ClientSession, providers: Providers) -> None:
        self.session = session
        self.providers = providers
        self.url = providers.url(self.name)
        key = providers.key(self.name)
        self.key = key.get_secret_value() if key else ""
        self.trace_id: str | None = None
        self._deadline = float("inf")

    def headers(self) -> dict[str, str]:
        return {"Authorization": f"Bearer {self.key}"} if self.key else {}

    def trace_of(self, data: dict[str, Any]) -> Any:
        """The id, in a JSON reply, that the provider's support asks for."""
        return None

    def error_in(self, reply: ProviderReply) -> ProviderError | None:
        """The error that this reply reports, if any."""
        has_error = isinstance(reply.data, dict) and reply.data.get("error") and "jsonrpc" not in reply.data
        return self.reply_error(reply) if reply.status != 200 or has_error else None

    def reply_error(
        self, reply: ProviderReply, code: str | None = None, *, detail: str = "", wait: float | None = None
    ) -> ProviderError:
        code = code or _CODES.get(reply.status, "provider_error")
        detail = detail or reply.error_text()
        if 300 <= reply.status < 400:
            detail = f"a redirect, which is not followed; check {SERVICES[self.name].url_variable}. {detail}"
        error = self.error(code, detail, status=reply.status)
        error.retryable = code == "rate_limited" or reply.status == 408 or reply.status >= 500
        error.retry_after = reply.number("Retry-After") or wait
        if code == "key_refused" and (variables := SERVICES[self.name].keys):
            error.message += f"; check {' or '.join(variables)}"
        if error.retry_after:
            error.message += f"; try again in {error.retry_after:.0f} s"
        return error

    def error(self, code: str, detail: str, *, status: int | None = None, retryable: bool = False) -> ProviderError:
        source = f"{self.name} answered {status}" if status else self.name
        trace = f" (trace {self.trace_id})" if self.trace_id else ""
        message = ": ".join(filter(None, (source, self.sanitize(detail)))) + trace
        return ProviderError(code, message, status=status, retryable=retryable)

    def sanitize(self, text: str) -> str:
        """Make a provider's text fit for a job's status: one short line with no secret."""
        line = " ".join(self._hide_key(text)[:2_000].split())
        return mask("".join(filter(str.isprintable, line)))[:400]

    @asynccontextmanager
    async def time_limit(self, seconds: float) -> AsyncIterator[None]:
        """Bound the time of the calls inside, and report a reply of an unexpected shape as the provider's error."""
        self._deadline = time.monotonic() + seconds
        try:
            async with asyncio.timeout(seconds):
                yield
        except TimeoutError:
            raise self.error("provider_timeout", f"no answer in {max(seconds, 0):.3g} s", retryable=True) from None
        except (LookupError, TypeError, AttributeError, ValueError, RecursionError) as error:
            raise self.error("bad_reply", "its reply is not in the expected form") from error

    async def call(
        self,
        url: str,
        *,
        params: Mapping[str, Any] | None = None,
        body: Any = None,
        headers: Mapping[str, str] | None = None,
        until: Until | None = None,
    ) -> ProviderReply:
        """GET, or POST a JSON `body`. An event stream is read until `until` returns true for an event."""
        if not (self.key.isascii() and self.key.isprintable()):
            variables = " or ".join(SERVICES[self.name].keys)
            raise Precondition("invalid_key", f"{variables} holds characters that no key has; copy it again")
        options = {"params": present(params or {}), "json": body, "headers": {**self.headers(), **(headers or {})}}
        attempt = partial(self._attempt, "GET" if body is None else "POST", url, options, until)
        return await first_success(attempt, self._deadline)

    async def call_tool(self, url: str, tool: str, arguments: dict[str, Any]) -> list[str]:
        """The text blocks that a tool of a hosted MCP server gives. These servers need no handshake."""
        reply = await self.call(
            url,
            body={"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": tool, "arguments": arguments}},
            headers={"Accept": "application/json, text/event-stream"},
            until=lambda _, data: isinstance(data, dict) and ("result" in data or "error" in data),
        )
        message = reply.events[-1][1] if reply.events else reply.data
        result = message.get("result") or {}
        texts = [block["text"] for block in result.get("content") or [] if block.get("type") == "text"]
        if message.get("error") or result.get("isError"):
            detail = explain(message.get("error")) or " ".join(texts)
            raise self.reply_error(reply, "rate_limited" if "rate limit" in detail.lower() else None, detail=detail)
        if "content" not in result:
            raise self.error("bad_reply", "its reply holds no result")
        return texts

    def parse(self, text: str) -> Any:
        """JSON that is safe to store and show, or None."""
        try:
            return self._clean(json.loads(text, parse_constant=lambda _: None))
        except (ValueError, RecursionError):
            return None

    async def _attempt(self, method: str, url: str, options: dict[str, Any], until: Until | None) -> ProviderReply:
        address = URL(url)
        proxy = proxy_for(address.scheme, address.raw_host or "", address.port or 0)
        try:
            async with self.session.request(method, url, allow_redirects=False, proxy=proxy, **options) as response:
                reply = await self._read(response, until)
        except aiohttp.ClientError as error:
            raise self.error("provider_unreachable", f"the call to {url} failed: {error}", retryable=True) from None
        trace = (isinstance(reply.data, dict) and self.trace_of(reply.data)) or reply.headers.get(self.trace_header)
        self.trace_id = self.sanitize(str(trace)) if trace else None
        if reported := self.error_in(reply):
            raise reported
        return reply

    async def _read(self, response: aiohttp.ClientResponse, until: Until | None) -> ProviderReply:
        reply = ProviderReply(str(response.url.with_query(None)), response.status, response.headers)
        if until and response.content_type == "text/event-stream":
            async for name, text in server_events(self._chunks(response)):
                reply.events.append((name, self.parse(text)))
                if until(*reply.events[-1]):
                    break
        else:
            reply.text = b"".join([chunk async for chunk in self._chunks(response)]).decode("utf-8-sig", "replace")
            reply.data = self.parse(reply.text)
        return reply

    async def _chunks(self, response: aiohttp.ClientResponse) -> AsyncIterator[bytes]:
        size = 0
        async for chunk in response.content.iter_any():
            if (size := size + len(chunk)) > REPLY_BYTES:
                raise self.error("bad_reply", f"its reply is over {REPLY_BYTES // limits.MIB} MiB")
            yield chunk

    def _clean(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {self._clean(name): self._clean(item) for name, item in value.items()}
        if isinstance(value, list):
            return [self._clean(item) for item in value]
        if isinstance(value, str):
            # A snippet cut inside an emoji leaves half a surrogate pair. Databases refuse those, and NULs.
            text = value.encode(errors="ignore").decode().replace("\0", "")
            return self._hide_key(text) if len(self.key) >= 8 else text  # A shorter key would match plain words.
        return value

    def _hide_key(self, text: str) -> str:
        for spelling in filter(None, {self.key, quote(self.key, safe=""), self.key.replace("/", "\\/")}):
            text = text.replace(spelling, "***")
        return text


def present(fields: Mapping[str, Any]) -> dict[str, Any]:
    """The fields that have a value."""
    return {name: value for name, value in fields.items() if value not in (None, "", [], {})}
