"""Compression of stored results and cached pages."""

import sys

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_COMPRESSOR = zstd.ZstdCompressor(level=1)  # Shared, as creating one is slow. It is thread-safe.
_AGAINST_BASE: dict[int, int] = {  # A match may lie as far back as the base is long.
    zstd.CompressionParameter.compression_level: 1,
    zstd.CompressionParameter.window_log: 27,
    zstd.CompressionParameter.enable_long_distance_matching: 1,
}


def compress(data: bytes) -> bytes:
    return _COMPRESSOR.compress(data, zstd.ZstdCompressor.FLUSH_FRAME)


def decompress(data: bytes) -> bytes:
    return zstd.decompress(data)


def compress_against(data: bytes, base: bytes) -> bytes:
    """Only what `data` does not share with `base`: a few bytes if they are alike."""
    return zstd.compress(data, options=_AGAINST_BASE, zstd_dict=zstd.ZstdDict(base, is_raw=True).as_prefix)


def decompress_against(data: bytes, base: bytes) -> bytes:
    return zstd.decompress(data, zstd_dict=zstd.ZstdDict(base, is_raw=True).as_prefix)
