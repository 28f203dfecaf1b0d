"""Web, code and docs searches."""

import re
from datetime import UTC, date, datetime, timedelta
from typing import Annotated, ClassVar, Literal, Self

from pydantic import AfterValidator, Field, StringConstraints, field_validator, model_validator

from common.providers import backend_names, check_ability
from common.urls import host_of, mask, origin_of, parse_url
from common.urls.patterns import Matcher
from models.requests.fields import JobId, Query, Seconds, ShortText
from models.requests.job import JobRequest
from models.requests.pages import PageRequest, ReadOptions

_DAYS = {"day": 1, "week": 7, "month": 31, "year": 365}
_FILTERS = (
    *("region", "safe_search", "after", "before", "time_range", "include_sites", "exclude_sites"),
    *("include_keywords", "exclude_keywords", "file_type", "lens"),
)


def _site(text: str) -> str:
    url = parse_url(text.lstrip("*."))
    if url != f"{origin_of(url)}/" or not re.fullmatch(r"[\w.-]+", host_of(url)):
        raise ValueError(f"{mask(text)!r} is not a site; give a host name such as example.org, with no path")
    return host_of(url).rstrip(".")


def _keyword(text: str) -> str:
    # No search engine has an escape for a quote inside a phrase.
    if not (words := text.replace('"', " ").split()):
        raise ValueError("a keyword cannot be blank")
    return " ".join(words)


def _region(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z]{2}", text):
        raise ValueError("a region is a two-letter country code, such as DE")
    return {"UK": "GB"}.get(text.upper(), text.upper())


def _file_type(text: str) -> str:
    if not re.fullmatch(r"\.?[A-Za-z0-9]{1,10}", text):
        raise ValueError("a file type is an extension, such as pdf")
    return text.lstrip(".").lower()


def _repository(text: str) -> str:
    name = re.sub(r"^(https?://)?github\.com/|(\.git)?/?$", "", text)
    if not re.fullmatch(r"[\w.-]+/[\w.-]+", name):
        raise ValueError("a repository looks like owner/name")
    return name


Site = Annotated[Query, AfterValidator(_site)]
Keyword = Annotated[Query, AfterValidator(_keyword)]
Name = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=500, pattern=r'^[^\x00-\x1f"]*$')
]


def check_kagi_can_read(request: PageRequest) -> None:
    """Kagi's Extract API takes only addresses and gives only its own Markdown, so other page options cannot hold."""
    options = {*ReadOptions.model_fields, "wait_for", "scroll", "actions", "headers", "cookies", "proxy"}
    options |= {"mobile", "viewport"}
    given = list(request.model_dump(include=options, exclude_defaults=True))
    if request.render == "always":
        given.append("render")
    if given:
        raise ValueError(f"Kagi reads pages in its own way, so it cannot take `{given[0]}`")


class LookupRequest(JobRequest):
    """A query for outside providers."""

    query: Query
    backends: list[ShortText] = Field(default=[], max_length=20)
    """Providers to ask at once, or `all` usable ones. Without them, the default."""
    limit: int = Field(default=10, ge=1, le=100)
    search_timeout: float = Field(default=20, gt=0, le=600)
    """Seconds that each provider has to answer, retries included."""
    timeout: Seconds = 300
    """Seconds from the job's start."""

    @property
    def ability(self) -> str:
        """What a provider must be able to do, as `common.providers.SERVICES` lists it."""
        return self.kind

    @field_validator("backends")
    @classmethod
    def _known_backends(cls, given: list[str]) -> list[str]:
        return backend_names(given, cls.kind)

    @model_validator(mode="after")
    def _able_backends(self) -> Self:
        check_ability(self.backends, self.ability)
        return self


