"""Calls to an OpenAI-compatible chat completions endpoint. Each failure is an `Upstream` error."""

import asyncio
import re
import time
from typing import Any

import aiohttp
import orjson

from common import limits
from common.providers import ProviderSettings
from models.errors import Upstream
from workers.fetch import retry_after
from workers.llm.budget import TokenBudget, Usage
from workers.search.client import REPLY_BYTES, new_session
from workers.search.reply import explain

Json = dict[str, Any]

_ATTEMPTS = 4
_FIRST_BACKOFF, _MAX_BACKOFF = 0.25, 60
_TEMPLATE_TOKENS = 32  # What a chat template adds around each message, at most.
_CONTEXT_FULL = re.compile(
    r"context[ _](?:length|size|window)|too many tokens|prompt is too long|request too large", re.I
)
# Local reasoning models think aloud first. Many chat templates hold the opening tag, so the reply lacks it.
_REASONING = re.compile(r"\A(?:\s*<think>.*?</think>|(?![{\[`]).*?</think>(?=[\n{]))\s*", re.S)
# The parameters that not every server or model takes, and the one to send instead, if any.
_OPTIONAL = {"temperature": None, "response_format": None, "max_tokens": "max_completion_tokens"}
_SETTINGS = {401: "LONGLINE_LLM_API_KEY", 403: "LONGLINE_LLM_API_KEY", 404: "LONGLINE_LLM_URL and LONGLINE_LLM_MODEL"}


class TooLong(Upstream):
    """The text, or the reply to it, does not fit the model."""


class _Retry(Upstream):
    """A failure that may pass."""


