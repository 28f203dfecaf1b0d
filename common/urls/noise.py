"""The parts of an address that differ on each visit without leading anywhere else: tokens and timestamps.

Hiding a real change is worse than reporting a false one, so `?id=…`, `?page=2` and `?v=dQw4w9WgXcQ` are never noise.
"""

import re

from common.urls.identity import tidy

_ADDRESS = re.compile(r"""https?://[^\s<>"'()|]++""")
_NOISY_NAME = re.compile(
    r".*(?:token|nonce|csrf|xsrf|signature|sess(?:ion)?_?(?:id|key)|cache_?bust(?:er)?|timestamp)|x-(?:amz|goog)-.*"
    r"|_+|_t|ts|cb|rnd|rand|random|nocache|sig|hmac|expires",
    re.I,
)
# These are noise only with a value that looks random.
_AMBIGUOUS_NAME = re.compile(r"|[hrstv]|ver|sid|sess|session|auth|tok|hash|cache|state|policy", re.I)
_RANDOM = re.compile(r"(?=.*\d)(?=.*[a-f])[\da-f-]{8,}|(?=.*\d)(?=.*[a-z])[\w%.=~-]{16,}|0\.\d{8,}", re.I)
_IDENTIFYING_NAME = re.compile(r".*id|p|post|item|product|sku|isbn|order|from|to|start|end|before|after|date", re.I)
_TIMESTAMP = re.compile(
    r"(?:1[6-9]|2[01])\d{8}(?:\d{3}){0,3}(?:\.\d+)?|20\d\d-?\d\d-?\d\dT?\d\d(?:(?::|%3A)?\d\d){2}\S*"
)
# A Java session in the path, and the key with which Cloudflare scrambles an email address.
_OUTSIDE_QUERY = re.compile(r";jsessionid=[^?#/]*|(?<=/email-protection)#[\da-f]+", re.I)


def without_noise(text: str) -> str:
    """An address, or a text with addresses in it, as it would be on any visit."""
    return _ADDRESS.sub(lambda match: _stable(match[0]), text)


def _stable(url: str) -> str:
    if ";" in url or "#" in url:
        url = _OUTSIDE_QUERY.sub("", url.replace("&amp;", "&"))
    if "?" not in url:
        return url
    address, mark, fragment = tidy(url).partition("#")
    path, _, query = address.partition("?")
    kept = "&".join(pair for pair in query.split("&") if pair and not _is_noise(pair))
    return f"{path}{'?' if kept else ''}{kept}{mark}{fragment}"


def _is_noise(pair: str) -> bool:
    name, value = pair.split("=", 1) if "=" in pair else ("", pair)
    if _NOISY_NAME.fullmatch(name):
        return True
    if _TIMESTAMP.fullmatch(value):
        return not _IDENTIFYING_NAME.fullmatch(name)
    return bool(_AMBIGUOUS_NAME.fullmatch(name) and _RANDOM.fullmatch(value))