class SearchRequest(LookupRequest, PageRequest):
    """The page options say how the hits of `extract_count` are read."""

    kind: ClassVar[str] = "search"

    limit: int = Field(default=10, ge=1, le=1_024)
    workflow: Literal["web", "images", "videos", "news", "podcasts"] = "web"
    page: int = Field(default=1, ge=1, le=10)
    """Which run of `limit` hits to give."""
    region: Annotated[Query, AfterValidator(_region)] | None = None
    """A two-letter country code."""
    safe_search: bool | None = None
    """Without it, each provider's own default."""
    after: date | None = None
    """Published on or after this day."""
    before: date | None = None
    """Published on or before this day."""
    time_range: Literal["day", "week", "month", "year"] | None = None
    """Published within the last day, week, month or year."""
    include_sites: list[Site] = Field(default=[], max_length=100)
    """Host names. Each covers its subdomains."""
    exclude_sites: list[Site] = Field(default=[], max_length=100)
    include_keywords: list[Keyword] = Field(default=[], max_length=100)
    """Words or phrases that a hit must all have."""
    exclude_keywords: list[Keyword] = Field(default=[], max_length=100)
    file_type: Annotated[Query, AfterValidator(_file_type)] | None = None
    """An extension, such as `pdf`."""
    lens: Name | None = None
    """A Kagi lens: its id, its address, or the name of a built-in one."""
    extract_count: int = Field(default=0, ge=0, le=100)
    """Read this many of the top hits into Markdown."""
    extract_timeout: float = Field(default=30, gt=0, le=600)
    """Seconds for reading each hit."""
    extract_via: Literal["longline", "kagi"] = "longline"
    """`kagi` has Kagi's Extract API read the hits."""
    since: JobId | None = None
    """Mark each hit new, same or removed against an earlier search: its id, `last` or `none`."""
    changes_only: bool = False
    """With `since`, leave the hits that were there before out of what is read back."""

    @property
    def ability(self) -> str:
        return self.workflow

    def filters(self) -> list[str]:
        """The names of the filters that are set."""
        return [name for name in _FILTERS if getattr(self, name) not in (None, [])]

    def earliest(self) -> date | None:
        """The first day that `after` or `time_range` admits."""
        return datetime.now(UTC).date() - timedelta(_DAYS[self.time_range]) if self.time_range else self.after

    @model_validator(mode="after")
    def _possible_mix(self) -> Self:
        if self.changes_only and not self.since:
            raise ValueError("`changes_only` needs `since`")
        if self.after and self.before and self.after > self.before:
            raise ValueError("`after` is later than `before`")
        if self.time_range and (self.after or self.before):
            raise ValueError("give either `time_range` or the dates `after` and `before`")
        for site in self.include_sites:
            if is_under(site, self.exclude_sites):
                raise ValueError(f"{site} is in `include_sites`, but `exclude_sites` rules it out")
        if both := {*map(str.casefold, self.include_keywords)} & {*map(str.casefold, self.exclude_keywords)}:
            raise ValueError(f"{min(both)!r} is in both `include_keywords` and `exclude_keywords`")
        if self.lens and (self.include_sites or self.exclude_sites or self.file_type or self.time_range):
            raise ValueError("Kagi ignores `lens` once sites, `file_type` or `time_range` are given")
        if self.extract_via == "kagi":
            if not self.extract_count:
                raise ValueError("`extract_via` needs `extract_count`")
            check_kagi_can_read(self)
        return self


class CodeRequest(LookupRequest):
    kind: ClassVar[str] = "code"

    language: Name | None = None
    regex: bool = False
    """The query is a regular expression (RE2). Otherwise it is literal text."""
    repository: Annotated[Query, AfterValidator(_repository)] | None = None
    """Only this repository, as `owner/name`."""
    path: Name | None = None
    """Only files whose path holds this text."""

    @property
    def ability(self) -> str:
        return "regex" if self.regex else "literal"

    @model_validator(mode="after")
    def _valid_regex(self) -> Self:
        if self.regex:
            Matcher([f"re:{self.query}"])
        return self


class DocsRequest(LookupRequest):
    kind: ClassVar[str] = "docs"

    query: Annotated[Query, StringConstraints(max_length=500)]
    library: Name | None = None
    """A name, or an id such as `/pallets/flask`. Without it, the library that best matches the query."""
    resolve: bool = False
    """List the libraries that match the query, with their ids."""
    tokens: int = Field(default=4_000, ge=100, le=100_000)
    """The budget for all passages together."""

    @model_validator(mode="after")
    def _one_purpose(self) -> Self:
        if self.resolve and self.library:
            raise ValueError("`resolve` looks for a library, so it cannot go with `library`")
        return self


def is_under(host: str, sites: list[str]) -> bool:
    return any(host == site or host.endswith(f".{site}") for site in sites)
