"""Reads one response from a connection."""

import asyncio
import re
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress

from multidict import CIMultiDict

from common import limits
from models.errors import PageError
from workers.fetch.client.compression import decompressors
from workers.fetch.errors import cut_short, too_large

HEAD_BYTES = 262_144  # As in Chromium.

_STATUS_LINE = re.compile(rb".{0,4}HTTP/(\d(?:\.\d)?) +(\d{3})", re.I)
_FIELD = re.compile(r"^([!#-'*+.^-`|~\w-]+)[ \t]*:([^\r\n\0]*)", re.A | re.M)
_FOLD = re.compile(rb"\r?\n[ \t]+")
_BLANK = (b"\r\n", b"\n")
_READ_BYTES = 1 << 18
_GRACE_SECONDS = 1  # For the end of a body of which nothing more is needed.


class Response:
    """A status and headers, whose body is still to be read."""

    def __init__(self, reader: asyncio.StreamReader, version: bytes, status: int, headers: CIMultiDict[str]) -> None:
        self.status, self.headers, self._reader = status, headers, reader
        is_old = version < b"1.1"
        self._is_chunked = not is_old and "chunked" in headers.get("transfer-encoding", "").lower()
        self._length = 0 if status in (204, 304) else None if self._is_chunked else _declared_length(headers)
        wish = headers.get("connection", "").lower()
        self._stays_open = "keep-alive" in wish if is_old else "close" not in wish
        self._has_ended = self._length == 0

    @classmethod
    async def receive(cls, reader: asyncio.StreamReader) -> "Response":
        """Header lines that make no sense are passed over. Raises `EOFError` if the connection closes first."""
        size = 0
        while size <= HEAD_BYTES:
            size += len(line := await reader.readuntil(b"\n"))
            if line in _BLANK:
                continue
            if not (start := _STATUS_LINE.match(line)):
                break
            lines = []
            while size <= HEAD_BYTES and (line := await reader.readuntil(b"\n")) not in _BLANK:
                lines.append(line)
                size += len(line)
            if int(start[2]) >= 200 and size <= HEAD_BYTES:  # Others, such as early hints, precede the response.
                text = _FOLD.sub(b" ", b"".join(lines)).decode(errors="surrogateescape")
                headers = CIMultiDict([(name, value.strip(" \t")) for name, value in _FIELD.findall(text)])
                return cls(reader, start[1], int(start[2]), headers)
        raise not_http()

    @property
    def frees_connection(self) -> bool:
        """Whether the connection can take another request."""
        return self._has_ended and self._stays_open

    async def read(self) -> bytes:
        """The whole body, decompressed. Compressed data marks its own end, and that outranks a declared length."""
        if self._length == 0:
            return b""
        if (self._length or 0) > limits.BODY_BYTES:
            raise too_large()
        layers = decompressors(",".join(self.headers.getall("content-encoding", ())))
        if self._length and not layers:
            return await self._read_exactly(self._length)
        parts, size, is_whole = [], 0, False
        try:
            async with asyncio.timeout(None) as grace, aclosing(self._parts()) as received:
                async for part in received:
                    if (size := size + len(part)) > limits.BODY_BYTES:
                        raise too_large()
                    for layer in layers:
                        part = layer.feed(part)
                    parts.append(part)
                    if is_whole := bool(layers) and all(layer.is_whole for layer in layers):
                        grace.reschedule(asyncio.get_running_loop().time() + _GRACE_SECONDS)
                    elif layers:
                        grace.reschedule(None)
        except (OSError, EOFError, ValueError, asyncio.LimitOverrunError):
            if not is_whole:
                raise cut_short() from None
        if layers and not is_whole:
            raise cut_short()
        return b"".join(parts)

    async def discard(self) -> None:
        """Read past a small body that nobody needs, so that the connection can be used again."""
        if self._length and self._length <= _READ_BYTES and self._stays_open:
            with suppress(PageError, TimeoutError):
                async with asyncio.timeout(_GRACE_SECONDS):
                    await self._read_exactly(self._length)

    async def _read_exactly(self, length: int) -> bytes:
        try:
            body = await self._reader.readexactly(length)
        except (OSError, EOFError):
            raise cut_short() from None
        self._has_ended = True
        return body

    async def _parts(self) -> AsyncGenerator[bytes, None]:
        reader = self._reader
        if self._length is None and not self._is_chunked:
            while part := await reader.read(_READ_BYTES):
                yield part
            return
        while left := await self._chunk_size() if self._is_chunked else self._length:
            while left:
                if not (part := await reader.read(min(left, _READ_BYTES))):
                    raise EOFError
                left -= len(part)
                yield part
            if not self._is_chunked:
                break
            if await reader.readuntil(b"\n") not in _BLANK:
                raise ValueError("a chunk is longer than it said")
        while self._is_chunked and (await reader.readline()).strip():  # Trailers.
            pass
        self._has_ended = True

    async def _chunk_size(self) -> int:
        line = await self._reader.readuntil(b"\n")
        if (size := int(line.partition(b";")[0], 16)) < 0:
            raise ValueError("a chunk's size is negative")
        return size


def not_http() -> PageError:
    return PageError("connection_error", "The site's reply is not valid HTTP.")


def _declared_length(headers: CIMultiDict[str]) -> int | None:
    """A length may be repeated. Of two different ones, neither can be trusted."""
    values = {value.strip() for line in headers.getall("content-length", ()) for value in line.split(",")}
    lengths = {int(value) for value in values if value.isascii() and value.isdecimal() and len(value) < 20}
    if len(lengths) > 1:
        raise not_http()
    return lengths.pop() if lengths else None
