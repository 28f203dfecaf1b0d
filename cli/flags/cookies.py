"""Cookies from a file: a browser's `cookies.txt`, or a Playwright storage state.

Such a file may hold the cookies of every site that its owner uses. Only those of the job's sites leave this machine.
"""

import io
import json
import re
import time
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from common.urls import host_of, origin_of, parse_url


class SavedCookie(NamedTuple):
    domain: str  # With a leading dot, it is for subdomains too.
    path: str
    secure: bool
    expires: float  # 0 or less for a session cookie.
    name: str
    value: str


def for_urls(path: Path, urls: Iterable[str]) -> dict[str, dict[str, str]]:
    """The file's cookies for the sites of these URLs, keyed by origin."""
    now, found = time.time(), dict[str, dict[str, str]]()
    # Of several cookies with one name, the one for the widest path is kept.
    cookies = sorted(_read(path), key=lambda cookie: -len(cookie.path))
    origins = dict.fromkeys(origin_of(parse_url(url)) for url in urls)
    for origin in chain.from_iterable(map(_spellings, origins)):
        if matching := [cookie for cookie in cookies if _goes_to(cookie, origin) and not 0 < cookie.expires <= now]:
            found[origin] = {cookie.name: cookie.value for cookie in matching}
    if not found:
        raise ValueError(f"{path} has no unexpired cookie for {', '.join(list(origins)[:3])}")
    return found


def _spellings(origin: str) -> list[str]:
    """The origin, and those that sites commonly redirect it to: on https, and with or without `www.`."""
    scheme, _, host = origin.partition("://")
    if ":" in host or "." not in host or host[-1].isdigit():
        return [origin]
    twin = host.removeprefix("www.") if host.startswith("www.") else f"www.{host}"
    return [f"{each}://{name}" for each in dict.fromkeys([scheme, "https"]) for name in (host, twin)]


def _goes_to(cookie: SavedCookie, origin: str) -> bool:
    host, domain = host_of(origin), cookie.domain.lower()
    is_secure = origin.startswith("https:") or host in ("localhost", "127.0.0.1", "::1")
    is_match = f".{host}".endswith(domain) if domain.startswith(".") else host == domain.strip("[]")
    return is_match and (is_secure or not cookie.secure)


def _read(path: Path) -> list[SavedCookie]:
    try:
        data = path.read_bytes()
        text = data.decode(json.detect_encoding(data))
        return list(_from_json(text) if text.lstrip().startswith(("{", "[")) else _from_lines(text))
    except OSError as error:
        raise ValueError(f"give name=value, a JSON object or a file ({error.strerror})") from None
    except KeyError as error:
        cause = f"the key {error} is missing"
    except (TypeError, AttributeError):
        cause = "it is not a list of cookies"
    except ValueError as error:
        cause = str(error)
    raise ValueError(f"{path} is neither a cookies.txt nor a Playwright storage state: {cause}")


def _from_json(text: str) -> Iterator[SavedCookie]:
    """Browser extensions export the bare list, with `expirationDate`."""
    state = json.loads(text)
    for entry in state if isinstance(state, list) else state["cookies"]:
        expires = float(entry.get("expires") or entry.get("expirationDate") or 0)
        secure = bool(entry.get("secure"))
        yield SavedCookie(entry["domain"], entry.get("path", "/"), secure, expires, entry["name"], entry["value"])


def _from_lines(text: str) -> Iterator[SavedCookie]:
    """`http.cookiejar` would refuse a file without Netscape's heading, or whose tabs an editor has made spaces."""
    for number, line in enumerate(io.StringIO(text, newline=None), 1):
        line = line.strip(" \n").removeprefix("#HttpOnly_")
        if line.strip() and not line.startswith("#"):
            cells = line.split("\t", 6) if line.count("\t") >= 5 else line.split(None, 6)
            if len(cells) < 6 or not re.fullmatch(r"[-\d.]*", cells[4]):
                raise ValueError(f"line {number} must have domain, subdomains, path, secure, expiry, name and value")
            domain, subdomains, path, secure, expires, name, *value = map(str.strip, cells)
            domain = f".{domain.lstrip('.')}" if subdomains.upper() == "TRUE" else domain
            yield SavedCookie(domain, path, secure.upper() == "TRUE", float(expires or 0), name, "".join(value))
