"""Firecrawl's search: one of our search jobs for each source."""

import re
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from api.firecrawl.call import Call
from api.firecrawl.scrape_options import ScrapeOptions
from api.firecrawl.validation import CLOUD, Body, Milliseconds, NeedsCloud, Options, firecrawl_name, only, refuse, typed
from common.urls import host_of
from models import Json
from models.errors import LonglineError, Upstream, job_error
from models.firecrawl import Extras, document, present
from models.requests.fields import Query
from models.requests.search import SearchRequest, Site, is_under
from models.status import ACTIVE

_GRACE_SECONDS = 2  # Time for a job that reaches its timeout to store what it has.
_BUCKETS = {"web": "search", "news": "news", "images": "image"}
_PERIODS = {"d": ("day", 1), "w": ("week", 7), "m": ("month", 31), "y": ("year", 365)}
_SITES = {
    "github": ["github.com"],
    "research": [
        *("arxiv.org", "biorxiv.org", "medrxiv.org", "ncbi.nlm.nih.gov", "nature.com", "science.org", "ieee.org"),
        *("acm.org", "springer.com", "wiley.com", "sciencedirect.com", "plos.org", "researchgate.net"),
    ],
    "pdf": [],
}


def _dates(tbs: str) -> dict[str, Any]:
    if recent := re.fullmatch(r"qdr:([dwmy])([0-9]{0,3})", tbs):
        (name, days), count = _PERIODS[recent[1]], int(recent[2] or 1)
        return {"time_range": name} if count == 1 else {"after": datetime.now(UTC).date() - timedelta(days * count)}
    if re.fullmatch(r"cdr:1(,cd_(min|max):[0-9/]*)+", tbs):
        days_given = re.findall(r"cd_(min|max):([0-9/]+)", tbs)
        return {
            "after" if end == "min" else "before": datetime.strptime(day, "%m/%d/%Y").date() for end, day in days_given
        }
    if tbs:
        refuse(f"the value {tbs[:40]!r}", "it filters by days, as in qdr:d, qdr:w, qdr:m, qdr:y or a cdr:1 range")
    return {}


def _checked_dates(tbs: str) -> str:
    _dates(tbs)
    return tbs


def _country_of(place: str) -> str | None:
    """The code of the country that ends a place such as "Berlin,Germany". The providers take nothing finer."""
    import pycountry  # Slow to import, and few searches need it.

    name = place.rpartition(",")[2].strip()
    try:
        return name if len(name) == 2 else str(pycountry.countries.lookup(name).alpha_2)
    except LookupError:
        return None


class Filters(Options):
    """Given for a whole search, or for one source, which then overrides the search's."""

    tbs: Annotated[str, AfterValidator(_checked_dates)] = ""
    location: str = Field(default="", max_length=500)
    safe: bool | None = None


class SearchSource(Filters):
    type: Literal["web", "news", "images"]


class Category(Options):
    type: Literal["github", "research", "pdf"]


class HitOptions(ScrapeOptions):
    @model_validator(mode="after")
    def _fits_a_search(self) -> Self:
        if self.site_headers:
            refuse("`headers` or `location` in a search", "headers go only to sites that you name")
        if self.uses_model:
            refuse("`json` or `summary` in a search", "scrape the hits for those")
        if self.tracking:
            refuse("`changeTracking` in a search", "scrape the hits to track them")
        return self


