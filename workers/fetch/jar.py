"""The cookies that sites set for one job, by RFC 6265bis.

The jars of HTTP libraries cannot say what has changed, which the browser and the job's other workers need to know.
"""

import re
import time
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from email.utils import mktime_tz, parsedate_tz
from itertools import islice
from urllib.parse import urlsplit

from common.urls import host_of, origin_of
from models.store.crawl.cookies import Changes, Cookie, Key
from workers.fetch.domains import domain_of, is_address

FOREVER = 2.0**33

_COOKIE_BYTES = 4_096
_DOMAIN_BYTES = 7_500  # Servers refuse a header of over 8 KB.
_DOMAIN_COOKIES = 100
_LARGE_COOKIES = 6  # A site that splits its session into a few large cookies accepts a larger header.
_COOKIES = 20_000
_UNSENDABLE = re.compile(r"[\x00-\x1f\x7f\ud800-\udfff]")
_SECURE = re.compile(r"https:|http://(?:localhost|127\.0\.0\.1|\[::1\])(?:[:/]|$)")  # Browsers trust loopback too.
# A header's bytes that are not UTF-8 arrive as lone surrogates. JSON cannot hold those, so private-use characters do.
_TO_STORED = {0xDC00 + byte: 0xF700 + byte for byte in range(0x80, 0x100)}
_FROM_STORED = {stored: surrogate for surrogate, stored in _TO_STORED.items()}


class Jar:
    """Cookies ignore ports and schemes. Those that may hold a secret are therefore bound to the origin that set them.

    `private` are the origins for which the job has headers or cookies: what one sets goes back to it alone. In a job
    that `signs_in`, any other cookie keeps to its port, but reaches the hosts that it names, as single sign-on needs.
    """

    def __init__(self, private: set[str], signs_in: bool = False) -> None:
        self.private, self.signs_in = private, signs_in
        self._domains: dict[str, dict[Key, Cookie]] = {}  # The domain that was changed last comes last.
        self._count = 0
        self._changes: Changes = {}

    def __len__(self) -> int:
        return self._count

    @property
    def binds_cookies(self) -> bool:
        return bool(self.private) or self.signs_in

    def for_request(self, url: str) -> list[Cookie]:
        if not self._domains:
            return []
        now, origin, path, secure = time.time(), origin_of(url), _path(url), _SECURE.match(url)
        cookies = [
            cookie
            for cookie in self.of(domains_for(url))
            if cookie.expires > now
            and (secure or not cookie.secure)
            and self.may_send(cookie, origin)
            and (cookie.path == "/" or _is_under(path, cookie.path))
        ]
        return sorted(cookies, key=lambda cookie: -len(cookie.path))

    def may_send(self, cookie: Cookie, origin: str) -> bool:
        """Whether a cookie's binding lets it go to an origin that its attributes match."""
        if cookie.origin in ("", origin):
            return True
        source, target = port_of(cookie.origin), port_of(origin)
        return cookie.origin not in self.private and (source == target or (source, target) == (80, 443))

    def binding(self, domain: str, port: int) -> str:
        """The `origin` of a cookie from Chromium, which records the port that set it but not the host."""
        owners = (origin for origin in self.private if port_of(origin) == port and domain in domains_for(origin))
        return min(owners, default=f"//{domain.lstrip('.')}:{port}" if self.signs_in and port > 0 else "")

    def receive(self, url: str, lines: Iterable[str]) -> None:
        """Take a reply's Set-Cookie headers."""
        for line in lines:
            if cookie := _parse(url, line if line.isascii() else line.translate(_TO_STORED)):
                is_bound = self.signs_in or origin_of(url) in self.private
                self.put(cookie._replace(origin=origin_of(url)) if is_bound else cookie)

    def put(self, cookie: Cookie) -> Cookie:
        """Gives the cookie with its creation time, which is that of the cookie that it replaces."""
        old = self._domains.get(cookie.domain, {}).get(cookie.key)
        cookie = cookie._replace(created=old.created if old else time.time())
        text = cookie.name + cookie.value
        fits = max(len(text), len(cookie.path)) <= _COOKIE_BYTES
        if fits and cookie != old and not _UNSENDABLE.search(text + cookie.path):
            self._changes[cookie.key] = cookie
            self._keep(cookie)
        return cookie

    def adopt(self, other: "Jar") -> None:
        for cookie in other.of(other._domains):
            self.put(cookie)

    def of(self, domains: Iterable[str]) -> Iterator[Cookie]:
        """The cookies of these domains, deleted and expired ones included."""
        for domain in domains:
            if domain in self._domains:
                yield from self._domains[domain].values()

    def latest_domains(self, count: int) -> list[str]:
        return list(islice(reversed(self._domains), count))

    def take_changes(self) -> Changes:
        changes, self._changes = self._changes, {}
        return changes

    def merge(self, cookies: Iterable[Cookie]) -> None:
        """Apply the other workers' changes. A change of ours that is not yet saved is newer, and so it stays."""
        for cookie in cookies:
            if cookie.key not in self._changes:
                self._keep(cookie)

    def _keep(self, cookie: Cookie) -> None:
        kept = self._domains[cookie.domain] = self._domains.pop(cookie.domain, {})
        self._count += cookie.key not in kept
        kept[cookie.key] = cookie
        while _is_too_much(kept.values()):
            self._evict(_least_needed(kept.values()).key)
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


