"""Each tool's arguments: some fields of a request schema, with tighter limits. That schema validates them again."""

from datetime import date
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, AliasChoices, BeforeValidator, Field, model_validator

from common.providers import SERVICES
from models.requests.fields import MAX_INT, JobId, Position, Query, Schema
from models.status import Outcome

PAGE_CHARS = 6_000


def _unmasked(url: str) -> str:
    if "=***" in url:
        raise ValueError(
            "a secret in this URL was masked as ***, so it leads elsewhere; only the user has the real one"
        )
    return url


def _backends(kind: str) -> Any:
    names = ", ".join(name for name, service in SERVICES.items() if service.kind == kind)
    return Field(default=[], description=f"Providers to ask at once ({names}), or `all`. Omit for the default.")


_listed = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
Address = Annotated[str, AfterValidator(_unmasked)]
Addresses = Annotated[list[Address], _listed]
Texts = Annotated[list[str], _listed]
Chars = Annotated[int, Field(ge=0, le=MAX_INT, description="Characters to show of each page. The rest stays readable.")]
Limit = Annotated[int, Field(ge=1, le=100, description="Hits to give.")]
Timeout = Annotated[float, Field(gt=0, le=600, description="Seconds. After that it returns what it has.")]


class Arguments(Schema):
    def fields(self) -> dict[str, Any]:
        """The arguments that are fields of the job's request."""
        return self.model_dump(exclude={"max_chars"}, exclude_none=True)


class _Records(Arguments):
    selectors: dict[str, Any] | None = Field(default=None, alias="fields")
    """Give records, not text: CSS selectors by name, as in {"name": "h2", "price": ".price:number", "link": "a@href"}.
    A selector may end in @ATTRIBUTE, then :number, :date or :markdown, then :all."""
    each: str | None = None
    """Make a record of `fields` for each match of this CSS selector."""
    extract: dict[str, Any] | None = None
    """{"schema": JSON Schema, "prompt": text} has the server's language model give records. Use it only if asked."""
    max_tokens: int | None = Field(default=None, ge=1)
    """The most that this model may use."""
    format: Literal["markdown", "data", "summary"] | None = None
    """Markdown unless given. `data` gives the products, articles, events, jobs and recipes that pages declare."""

    def fields(self) -> dict[str, Any]:
        fields = super().fields()
        if name := fields.pop("format", None):
            fields["formats"] = [name]
        if selectors := fields.pop("selectors", None):
            fields["fields"] = selectors
        return fields


class _Pages(_Records):
    render: Literal["auto", "always", "never"] = "auto"
    """Whether to run the page's scripts in a browser. `auto` does when the page needs it."""
    extractor: Literal["auto", "reader", "full"] = "auto"
    """`auto` keeps the main content; `full` keeps the whole body."""
    keep_selectors: Texts = Field(default=[])
    """Read only the elements that these CSS selectors match."""
    comments: bool = False
    """True keeps readers' comments under an article."""
    links: bool = True
    """False leaves out the addresses of links, which saves room."""
    images: bool = True
    max_age: float = 0
    """Accept a cached page of at most this many seconds."""
    since: JobId | None = None
    """Mark each page new, changed, same or removed against this job id, or `last`: the same call before."""
    changes_only: bool = False
    """With `since`, leave out the unchanged pages."""


class Scrape(_Pages):
    urls: Addresses = Field(min_length=1, max_length=20, validation_alias=AliasChoices("urls", "url"))
    max_chars: Chars = PAGE_CHARS
    format: Literal["markdown", "text", "html", "raw_html", "links", "data", "summary"] | None = None  # type: ignore[assignment]
    """Markdown unless given. `data` gives what the page declares in JSON-LD, microdata and Open Graph."""
    drop_selectors: Texts = Field(default=[])
    """Leave out the elements that these CSS selectors match."""
    wait_for: str | None = None
    """Render, and wait until this CSS selector matches."""
    scroll: int = 0
    """Render, and scroll to the bottom at most this many times."""
    llms_txt: bool = False
    """Read the site's /llms.txt in place of the page, where it has one."""
    timeout: Timeout = 120


