"""How pages are fetched and read: the options of every job that opens pages."""

import re
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, model_validator

from common import limits
from common.urls import origin_of
from models.requests.fields import Headers, Origin, Schema, Selector, ShortText
from models.requests.job import JobRequest

Format = Literal["markdown", "text", "html", "raw_html", "links", "screenshot"]
Credentials = Headers | dict[Origin, Headers]


class Click(Schema):
    type: Literal["click"]
    selector: Selector
    all: bool = False
    """Click every element that matches now, which may be none."""


class Type(Schema):
    type: Literal["type"]
    text: ShortText
    selector: Selector | None = None
    """Without it, the text goes to the focused element."""


class Press(Schema):
    type: Literal["press"]
    key: ShortText


class Wait(Schema):
    type: Literal["wait"]
    seconds: float | None = Field(default=None, ge=0, le=60)
    selector: Selector | None = None

    @model_validator(mode="after")
    def _one_condition(self) -> Self:
        if (self.seconds is None) == (self.selector is None):
            raise ValueError("a wait takes either `seconds` or `selector`")
        return self


class Scroll(Schema):
    type: Literal["scroll"]
    direction: Literal["down", "up"] = "down"


Action = Annotated[Click | Type | Press | Wait | Scroll, Field(discriminator="type")]


def _proxy(text: str) -> str:
    parts = urlsplit(text)
    if parts.scheme != "http" or not parts.hostname or parts.port == 0:
        raise ValueError("a proxy looks like http://user:password@host:port")
    return text


def _viewport(text: str) -> str:
    size = re.fullmatch(r"([1-9][0-9]{0,3})x([1-9][0-9]{0,3})", text)
    if not size or int(size[1]) > 7_680 or int(size[2]) > 4_320:
        raise ValueError("a viewport looks like 1280x720, and is at most 7680x4320")
    return text


class ReadOptions(Schema):
    """How a fetched document is extracted, and which formats are stored."""

    extractor: Literal["auto", "reader", "full"] = "auto"
    """`auto` chooses the content, `reader` is the classic reader view, `full` is the whole body."""
    formats: list[Format] = Field(default=["markdown"], min_length=1, max_length=20)
    """What to store of each page."""
    keep_selectors: list[Selector] = Field(default=[], max_length=100)
    """Read only the elements that these CSS selectors match."""
    drop_selectors: list[Selector] = Field(default=[], max_length=100)
    comments: bool = False
    """Keep readers' comments under an article, which `auto` leaves out. A forum's thread is always kept."""
    links: bool = True
    """False keeps the text of links and leaves out their addresses."""
    images: bool = True
    heading_style: Literal["atx", "setext"] = "atx"
    code_style: Literal["fenced", "indented"] = "fenced"


class PageRequest(ReadOptions, JobRequest):
    render: Literal["auto", "always", "never"] = "auto"
    """`auto` uses the browser for pages that are only an application shell."""
    wait_for: Selector | None = None
    """Render, and wait until this selector matches."""
    scroll: int = Field(default=0, ge=0, le=200)
    """Render, and scroll to the bottom at most this many times."""
    actions: list[Action] = Field(default=[], max_length=50)
    mobile: bool = False
    """Render as a phone would."""
    viewport: Annotated[str, AfterValidator(_viewport)] | None = None
    """Render in a window of this size, such as 1280x720."""
    full_page: bool = True
    """A screenshot shows the whole page, and not only the window."""
    page_timeout: float = Field(default=30, gt=0, le=600)
    concurrency: int = Field(default=8, ge=1, le=1_024)
    """Requests at once, over all workers."""
    delay: float = Field(default=0, ge=0, le=limits.CRAWL_DELAY_SECONDS)
    """Seconds between requests to one host."""
    respect_robots: bool = True
    max_age: float = Field(default=0, ge=0, le=10 * 365 * 86_400)
    """Accept a cached page of at most this many seconds. 0 always asks the site."""
    headers: Credentials = Field(default={})
    """For the start origin, or keyed by origin."""
    cookies: Credentials = Field(default={})
    proxy: Annotated[ShortText, AfterValidator(_proxy)] | None = None
    note: str | None = Field(default=None, max_length=20_000, pattern=r"^[^\x00]*$")
    """Your own text, kept with the job."""

    @property
    def needs_browser(self) -> bool:
        steps = self.wait_for or self.scroll or self.actions
        return bool(self.render == "always" or steps or self.mobile or self.viewport or "screenshot" in self.formats)

    @property
    def has_credentials(self) -> bool:
        return bool(self.headers or self.cookies)

    def credentials_for(self, origin: str) -> tuple[dict[str, str], dict[str, str]]:
        """The headers and the cookies that were given for this origin."""
        return self.headers.get(origin, {}), self.cookies.get(origin, {})  # type: ignore[return-value]

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.render == "never" and self.needs_browser:
            names = "`mobile`, `viewport`, `wait_for`, `scroll`, `actions` and screenshots"
            raise ValueError(f"{names} need the browser, but `render` is never")
        if self.mobile or self.viewport or not self.full_page:
            self.max_age = 0  # Cached pages were rendered in the default viewport, so they cannot be used.
        for name in ("headers", "cookies"):
            given = getattr(self, name)
            if any(isinstance(value, str) for value in given.values()):
                origins = set(map(origin_of, self.start_urls()))
                if len(origins) != 1:
                    raise ValueError(
                        f'this job has no single origin, so key `{name}` by origin: {{"https://…": {{…}}}}'
                    )
                setattr(self, name, {origins.pop(): given})
        return self