class SearchBody(Body, Filters):
    query: Query
    limit: int = Field(default=10, ge=1, le=100)
    sources: list[Annotated[SearchSource, typed({"alexandria": CLOUD})]] = Field(default=[], max_length=20)
    categories: list[Annotated[Category, typed({"developer": CLOUD, "gov": CLOUD})]] = Field(default=[], max_length=20)
    include_domains: list[Site] = Field(default=[], max_length=100)
    exclude_domains: list[Site] = Field(default=[], max_length=100)
    country: str = ""
    lang: Annotated[str, only("", "en", why="its providers go by the query's own language and `country`")] = ""
    timeout: Milliseconds = Field(default=60_000, gt=0, le=86_400_000)
    ignore_invalid_urls: bool = Field(default=False, alias="ignoreInvalidURLs")  # No hit has an invalid URL.
    scrape_options: HitOptions | None = None
    enterprise: NeedsCloud = None
    highlights: bool = True  # Accepted and ignored: a hit has the provider's own snippet.

    def requests(self) -> list[SearchRequest]:
        sources = {source.type: source for source in self.sources or [SearchSource(type="web")]}
        return [self._request(source) for source in sources.values()]

    def _request(self, source: SearchSource) -> SearchRequest:
        categories = [category.type for category in self.categories]
        fields = _dates(source.tbs or self.tbs)
        options = self.scrape_options
        if options and options.formats and "formats" in options.model_fields_set and source.type != "images":
            fields |= options.page_fields([], self.origin)
            fields |= {"extract_count": self.limit, "extract_timeout": fields["page_timeout"]}
        place = source.location or self.location
        return SearchRequest(
            query=self.query,
            workflow=source.type,
            limit=self.limit,
            timeout=self.timeout / 1_000,
            region=(place and _country_of(place)) or self.country or None,
            safe_search=self.safe if source.safe is None else source.safe,
            include_sites=self.include_domains + [site for name in categories for site in _SITES[name]],
            exclude_sites=self.exclude_domains,
            file_type="pdf" if "pdf" in categories else None,
            **fields,
        )

    def location_warnings(self) -> list[str]:
        warnings = []
        for place in filter(None, (filters.location for filters in (self, *self.sources))):
            if not (country := _country_of(place)):
                warnings.append(f"`location` {place!r} ends in no known country, so it was not applied")
            elif "," in place:
                warnings.append(f"Of `location` {place!r}, only the country ({country}) was applied")
        return warnings

    def category_of(self, url: str) -> str | None:
        names = [category.type for category in self.categories]
        return next((name for name in names if is_under(host_of(url), _SITES[name])), "pdf" if "pdf" in names else None)


async def answer(call: Call) -> Json:
    service, caller, body = call.service, call.caller, await call.body(SearchBody)
    requests = body.requests()
    for request in requests:  # So that none is started, and paid for, if another must be refused.
        service.providers.check(request)
    started = [await service.submit(request, caller) for request in requests]
    data, warnings = {}, body.location_warnings()
    errors: list[LonglineError] = []
    for request, job in zip(requests, started, strict=True):
        source = request.workflow
        job = await service.get(job["id"], caller, request.timeout + _GRACE_SECONDS)
        if job["status"] in ACTIVE or job["status"] == "cancelled":
            await service.cancel(job["id"], caller)
            errors.append(Upstream("timeout", f"The {source} search did not end within {request.timeout:g} s"))
        elif job["error"]:
            errors.append(job_error(job["error"]["code"], job["error"]["message"]))
        else:
            found = [hit async for hit in service.all_results(job["id"], caller) if hit["bucket"] == _BUCKETS[source]]
            extras = Extras.of(job)
            data[source] = [_hit(body, source, hit, place, extras) for place, hit in enumerate(found, 1)]
            warnings += _warnings(job, found)
    if not data:
        raise errors[0]
    warning = "; ".join(dict.fromkeys([*(error.message for error in errors), *warnings])) or None
    return present(id=started[0]["id"], data=data, warning=warning, creditsUsed=0)


def _hit(body: SearchBody, source: str, hit: Json, position: int, extras: Extras) -> Json:
    about = hit["metadata"]
    shown = {"url": hit["url"], "title": hit["title"], "position": position}
    if source == "web":
        shown |= present(description=hit["snippet"], category=body.category_of(hit["url"]))
    elif source == "news":
        date = hit["published"] or about.get("age")
        shown |= present(snippet=hit["snippet"], date=date, imageUrl=about.get("thumbnail") or None)
    else:
        sizes = {f"image{side.title()}": about.get(side) for side in ("width", "height")}
        shown |= present(imageUrl=about.get("image_url") or None)
        shown |= {name: size for name, size in sizes.items() if isinstance(size, int)}
    if hit["status_code"]:  # Its page was read.
        shown |= document(hit | {"url": about.get("final_url", hit["url"])}, extras)
    return shown


def _warnings(job: Json, hits: list[Json]) -> list[str]:
    summary = job["summary"]
    names = dict.fromkeys(("after", "before", "time_range"), "tbs") | {"safe_search": "safe"}
    warnings = [
        f"{provider} could not apply `{names.get(name) or firecrawl_name(name)}`"
        for provider, filters in summary["unapplied"].items()
        for name in filters
    ]
    if job["stop_reason"] == "provider_failed":
        warnings.append("A search provider failed, so hits may be missing")
    return warnings + [
        f"{hit['url']} was not scraped: {hit['extract_error']['message']}" for hit in hits if "extract_error" in hit
    ]