class _Site(Arguments):
    url: Address
    """Where to start: a page or a sitemap."""
    scope: Literal["host", "path", "domain"] = "host"
    """`path` stays under the start URL's folder; `domain` takes in subdomains."""
    include: Texts = Field(default=[])
    """Follow only these paths: globs such as /docs/*, or `re:` and a regular expression."""
    exclude: Texts = Field(default=[])
    sitemap: Literal["include", "skip", "only"] = "include"
    skip_junk: bool = True
    """Leave out copies and traps."""


class Map(_Site):
    max_pages: int = Field(default=500, ge=1, le=10_000)
    max_depth: int = Field(default=3, ge=0)
    """Link hops from the start page."""
    timeout: Timeout = 180


class Crawl(_Pages, _Site):
    max_pages: int = Field(default=30, ge=1, le=1_000)
    max_depth: int = Field(default=3, ge=0)
    """Link hops from the start page."""
    timeout: Timeout = 180
    max_chars: Chars = PAGE_CHARS


class StartCrawl(_Pages, _Site):
    max_pages: int = Field(default=1_000, ge=1)
    max_depth: int | None = Field(default=None, ge=0)
    """Link hops from the start page. Omit for no limit."""
    timeout: float = Field(default=3_600, gt=0)
    """Seconds."""


class Search(Arguments):
    query: str
    limit: Limit = 10
    backends: Texts = _backends("search")
    workflow: Literal["web", "images", "videos", "news", "podcasts"] = "web"
    page: int = Field(default=1, ge=1)
    """Which run of `limit` hits to give."""
    include_sites: Texts = Field(default=[])
    """Host names, such as example.org."""
    exclude_sites: Texts = Field(default=[])
    include_keywords: Texts = Field(default=[])
    """Words or phrases that a hit must all have."""
    exclude_keywords: Texts = Field(default=[])
    time_range: Literal["day", "week", "month", "year"] | None = None
    after: date | None = None
    """Published on or after this day, as YYYY-MM-DD."""
    before: date | None = None
    region: str | None = None
    """A two-letter country code."""
    safe_search: bool | None = None
    file_type: str | None = None
    """An extension, such as pdf."""
    lens: str | None = None
    """A Kagi lens."""
    extract_count: int = Field(default=0, ge=0, le=20)
    """Also read this many of the top hits into Markdown."""
    max_chars: Chars = PAGE_CHARS
    timeout: Timeout = 120


class Research(Arguments):
    query: str
    """The question, in plain words."""
    seeds: Addresses = Field(default=[], max_length=20)
    """Pages to start from. Without them, a web search gives the first pages."""
    backends: Texts = _backends("search")
    depth: int = Field(default=1, ge=0)
    """Link hops from the first pages. From a site's front page, use 3 or 4."""
    max_pages: int = Field(default=12, ge=1, le=100)
    order: Literal["best", "breadth"] = "best"
    scorer: Literal["local", "words", "jev"] = "local"
    """`jev` sends page text to an outside service: use it only if the user asks."""
    site_search: bool = True
    """Also send the query's keywords to the search of the seeds' sites."""
    threshold: float | None = Field(default=None, ge=0, le=1)
    """The score that a link needs to be followed."""
    max_chars: Chars = PAGE_CHARS
    timeout: Timeout = 180


class Code(Arguments):
    query: str
    """Text as it stands in the code, not a question."""
    regex: bool = False
    """The query is a regular expression (RE2)."""
    language: str | None = None
    repository: str | None = None
    """As owner/name."""
    path: str | None = None
    """Text in the file's path."""
    limit: Limit = 10
    backends: Texts = _backends("code")
    timeout: Timeout = 60


