"""The cookies that sites set for one job, by RFC 6265.

aiohttp's jar cannot say what has changed or give a cookie whole, and the browser and the other workers need both.
"""

import time
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from email.utils import mktime_tz, parsedate_tz
from itertools import islice

from common.urls import host_of, origin_of
from models.store.cookies import Changes, Cookie, Key
from workers.fetch.domains import domain_of, is_address

FOREVER = 2.0**33

_COOKIE_BYTES = 4_096
_DOMAIN_BYTES = 7_500  # Servers refuse a header of over 8 KB.
_DOMAIN_COOKIES = 100
_LARGE_COOKIES = 6  # A site that splits its session into a few large ones takes a larger header.
_COOKIES = 20_000


class Jar:
    def __init__(self, private: set[str]) -> None:
        """Cookies tell neither ports nor schemes apart, so those of a `private` origin are marked as its own."""
        self.private = private
        self._domains: dict[str, dict[Key, Cookie]] = {}  # The one that was set last comes last.
        self._count = 0
        self._changes: Changes = {}

    def __len__(self) -> int:
        return self._count

    def for_request(self, url: str) -> list[Cookie]:
        if not self._domains:
            return []
        now, origin, path, secure = time.time(), origin_of(url), _path(url), url.startswith("https:")
        cookies = [
            cookie
            for cookie in self.of(domains_for(url))
            if cookie.expires > now
            and (secure or not cookie.secure)
            and cookie.origin in ("", origin)
            and (cookie.path == "/" or _is_under(path, cookie.path))
        ]
        return sorted(cookies, key=lambda cookie: -len(cookie.path))

    def receive(self, url: str, lines: Iterable[str]) -> None:
        """Take a reply's Set-Cookie headers."""
        for line in lines:
            if cookie := _parse(url, line):
                self.put(cookie._replace(origin=origin_of(url)) if origin_of(url) in self.private else cookie)

    def put(self, cookie: Cookie) -> None:
        text = cookie.name + cookie.value
        fits = max(len(text), len(cookie.path)) <= _COOKIE_BYTES and (text + cookie.path).isprintable()
        if fits and self._domains.get(cookie.domain, {}).get(cookie.key) != cookie:
            self._changes[cookie.key] = cookie
            self._keep(cookie)

    def of(self, domains: Iterable[str]) -> Iterator[Cookie]:
        """Deleted and expired ones too."""
        for domain in domains:
            if domain in self._domains:
                yield from self._domains[domain].values()

    def latest_domains(self, count: int) -> list[str]:
        return list(islice(reversed(self._domains), count))

    def take_changes(self) -> Changes:
        changes, self._changes = self._changes, {}
        return changes

    def merge(self, cookies: Iterable[Cookie]) -> None:
        """Take in the other workers' changes. Ours that they have yet to hear of are newer."""
        for cookie in cookies:
            if cookie.key not in self._changes:
                self._keep(cookie)

    def _keep(self, cookie: Cookie) -> None:
        kept = self._domains[cookie.domain] = self._domains.pop(cookie.domain, {})
        self._count += cookie.key not in kept
        kept[cookie.key] = cookie
        while _is_too_much(kept.values()):
            # A session's cookies come first, and the newest may be needed next, so one from the middle goes.
            now = time.time()
            spent = [key for key, other in kept.items() if other.expires <= now]
            self._evict(spent[0] if spent else list(kept)[len(kept) // 2])
        if self._count > _COOKIES:
            for key in list(next(iter(self._domains.values()))):
                self._evict(key)

    def _evict(self, key: Key) -> None:
        kept = self._domains[key[0]]
        del kept[key]
        if not kept:
            del self._domains[key[0]]
        self._count -= 1
        self._changes[key] = None


def _is_too_much(cookies: Collection[Cookie]) -> bool:
    size = sum(len(cookie.name) + len(cookie.value) + 3 for cookie in cookies)
    return len(cookies) > (_DOMAIN_COOKIES if size <= _DOMAIN_BYTES else _LARGE_COOKIES)


def domains_for(url: str) -> list[str]:
    """The domains whose cookies go to this URL. Its host comes first."""
    labels = _host(url).split(".")
    return [".".join(labels), *("." + ".".join(labels[start:]) for start in range(len(labels)))]


def _host(url: str) -> str:
    host = host_of(url)
    return f"[{host}]" if ":" in host else host


def _path(url: str) -> str:
    return url[len(origin_of(url)) :].partition("#")[0].partition("?")[0]


def _is_under(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder if folder.endswith("/") else f"{folder}/")


def _parse(url: str, line: str) -> Cookie | None:
    (name, equals, value), *rest = (part.partition("=") for part in line.split(";"))
    attributes = {key.strip().lower(): text.strip() for key, _, text in rest}
    host, domain = _host(url), attributes.get("domain", "").lower().removeprefix(".")
    if not (equals and name.strip()):
        return None
    if domain not in ("", host) and not (host.endswith(f".{domain}") and domain.endswith(domain_of(host))):
        return None
    path, expires = attributes.get("path", ""), _expiry(attributes)
    same_site = attributes.get("samesite", "").title()
    return Cookie(
        f".{domain}" if domain and not is_address(host) else host,
        path if path.startswith("/") else _path(url).rpartition("/")[0] or "/",
        name.strip(),
        value.strip() if expires else "",
        expires,
        secure="secure" in attributes,
        http_only="httponly" in attributes,
        same_site=same_site if same_site == "Strict" or (same_site == "None" and "secure" in attributes) else "Lax",
    )


def _expiry(attributes: dict[str, str]) -> float:
    now, expires = time.time(), FOREVER
    with suppress(ValueError, OverflowError):
        if "expires" in attributes and (date := parsedate_tz(attributes["expires"])):
            expires = mktime_tz(date)
    with suppress(ValueError, OverflowError):
        if "max-age" in attributes:
            expires = int(now) + int(attributes["max-age"])
    return min(expires, FOREVER) if expires > now else 0
