"""Crawl, map and scrape: the jobs that work through a queue of URLs (the frontier)."""

from typing import ClassVar, Literal, Self

from pydantic import Field, model_validator

from common import limits
from models.requests.fields import JobId, Pattern, Schema, Seconds, Selector, ShortText, Url
from models.requests.job import Webhook
from models.requests.pages import Action, Credentials, PageRequest
from models.requests.records import RecordRequest
from models.requests.search import check_kagi_can_read

OUTAGE_TIMEOUT = 1_800


class Login(Schema):
    url: Url
    """The page with the sign-in form."""
    actions: list[Action] = Field(default=[], max_length=50)
    """What fills in the form and sends it."""
    success: Selector
    """A CSS selector that only a signed-in page matches."""


class FrontierRequest(PageRequest):
    outage_timeout: float = Field(default=OUTAGE_TIMEOUT, ge=0, le=limits.JOB_SECONDS)
    """Seconds to wait for a site that breaks in mid-job, before the job ends as partial."""
    login: Login | None = None
    """Sign in once in the browser for the whole job, and again whenever the session ends."""

    @property
    def has_credentials(self) -> bool:
        return bool(self.login) or super().has_credentials


class Comparing(FrontierRequest):
    since: JobId | None = None
    """Mark each page new, changed, same or removed against an earlier job: its id, `last` or `none`."""
    changes_only: bool = False
    """With `since`, leave unchanged pages out of what is read back."""

    @model_validator(mode="after")
    def _check_since(self) -> Self:
        if self.changes_only and not self.since:
            raise ValueError("`changes_only` needs `since`")
        if self.since:
            self.max_age = 0  # A cached page would hide a change.
        return self


class SiteRequest(FrontierRequest):
    url: Url
    max_pages: int = Field(default=1_000, ge=1, le=limits.PAGES_PER_JOB)
    """Pages that were read plus pages that failed."""
    max_depth: int | None = Field(default=None, ge=0, le=1_000_000)
    """Link hops from the start page."""
    scope: Literal["host", "path", "prefix", "domain"] = "host"
    """Stay on the start page's host, in its folder, under its path as a string prefix, or within its domain."""
    include: list[Pattern] = Field(default=[], max_length=limits.PATTERNS)
    """Globs, or `re:` and a regular expression, for the path and query."""
    exclude: list[Pattern] = Field(default=[], max_length=limits.PATTERNS)
    """The same, for URLs to keep out."""
    ignore_query: bool = False
    """URLs that differ only in their query are one page."""
    fold_similar: bool = False
    """URLs that differ only in scheme, `www.`, a last slash or `index.html` are one page."""
    skip_junk: bool = True
    """Leave out copies of pages, and traps such as filters, edit forms and endless calendars."""
    external: bool = False
    """Also read the pages outside the scope that are linked from inside it."""
    sitemap: Literal["include", "skip", "only"] = "include"
    """Follow sitemaps and links, links alone, or sitemaps alone."""

    def start_urls(self) -> list[str]:
        return [self.url]


class MapRequest(SiteRequest):
    kind: ClassVar[str] = "map"


class CrawlRequest(RecordRequest, Comparing, SiteRequest):
    kind: ClassVar[str] = "crawl"


class ScrapeRequest(RecordRequest, Comparing):
    kind: ClassVar[str] = "scrape"

    urls: list[Url] = Field(min_length=1, max_length=limits.URLS_PER_JOB)
    llms_txt: bool = False
    """Read each site's `/llms.txt` in place of the page, where the site has one."""
    via: Literal["longline", "kagi"] = "longline"
    """`kagi` has Kagi's Extract API read the pages."""

    def start_urls(self) -> list[str]:
        return self.urls

    @model_validator(mode="after")
    def _kagi_takes_no_options(self) -> Self:
        if self.via == "kagi":
            check_kagi_can_read(self)
            for name in ("llms_txt", "login", "fields", "extract"):
                if getattr(self, name):
                    raise ValueError(f"Kagi reads pages in its own way, so it cannot take `{name}`")
        return self


class ResumeRequest(Schema):
    max_pages: int | None = Field(default=None, ge=1, le=limits.PAGES_PER_JOB)
    timeout: Seconds | None = None
    outage_timeout: float | None = Field(default=None, ge=0, le=limits.JOB_SECONDS)
    retry_failed: bool = False
    """Also try the failed pages again."""
    only_failed: bool = False
    """Retry the failed pages and leave the rest of the frontier alone."""
    headers: Credentials | None = None
    """Secrets are erased when a job ends, so a job that had them needs them again."""
    cookies: Credentials | None = None
    proxy: ShortText | None = None
    actions: list[Action] | None = None
    login: Login | None = None
    webhook: Webhook | None = None
