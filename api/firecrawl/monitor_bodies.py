"""The bodies that create and update a monitor, and the schedules that they become."""

import re
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from api.firecrawl.bodies import BatchBody, CrawlBody
from api.firecrawl.scrape_options import ChangeTracking, ScrapeOptions
from api.firecrawl.validation import CLOUD, Body, Options, Url, refuse, refused
from common import limits
from models import Json
from models.firecrawl import present
from models.requests import JobRequest
from models.requests.fields import Headers, JobId, Query, ShortText
from models.requests.job import Webhook
from models.requests.schedules import Cron, Name, ScheduleChanges, Timezone
from models.requests.search import SearchRequest, Site
from models.store.jobs import MASK
from models.store.recurring.monitors import MonitorChanges, Part

_NO_JUDGE = f"changes are not judged against a goal, since {CLOUD}. `judgeEnabled: false` reports every change"
_EVENTS = {"monitor.page": "page", "monitor.check.completed": "finished"}
_PERIODS = {"every minute": "* * * * *", "every hour": "@hourly", "every day": "@daily", "every week": "@weekly"}


def cron_of(text: str) -> str:
    """The cron line for one of the phrases that Firecrawl documents."""
    words = " ".join(text.lower().split())
    if words in ("hourly", "daily", "weekly", "monthly", *_PERIODS):
        return _PERIODS.get(words, f"@{words}")
    if every := re.fullmatch(r"every ([1-9][0-9]?) (minute|hour)s?(?: starting at :([0-5][0-9]))?", words):
        step, unit, minute = int(every[1]), every[2], int(every[3] or 0)
        if (60 if unit == "minute" else 24) % step:
            raise ValueError(f"{step} {unit}s do not divide {'an hour' if unit == 'minute' else 'a day'} evenly")
        if unit == "hour":
            return f"{minute} */{step} * * *"
        return f"{minute % step}-59/{step} * * * *" if minute % step else f"*/{step} * * * *"
    if daily := re.fullmatch(r"(?:daily|every day) at ([0-9]{1,2})(?::([0-5][0-9]))? ?([ap]m)?", words):
        hour, half = int(daily[1]), daily[3]
        if hour in (range(1, 13) if half else range(24)):
            return f"{int(daily[2] or 0)} {hour % 12 + 12 * (half == 'pm') if half else hour} * * *"
    raise ValueError("give `cron`, or a phrase such as 'every 30 minutes', 'hourly', 'daily at 9:00' or 'weekly'")


class Times(Options):
    cron: Cron | None = None
    text: Annotated[ShortText, AfterValidator(cron_of)] | None = None
    timezone: Timezone = "UTC"

    @model_validator(mode="after")
    def _one_spelling(self) -> Self:
        if bool(self.cron) == bool(self.text):
            raise ValueError("give either `cron` or `text`")
        return self


class MonitorWebhook(Options):
    url: Url
    headers: Headers = Field(default={})
    metadata: dict[ShortText, ShortText] = Field(default={}, max_length=100)
    events: list[Literal["monitor.page", "monitor.check.completed"]] = Field(default=[])

    def ours(self) -> Webhook:
        events = [_EVENTS[name] for name in self.events or _EVENTS]
        return Webhook.model_validate(self.model_dump() | {"events": events, "style": "firecrawl"})

    def shown(self) -> Json:
        """The path of a webhook's address is often a secret too."""
        return {"url": "/".join([*self.url.split("/")[:3], MASK]), "events": self.events or list(_EVENTS)}


class Email(Options):
    enabled: Annotated[None, refused(f"email is not sent, since {CLOUD}. Use `webhook`")] = None
    recipients: list[str] = Field(default=[])
    include_diffs: bool = False


class Notification(Options):
    email: Email | None = None


class Target(Options):
    id: JobId | None = None

    def requests(self, origin: str) -> list[JobRequest]:
        raise NotImplementedError

    def shown(self) -> Json:
        given = self.model_dump(mode="json", by_alias=True, exclude_unset=True)
        options = given.get("scrapeOptions", {})
        if "headers" in options:
            options["headers"] = dict.fromkeys(options["headers"], MASK)
        for action in options.get("actions", ()):
            if "text" in action:  # It may be a password.
                action["text"] = MASK
        return given