class Docs(Arguments):
    query: Query = Field(max_length=500)
    library: str | None = None
    """A name, or an id such as /pallets/flask. Without it, the library that best matches the query."""
    resolve: bool = False
    """List the libraries that match the query, with their ids."""
    tokens: int | None = None
    """The budget for a library's passages: 4,000 unless given."""
    job_id: JobId | None = None
    """Search the pages that this crawl has read, in place of a library."""
    after: int = Field(default=0, ge=0, le=100)
    """With `job_id`, skip this many passages."""
    limit: Limit = 10
    timeout: Timeout = 60

    def fields(self) -> dict[str, Any]:
        return self.model_dump(exclude={"after"}, exclude_none=True)

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if self.job_id and (self.library or self.resolve or self.tokens):
            raise ValueError("`job_id` searches a crawl, so it cannot go with `library`, `resolve` or `tokens`")
        if self.after and not self.job_id:
            raise ValueError("`after` needs `job_id`")
        return self


class Cancel(Arguments):
    job_id: JobId


class Status(Arguments):
    job_id: JobId
    wait: float = Field(default=0, ge=0, le=600)
    """Seconds to wait for the job to end."""


class Results(Arguments):
    job_id: JobId
    after: Position = 0
    """Start after the result with this number."""
    seq: int | None = Field(default=None, ge=1, le=MAX_INT)
    """Read only the result with this number."""
    offset: Position = 0
    """Start the first result's text at this character."""
    max_chars: Chars = PAGE_CHARS
    outcome: Outcome | None = None
    url_contains: Query | None = None


_CRON = "Minute, hour, day, month and weekday, such as `0 3 * * *`."
_TIMEZONE = "The user's IANA time zone, such as Europe/Berlin."


class Schedule(_Records):
    kind: Literal["crawl", "scrape", "search"]
    cron: str = Field(description=_CRON)
    timezone: str = Field(default="UTC", description=_TIMEZONE)
    name: str | None = None
    url: Address | None = None
    """For a crawl: where to start."""
    urls: Addresses | None = Field(default=None, max_length=100)
    """For a scrape: the pages to watch."""
    query: str | None = None
    """For a search."""
    max_pages: int | None = Field(default=None, ge=1)
    """For a crawl: 1,000 unless given."""
    scope: Literal["host", "path", "domain"] | None = None
    include: Texts | None = None
    """For a crawl: follow only these paths, as globs."""
    exclude: Texts | None = None
    keep_selectors: Texts | None = None
    """Watch only the elements that these CSS selectors match."""
    changes_only: bool = True
    """A run's results leave out what is the same as in the run before."""

    def fields(self) -> dict[str, Any]:
        request = super().fields()
        if self.kind == "scrape" and self.url and not self.urls:
            request["urls"] = [request.pop("url")]
        return {name: request.pop(name, None) for name in ("kind", "cron", "timezone", "name")} | {"request": request}


class Schedules(Arguments):
    schedule_id: JobId | None = None
    """List this schedule's runs."""
    after: Position = 0
    """Skip this many."""


class ChangeSchedule(Arguments):
    schedule_id: JobId
    action: Literal["run", "pause", "resume", "edit", "delete"]
    cron: str | None = Field(default=None, description=f"For `edit`. {_CRON}")
    timezone: str | None = Field(default=None, description=f"For `edit`. {_TIMEZONE}")
    name: str | None = None

    def fields(self) -> dict[str, Any]:
        paused = {"pause": True, "resume": False}.get(self.action)
        return self.model_dump(include={"cron", "timezone", "name"}) | {"paused": paused}

    @model_validator(mode="after")
    def _only_an_edit_has_values(self) -> Self:
        if (self.action == "edit") != bool(self.cron or self.timezone or self.name):
            raise ValueError("`edit` needs `cron`, `timezone` or `name`, and no other action takes them")
        return self
