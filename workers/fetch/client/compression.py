"""Decompresses a body as it arrives, and knows whether all of it has."""

import sys
import zlib
from typing import Any

import brotli  # type: ignore[import-untyped]

from common import limits
from workers.fetch.errors import cut_short, too_large

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

ACCEPTED = "gzip, deflate, br, zstd"

_NAMES = {"gzip": "gzip", "x-gzip": "gzip", "deflate": "deflate", "br": "br", "zstd": "zstd"}
_SIGNATURES = {"gzip": b"\x1f\x8b", "zstd": b"\x28\xb5\x2f\xfd"}  # These formats allow one stream after another.
_MOST_STREAMS = 10_000
_MOST_LAYERS = 5


class _Brotli:
    """With the interface of zlib and zstd."""

    unused_data = b""

    def __init__(self) -> None:
        self._stream = brotli.Decompressor()

    @property
    def eof(self) -> bool:
        return bool(self._stream.is_finished())

    def decompress(self, data: bytes, max_length: int) -> bytes:
        return bytes(self._stream.process(data, output_buffer_limit=max_length))


class Decompressor:
    def __init__(self, name: str) -> None:
        self._name = name
        self._stream: Any = None
        self._streams = self._size = 0
        self._rest = b""  # What has come after the end of the last stream.

    @property
    def is_whole(self) -> bool:
        return bool(self._stream and self._stream.eof)

    def feed(self, data: bytes) -> bytes:
        """Bytes after the end of the compressed data are ignored, as browsers ignore them."""
        parts = []
        while data := self._for_stream(data):
            try:
                parts.append(self._stream.decompress(data, limits.BODY_BYTES + 1 - self._size))
            except (zlib.error, zstd.ZstdError, brotli.error):
                raise cut_short() from None
            self._size += len(parts[-1])
            if self._size > limits.BODY_BYTES or self._streams > _MOST_STREAMS:
                raise too_large()
            data = self._stream.unused_data if self._stream.eof else b""
        return b"".join(parts)

    def _for_stream(self, data: bytes) -> bytes:
        """The data to decompress next, with a new stream begun if it needs one."""
        if not data or (self._stream and not self._stream.eof):
            return data
        if self._stream:
            data, signature = self._rest + data, _SIGNATURES.get(self._name)
            if not (signature and data.startswith(signature)):
                self._rest = data[:8]
                return b""
        self._stream, self._rest, self._streams = _new_stream(self._name, data), b"", self._streams + 1
        return data


def decompressors(content_encoding: str) -> list[Decompressor]:
    """In the order in which they apply. A name that is no compression, such as `none` or `UTF-8`, is ignored."""
    names = [_NAMES[name] for name in content_encoding.lower().replace(",", " ").split() if name in _NAMES]
    if len(names) > _MOST_LAYERS:
        raise cut_short()
    return [Decompressor(name) for name in reversed(names)]


def _new_stream(name: str, start: bytes) -> Any:
    if name == "br":
        return _Brotli()
    if name == "zstd":
        return zstd.ZstdDecompressor()
    is_bare = name == "deflate" and start[0] & 0x0F != zlib.DEFLATED  # Many servers leave out its zlib wrapper.
    return zlib.decompressobj(-zlib.MAX_WBITS if is_bare else zlib.MAX_WBITS | 32)
