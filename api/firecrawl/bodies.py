"""The bodies of scrape, batch, crawl and map, and the requests that they become."""

from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from api.firecrawl import paths
from api.firecrawl.scrape_options import Location, ScrapeOptions
from api.firecrawl.validation import Body, Milliseconds, NeedsModel, Options, Url, refuse, refused, web_url
from common import limits
from models.errors import Invalid
from models.requests import CrawlRequest, MapRequest, ScrapeRequest
from models.requests.fields import Headers, JobId, ShortText

_MAX_CONCURRENCY = 1_024
_MODEL_SECONDS = 180
_MAP_LINKS = 100_000


def _regex(text: str) -> str:
    paths.on_url(text)
    return text


Regex = Annotated[str, Field(max_length=limits.PATTERN_LENGTH), AfterValidator(_regex)]
Event = Literal["started", "page", "completed", "failed"]


class Webhook(Options):
    url: Url
    headers: Headers = Field(default={})
    metadata: dict[ShortText, ShortText] = Field(default={})
    events: list[Event] = Field(default=["started", "page", "completed", "failed"], min_length=1)

    @model_validator(mode="after")
    def _one_last_event(self) -> Self:
        if "failed" in self.events and "completed" not in self.events:
            refuse("`failed` without `completed` in `events`", "a job's end is one event here")
        return self


class JobBody(Body):
    """What a crawl and a batch share."""

    webhook: Annotated[Webhook, BeforeValidator(lambda it: {"url": it} if isinstance(it, str) else it)] | None = None
    max_concurrency: int | None = Field(default=None, ge=1)

    def job_fields(self, options: ScrapeOptions, urls: list[str]) -> dict[str, Any]:
        hook = self.webhook
        fields = options.page_fields(urls, self.origin, tells_failure=not hook or "failed" in hook.events)
        if hook:
            events = dict.fromkeys(event if event in ("started", "page") else "finished" for event in hook.events)
            fields["webhook"] = hook.model_dump() | {"events": list(events), "style": "firecrawl"}
        if self.max_concurrency:
            fields["concurrency"] = min(self.max_concurrency, _MAX_CONCURRENCY)
        return fields | {"timeout": limits.JOB_SECONDS}  # Firecrawl's jobs have no time limit.


class ScrapeBody(ScrapeOptions):
    url: Annotated[str, AfterValidator(lambda text: web_url(text) and text)]  # As it was given, for `sourceURL`.

    def request(self) -> ScrapeRequest:
        urls = [web_url(self.url)]
        timeout = self.seconds if self.timeout else 2 * self.seconds  # Leaves time for one retry.
        timeout += _MODEL_SECONDS if self.uses_model and not self.timeout else 0
        return ScrapeRequest(urls=urls, timeout=timeout, **self.page_fields(urls, self.origin, meta_tags=True))


class BatchBody(ScrapeOptions, JobBody):
    urls: list[str] = Field(min_length=1, max_length=limits.URLS_PER_JOB)
    ignore_invalid_urls: bool = Field(default=True, alias="ignoreInvalidURLs")
    append_to_id: JobId | None = None

    def request(self) -> tuple[ScrapeRequest, list[str]]:
        """The request, and the URLs that it leaves out."""
        urls, invalid, why = [], [], ""
        for text in self.urls:
            try:
                urls.append(web_url(text))
            except ValueError as error:
                invalid.append(text)
                why = why or str(error)
        if invalid and not (urls and self.ignore_invalid_urls):
            raise Invalid("invalid_request", f"urls: {why}")
        return ScrapeRequest(urls=urls, **self.job_fields(self, urls)), invalid


class SiteBody(Body):
    """What a crawl and a map share."""

    url: Url
    include_paths: list[Regex] = Field(default=[], max_length=limits.PATTERNS)
    exclude_paths: list[Regex] = Field(default=[], max_length=limits.PATTERNS)
    regex_on_full_url: bool = Field(default=False, alias="regexOnFullURL")
    sitemap: Literal["include", "skip", "only"] = "include"
    max_discovery_depth: int | None = Field(default=None, ge=0, le=1_000_000)
    ignore_robots_txt: bool = False
    robots_user_agent: Annotated[None, refused("robots.txt is read for the name that this server sends")] = None

    def site_fields(self, *, subdomains: bool, any_path: bool) -> dict[str, Any]:
        translate = paths.on_url if self.regex_on_full_url else paths.on_path
        path = "/" if any_path else urlsplit(self.url).path
        # Firecrawl gives a sitemap's pages depth 0, like the start page.
        sitemap = "only" if self.max_discovery_depth == 0 and self.sitemap == "include" else self.sitemap
        return {
            "url": self.url,
            # Prefer a scope to path patterns: a scope moves with a start URL that redirects.
            "scope": "domain" if subdomains else "host" if path == "/" else "prefix",
            "include": list(map(translate, self.include_paths)),
            "exclude": list(map(translate, self.exclude_paths)) + (paths.outside(path) if subdomains else []),
            "sitemap": sitemap,
            "max_depth": None if sitemap == "only" else self.max_discovery_depth,
            "respect_robots": not self.ignore_robots_txt,
            "skip_junk": False,  # Firecrawl's callers expect every URL in scope.
        }


class CrawlBody(SiteBody, JobBody):
    limit: int = Field(default=10_000, ge=1, le=limits.PAGES_PER_JOB)
    crawl_entire_domain: bool = False
    allow_subdomains: bool = False
    allow_external_links: bool = False
    ignore_query_parameters: bool = False
    deduplicate_similar_urls: bool = Field(default=True, alias="deduplicateSimilarURLs")
    delay: float = Field(default=0, ge=0, le=60)
    scrape_options: ScrapeOptions = Field(default_factory=ScrapeOptions)
    prompt: NeedsModel = None

    def request(self) -> CrawlRequest:
        return CrawlRequest(
            **self.site_fields(subdomains=self.allow_subdomains, any_path=self.crawl_entire_domain),
            **self.job_fields(self.scrape_options, [self.url]) | ({"concurrency": 1} if self.delay else {}),
            max_pages=self.limit,
            external=self.allow_external_links,
            ignore_query=self.ignore_query_parameters,
            fold_similar=self.deduplicate_similar_urls,
            delay=self.delay,
        )


class MapBody(SiteBody):
    search: str = Field(default="", max_length=limits.PATTERN_LENGTH)
    limit: int = Field(default=5_000, ge=1, le=_MAP_LINKS)
    include_subdomains: bool = True
    ignore_query_parameters: bool = True
    filter_by_path: bool = True
    timeout: Milliseconds = Field(default=60_000, gt=0, le=86_400_000)
    headers: Headers = Field(default={})
    location: Location = Location()
    # Accepted and ignored: there is no index or cache of maps, so the site is always asked.
    use_index: bool = True
    ignore_cache: bool = False

    def request(self) -> MapRequest:
        page = ScrapeOptions(headers=self.headers, location=self.location).page_fields([self.url], self.origin)
        return MapRequest(
            **self.site_fields(subdomains=self.include_subdomains, any_path=not self.filter_by_path),
            max_pages=_MAP_LINKS if self.search else self.limit,  # The best match may be found last.
            ignore_query=self.ignore_query_parameters,
            fold_similar=True,
            headers=page["headers"],
            timeout=self.timeout / 1_000,
        )