class PageTarget(Target):
    scrape_options: ScrapeOptions = Field(default_factory=ScrapeOptions)

    @property
    def options(self) -> Json:
        """A check always compares and gives a diff of the Markdown, so `changeTracking` has nothing to add."""
        given = self.scrape_options.model_dump(by_alias=True, exclude_unset=True)
        others = [item for item in self.scrape_options.formats if not isinstance(item, ChangeTracking)]
        return given | {
            "formats": ["markdown", *(item.model_dump(by_alias=True, exclude_unset=True) for item in others)]
        }


class ScrapeTarget(PageTarget):
    type: Literal["scrape"]
    urls: list[Url] = Field(min_length=1, max_length=limits.URLS_PER_JOB)

    def requests(self, origin: str) -> list[JobRequest]:
        return [BatchBody.model_validate(self.options | {"urls": self.urls, "origin": origin}).request()[0]]


class CrawlTarget(PageTarget):
    type: Literal["crawl"]
    url: Url
    crawl_options: Json = Field(default={})

    @model_validator(mode="after")
    def _only_crawl_options(self) -> Self:
        for name in self.crawl_options.keys() & {"url", "webhook", "scrapeOptions"}:
            raise ValueError(f"`{name}` does not go inside `crawlOptions`")
        return self

    def requests(self, origin: str) -> list[JobRequest]:
        body = self.crawl_options | {"url": self.url, "scrapeOptions": self.options, "origin": origin}
        return [CrawlBody.model_validate(body).request()]


class SearchTarget(Target):
    type: Literal["search"]
    queries: list[Query] = Field(min_length=1, max_length=20)
    search_window: Literal["5m", "15m", "1h", "6h", "24h", "7d"] | None = None
    include_domains: list[Site] = Field(default=[], max_length=100)
    exclude_domains: list[Site] = Field(default=[], max_length=100)
    max_results: int = Field(default=10, ge=1, le=100)

    def requests(self, origin: str) -> list[JobRequest]:
        period = self.search_window and ("week" if self.search_window == "7d" else "day")  # Providers filter by days.
        sites = {"include_sites": self.include_domains, "exclude_sites": self.exclude_domains}
        return [
            SearchRequest(query=query, limit=self.max_results, time_range=period, **sites)
            for query in dict.fromkeys(self.queries)
        ]


Targets = Annotated[
    list[Annotated[ScrapeTarget | CrawlTarget | SearchTarget, Field(discriminator="type")]],
    Field(min_length=1, max_length=50),
]
Days = Annotated[int, Field(ge=1, le=365)]


class UpdateBody(Body):
    name: Name | None = None
    status: Literal["active", "paused"] | None = None
    schedule: Times | None = None
    targets: Targets | None = None
    webhook: MonitorWebhook | None = None
    notification: Notification | None = None
    retention_days: Days | None = None
    goal: ShortText | None = None
    judge_enabled: bool | None = None

    @model_validator(mode="after")
    def _no_judging(self) -> Self:
        if self.judge_enabled:
            refuse("`judgeEnabled`", _NO_JUDGE)
        if self.goal and self.judge_enabled is None:  # To Firecrawl, a goal alone turns judging on.
            refuse("`goal`", _NO_JUDGE)
        return self

    def changes(self) -> MonitorChanges:
        times, hook = self.schedule, self.webhook
        schedule = ScheduleChanges(
            name=self.name,
            cron=times and (times.cron or times.text),
            timezone=times and times.timezone,
            paused=self.status and self.status == "paused",
        )
        shown = present(retentionDays=self.retention_days, goal=self.goal, webhook=hook and hook.shown())
        parts = [
            Part(request, target.shown() | {"place": place})
            for place, target in enumerate(self.targets or ())
            for request in target.requests(self.origin)
        ]
        return MonitorChanges(schedule, shown, hook.ours() if hook else None, parts or None)


class CreateBody(UpdateBody):
    name: Name
    schedule: Times
    targets: Targets
    retention_days: Days = 30
