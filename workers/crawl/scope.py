"""Which URLs belong to a crawl."""

import re

from common import limits
from common.urls import host_of
from common.urls.patterns import Matcher
from models.requests.crawl import SiteRequest
from workers.fetch.domains import domain_of

_ASSET = re.compile(
    r"\.(?:png|jpe?g|gif|webp|avif|svg|ico|bmp|tiff?|mp[34]|m4[av]|webm|mov|avi|mkv|og[gv]|wav|flac|zip|t?gz|bz2|xz|zst|7z"
    r"|rar|tar|exe|msi|dmg|deb|rpm|apk|iso|whl|jar|woff2?|ttf|otf)$",
    re.I,
)


def is_asset(url: str) -> bool:
    """Whether it names an image, a video, an archive or the like, which need not be fetched to be unreadable."""
    return bool(_ASSET.search(_split(url)[1]))


def _split(url: str) -> tuple[str, str]:
    _, _, authority, rest = url.split("/", 3)
    return authority, "/" + rest.partition("#")[0].partition("?")[0]


def _folder(path: str) -> str:
    """`/docs/` for `/docs`, `/docs/` and `/docs/intro.html` alike."""
    parent, _, name = path.rpartition("/")
    return f"{parent}/" if not name or re.search(r"\.[a-z]\w{1,4}$", name, re.I) else f"{path}/"


class Scope:
    def __init__(self, request: SiteRequest, root: str) -> None:
        """`root` is where the start URL led."""
        self._request = request
        authority, path = _split(root)
        bare = authority.removeprefix("www.")
        authorities = (bare, f"www.{bare}") if request.fold_similar else (authority,)
        self._origins = tuple(f"{scheme}://{each}/" for scheme in ("https", "http") for each in authorities)
        asked = _split(request.url)[1] if request.scope == "prefix" else _folder(_split(request.url)[1])
        self._prefix = asked if f"{path}/".startswith(asked) else _folder(path)  # `/docs` may lead to `/docs/intro`.
        self._domain = domain_of(host_of(root)) if request.scope == "domain" else None
        self._included = Matcher(request.include) if request.include else None
        self._excluded = Matcher(request.exclude) if request.exclude else None
        self._unmatched = {"include": set(request.include), "exclude": set(request.exclude)}

    def contains(self, url: str) -> bool:
        if self._domain:
            return domain_of(host_of(url)) == self._domain
        if not url.startswith(self._origins):
            return False
        return self._request.scope == "host" or f"{_split(url)[1]}/".startswith(self._prefix)

    def objection(self, url: str) -> str | None:
        """Why the filters keep a URL out, if they do."""
        if len(url) > limits.URL_LENGTH:
            return "url_too_long"
        for patterns, unmatched in zip((self._included, self._excluded), self._unmatched.values(), strict=True):
            if patterns and unmatched:
                unmatched.difference_update(patterns.matching(url))
        if self._excluded and self._excluded(url):
            return "excluded"
        if self._included and not self._included(url):
            return "not_included"
        return None

    def excluding(self, url: str) -> str | None:
        """The first pattern of `exclude` that matches."""
        matching = self._excluded.matching(url) if self._excluded else []
        return min(matching, key=self._request.exclude.index, default=None)

    def unmatched(self) -> dict[str, list[str]] | None:
        """The patterns that have matched none of the URLs given to `objection`. None for a job without patterns."""
        patterns = {"include": self._request.include, "exclude": self._request.exclude}
        unmatched = {name: [each for each in patterns[name] if each in left] for name, left in self._unmatched.items()}
        return unmatched if any(patterns.values()) else None