class ChatClient:
    def __init__(self, settings: ProviderSettings, budget: TokenBudget) -> None:
        self._url, self._model, self._budget = f"{settings.llm_url}/chat/completions", settings.llm_model, budget
        self._key = settings.llm_api_key.get_secret_value().strip() if settings.llm_api_key else ""
        self._session = new_session()
        self._refused: set[str] = set()  # Of the optional parameters.
        self._is_down = False  # Each page then gets one attempt, so that a dead server does not hold up the job.

    async def complete(self, messages: list[Json], schema: Json | None) -> str:
        """The model's reply. With a schema, the server is asked to keep to it."""
        failures = waits = 0
        waits_until = time.monotonic() + limits.LLM_RATE_LIMIT_SECONDS
        while True:
            try:
                reply = await self._attempt(messages, schema)
            except _Retry as error:
                if error.code == "llm_rate_limited":
                    waits += 1
                    pause = max(error.retry_after or 0, min(_FIRST_BACKOFF * 2 ** min(waits, 10), _MAX_BACKOFF))
                else:
                    failures += 1
                    self._is_down |= failures >= _ATTEMPTS
                    pause = error.retry_after or _FIRST_BACKOFF * 2**failures
                if (failures and self._is_down) or time.monotonic() + pause > waits_until:
                    raise
                await asyncio.sleep(pause)
            else:
                self._is_down = False
                if reply is not None:
                    return reply

    async def close(self) -> None:
        await self._session.close()

    async def _attempt(self, messages: list[Json], schema: Json | None) -> str | None:
        """None if the server refused an optional parameter, which the next attempt leaves out."""
        # No token is shorter than a byte, so this bound holds for every model.
        most_input = sum(len(message["content"].encode(errors="replace")) + _TEMPLATE_TOKENS for message in messages)
        async with self._budget.call(most_input) as usage:
            body = self._body(messages, schema, usage.reply_limit)
            try:
                status, wait, data = await self._post(body)
            except (TimeoutError, asyncio.CancelledError):  # The model has been at work, and will not say how much.
                usage.input = most_input
                raise
            if status == 200 and not (isinstance(data, dict) and data.get("error")):
                return self._content(data, usage, most_input)
        detail = self._sanitize(explain(data))
        if status in (400, 413, 429) and _CONTEXT_FULL.search(detail):
            raise TooLong("llm_too_long", f"The text does not fit the model: {detail}")
        named = {name for name in _OPTIONAL.keys() & body.keys() if name in detail}
        if status in (400, 422) and named:
            self._refused |= named
            return None
        raise self._error(status, detail, wait)

    def _body(self, messages: list[Json], schema: Json | None, reply_limit: int | None) -> Json:
        body: Json = {"messages": messages, "temperature": 0} | ({"model": self._model} if self._model else {})
        if schema:
            body["response_format"] = {"type": "json_schema", "json_schema": {"name": "record", "schema": schema}}
        if reply_limit:
            body["max_tokens"] = reply_limit
        for name in self._refused.intersection(body):
            value = body.pop(name)
            if other := _OPTIONAL[name]:
                body[other] = value
        return body

    async def _post(self, body: Json) -> tuple[int, float | None, Any]:
        """The status, the wait that the server asks for, and the reply as JSON or else as text."""
        if not (self._key.isascii() and self._key.isprintable()):
            raise Upstream("llm_refused", "LONGLINE_LLM_API_KEY holds characters that no key has; copy it again")
        headers = {"Authorization": f"Bearer {self._key}"} if self._key else {}
        received = bytearray()
        try:
            async with (
                asyncio.timeout(limits.LLM_SECONDS),
                self._session.post(self._url, json=body, headers=headers, allow_redirects=False) as response,
            ):
                async for chunk in response.content.iter_any():
                    received += chunk
                    if len(received) > REPLY_BYTES:
                        raise Upstream("llm_bad_reply", f"The model's reply is over {REPLY_BYTES // limits.MIB} MiB")
        except aiohttp.ClientError as error:
            message = f"The model at LONGLINE_LLM_URL cannot be reached: {self._sanitize(str(error))}"
            raise _Retry("llm_unreachable", message) from None
        try:
            data = orjson.loads(received)
        except orjson.JSONDecodeError:
            data = received[:2_000].decode(errors="replace")
        return response.status, retry_after(response.headers), data

    def _content(self, data: Any, usage: Usage, most_input: int) -> str:
        try:
            choice, counts = data["choices"][0], data.get("usage") or {}
            message = choice["message"]
            text = (message.get("content") or "").strip()
            # A server that reports no usage is charged by the byte.
            usage.input = max(0, int(counts.get("prompt_tokens") or most_input))
            usage.output = max(0, int(counts.get("completion_tokens") or len(text.encode())))
        except (LookupError, TypeError, AttributeError, ValueError):
            raise Upstream("llm_bad_reply", "The reply from LONGLINE_LLM_URL is not a chat completion") from None
        if choice.get("finish_reason") == "length":
            raise (
                self._budget.exhausted()
                if usage.is_shortened
                else TooLong("llm_too_long", "The model's reply was cut short")
            )
        if message.get("refusal") or choice.get("finish_reason") == "content_filter":
            reason = self._sanitize(str(message.get("refusal") or "its content filter"))
            raise Upstream("llm_refused", f"The model declined: {reason}")
        return _REASONING.sub("", text)

    def _error(self, status: int, detail: str, wait: float | None) -> Upstream:
        message = f"The model's server answered {status}{': ' if detail else ''}{detail}"
        if status == 429 and "insufficient_quota" not in detail:
            return _Retry("llm_rate_limited", message, retry_after=wait)
        if status == 408 or status >= 500:
            return _Retry("llm_error", message, retry_after=wait)
        return Upstream("llm_refused", message + (f"; check {_SETTINGS[status]}" if status in _SETTINGS else ""))

    def _sanitize(self, text: str) -> str:
        """One short line without the key, which some servers repeat in their errors."""
        text = text.replace(self._key, "***") if self._key else text
        return "".join(filter(str.isprintable, " ".join(text[:2_000].split())))[:400]
