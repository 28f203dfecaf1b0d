"""Delta compression: storing a text as its difference from another."""

from common.compression import zstd  # type: ignore[attr-defined]

_AGAINST_BASE: dict[int, int] = {  # A match may lie as far back as the base is long.
    zstd.CompressionParameter.compression_level: 1,
    zstd.CompressionParameter.window_log: 27,
    zstd.CompressionParameter.enable_long_distance_matching: 1,
}


def compress_against(data: bytes, base: bytes) -> bytes:
    """Only what `data` does not share with `base`: a few bytes if they are alike."""
    return zstd.compress(data, options=_AGAINST_BASE, zstd_dict=zstd.ZstdDict(base, is_raw=True).as_prefix)


def decompress_against(data: bytes, base: bytes) -> bytes:
    return zstd.decompress(data, zstd_dict=zstd.ZstdDict(base, is_raw=True).as_prefix)