def pair(cookie: Cookie) -> str:
    """The cookie as a Cookie header spells it."""
    text = f"{cookie.name}={cookie.value}" if cookie.name else cookie.value
    return text if text.isascii() else text.translate(_FROM_STORED)


def domains_for(url: str) -> list[str]:
    """The domains whose cookies go to this URL. Its host comes first."""
    labels = _host(url).split(".")
    return [".".join(labels), *("." + ".".join(labels[start:]) for start in range(len(labels)))]


def port_of(origin: str) -> int:
    return urlsplit(origin).port or (443 if origin.startswith("https:") else 80)


def _is_too_much(cookies: Collection[Cookie]) -> bool:
    size = sum(len(cookie.name) + len(cookie.value) + 3 for cookie in cookies)
    return len(cookies) > (_DOMAIN_COOKIES if size <= _DOMAIN_BYTES else _LARGE_COOKIES)


def _least_needed(cookies: Collection[Cookie]) -> Cookie:
    """An expired cookie, or else one of middle age: the oldest hold the session, and the newest may be needed next.

    Workers hear of cookies in different orders, and each deletes what it evicts from the database. Going by creation
    time makes them all spare the same ones.
    """
    now = time.time()
    expired = next((cookie for cookie in cookies if cookie.expires <= now), None)
    return expired or sorted(cookies, key=lambda cookie: cookie.created)[len(cookies) // 2]


def _host(url: str) -> str:
    host = host_of(url)
    return f"[{host}]" if ":" in host else host


def _path(url: str) -> str:
    return url[len(origin_of(url)) :].partition("#")[0].partition("?")[0]


def _is_under(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder if folder.endswith("/") else f"{folder}/")


def _parse(url: str, line: str) -> Cookie | None:
    (name, equals, value), *rest = (part.partition("=") for part in line.split(";"))
    name, value = (name.strip(" \t"), value.strip(" \t")) if equals else ("", name.strip(" \t"))
    attributes = {key.strip().lower(): text.strip() for key, _, text in rest}
    host, domain = _host(url), attributes.get("domain", "").lower().removeprefix(".")
    if not (name or (value and "=" not in value)) or not _keeps_its_promise(url, name or value, attributes):
        return None
    if domain not in ("", host) and not (host.endswith(f".{domain}") and domain.endswith(domain_of(host))):
        return None
    path, expires = attributes.get("path", ""), _expiry(attributes)
    same_site = attributes.get("samesite", "").title()
    return Cookie(
        f".{domain}" if domain and not is_address(host) else host,
        path if path.startswith("/") else _path(url).rpartition("/")[0] or "/",
        name,
        value if expires else "",
        expires,
        secure="secure" in attributes,
        http_only="httponly" in attributes,
        same_site=same_site if same_site == "Strict" or (same_site == "None" and "secure" in attributes) else "Lax",
    )


def _keeps_its_promise(url: str, name: str, attributes: dict[str, str]) -> bool:
    """`__Secure-` tells a site that the cookie came over https. `__Host-` adds that no other host can have set it."""
    name = name.lower()
    if name.startswith("__host-") and (attributes.get("domain") or attributes.get("path") != "/"):
        return False
    return not name.startswith(("__host-", "__secure-")) or bool("secure" in attributes and _SECURE.match(url))


def _expiry(attributes: dict[str, str]) -> float:
    now, expires = time.time(), FOREVER
    with suppress(ValueError, OverflowError):
        if "expires" in attributes and (date := parsedate_tz(attributes["expires"])):
            expires = mktime_tz(date)
    with suppress(ValueError, OverflowError):
        if "max-age" in attributes:
            expires = int(now) + int(attributes["max-age"])
    return min(expires, FOREVER) if expires > now else 0
