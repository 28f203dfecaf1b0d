"""How bodies are stored."""

import sys

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd


def compress(data: bytes) -> bytes:
    return zstd.compress(data, level=1)


def decompress(data: bytes) -> bytes:
    return zstd.decompress(data)
