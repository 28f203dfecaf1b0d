"""Firecrawl's scrape options, and the fields of our page requests that they become."""

from collections.abc import Iterable
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from api.firecrawl.validation import (
    CLOUD,
    MODEL,
    OTHER_MODEL,
    Body,
    Milliseconds,
    NeedsCloud,
    NeedsModel,
    Options,
    only,
    refuse,
    refused,
    typed,
)
from common import limits
from common.urls import origin_of
from models.errors import TooLarge
from models.firecrawl import FORMATS, Extras
from models.requests.fields import Headers, Selector, ShortText
from models.requests.records import JsonSchema, Prompt

_SDK_MAX_AGE = 14_400_000
_MAX_CACHE_SECONDS = 365 * 86_400
_PAGE_SECONDS, _MAX_PAGE_SECONDS = 30, 600
_WHOLE_PDF = "a PDF is read whole, as one text"
_REFUSED_FORMATS = {
    **dict.fromkeys(("question", "highlights", "query", "branding"), MODEL),
    **dict.fromkeys(("deterministicJson", "product", "menu"), MODEL),
    **dict.fromkeys(("audio", "video"), CLOUD),
    "rawBase64": "a reply's bytes are not kept",
}
_REFUSED_ACTIONS = {"executeJavascript": "it runs no caller's scripts", "pdf": "it does not print pages"}


class Plain(Options):
    type: Literal["markdown", "html", "rawHtml", "links", "images", "summary"]


class JsonFormat(Options):
    type: Literal["json"]
    json_schema: JsonSchema | None = Field(default=None, alias="schema")
    prompt: Prompt | None = None
    check_prompt_injection: NeedsModel = None

    @model_validator(mode="after")
    def _asks_something(self) -> Self:
        if not (self.json_schema or self.prompt):
            raise ValueError("the format `json` needs a `schema`, a `prompt` or both")
        return self


class Viewport(Options):
    width: int = Field(ge=1, le=7_680)
    height: int = Field(ge=1, le=4_320)


class Screenshot(Options):
    type: Literal["screenshot"]
    full_page: bool = False
    quality: Annotated[int, only(100, why="screenshots are lossless PNG")] = 100
    viewport: Viewport | None = None


class Attribute(Options):
    selector: Selector
    attribute: ShortText


class Attributes(Options):
    type: Literal["attributes"]
    selectors: list[Attribute] = Field(min_length=1, max_length=100)


class ChangeTracking(Options):
    type: Literal["changeTracking", "change_tracking"]
    modes: list[Literal["git-diff", "json"]] = Field(default=[])
    tag: str | None = Field(default=None, max_length=limits.PATTERN_LENGTH)
    json_schema: NeedsModel = Field(default=None, alias="schema")
    prompt: NeedsModel = None

    @model_validator(mode="after")
    def _no_model(self) -> Self:
        if "json" in self.modes:
            refuse("`changeTracking` mode `json`", "to see which fields changed, use `fields` and `since` in /v1")
        return self


class Wait(Options):
    type: Literal["wait"]
    milliseconds: Milliseconds | None = Field(default=None, le=60_000)
    selector: Selector | None = None

    @model_validator(mode="after")
    def _one_condition(self) -> Self:
        if (self.milliseconds is None) == (self.selector is None):
            raise ValueError("a wait takes either `milliseconds` or `selector`")
        return self


class Click(Options):
    type: Literal["click"]
    selector: Selector
    all: bool = False


class Write(Options):
    type: Literal["write"]
    text: ShortText


class Press(Options):
    type: Literal["press"]
    key: ShortText


class Scroll(Options):
    type: Literal["scroll"]
    direction: Literal["up", "down"] = "down"
    selector: Annotated[None, refused("it scrolls only the page")] = None


class Capture(Options):
    type: Literal["scrape"]


class PdfParser(Options):
    type: Literal["pdf"]
    mode: Annotated[str, only("fast", "auto", why=OTHER_MODEL)] = "auto"
    blocks: Annotated[None, refused(OTHER_MODEL)] = None
    max_pages: Annotated[None, refused(_WHOLE_PDF)] = None
    pages: Annotated[None, refused(_WHOLE_PDF)] = None
    page_markers: Annotated[None, refused(_WHOLE_PDF)] = None


class Location(Options):
    # "US" is Firecrawl's documented default, which generated clients send unasked.
    country: Annotated[str, only("", "US", "us", why=CLOUD)] = ""
    languages: list[Annotated[str, Field(pattern=r"^[\w*;=. -]{1,64}$")]] = Field(default=[], max_length=50)


Format = Annotated[
    Plain | JsonFormat | Screenshot | Attributes | ChangeTracking, Field(discriminator="type"), typed(_REFUSED_FORMATS)
]
Step = Wait | Click | Write | Press | Scroll
Action = Annotated[Step | Screenshot | Capture, Field(discriminator="type"), typed(_REFUSED_ACTIONS)]


class ScrapeOptions(Body):
    formats: list[Format] = Field(default=[Plain(type="markdown")], max_length=50)
    only_main_content: bool = True
    include_tags: list[Selector] = Field(default=[], max_length=100)
    exclude_tags: list[Selector] = Field(default=[], max_length=100)
    headers: Headers = Field(default={})
    location: Location = Location()
    timeout: Milliseconds | None = Field(default=None, ge=1_000, le=86_400_000)
    wait_for: Milliseconds = Field(default=0, le=60_000)
    actions: list[Action] = Field(default=[], max_length=50)
    mobile: bool = False
    max_age: Milliseconds = 0
    store_in_cache: bool = True
    parsers: list[Annotated[PdfParser, typed({"image": OTHER_MODEL})]] | None = None

    # Accepted and ignored, as docs/firecrawl.md explains.
    skip_tls_verification: bool = False
    fast_mode: bool = False
    block_ads: bool = True

    proxy: Annotated[str, only("auto", "basic", why=CLOUD)] = "auto"
    remove_base64_images: Annotated[bool, only(True, why="inline images are always left out")] = True
    min_age: Annotated[None, refused("the cache cannot be read without the site to fall back on")] = None
    redact_pii: Annotated[None, refused(OTHER_MODEL)] = Field(default=None, alias="redactPII")
    only_clean_content: NeedsModel = None
    check_prompt_injection: NeedsModel = None
    profile: NeedsCloud = None
    lockdown: NeedsCloud = None
    alexandria: NeedsCloud = None

    @model_validator(mode="after")
    def _possible_mix(self) -> Self:
        if self.parsers == []:
            refuse("an empty `parsers`", "PDFs are always read, and never given as base64")
        if self.tracking and not any(item.type == "markdown" for item in self.formats):
            raise ValueError("the format `changeTracking` needs `markdown` too")
        if any(item != self._json for item in self.formats if item.type == "json"):
            refuse("several `json` formats", "a page is extracted once")
        if self.timeout and self.wait_for > self.timeout / 2:
            raise ValueError("`waitFor` may be at most half of `timeout`")
        if not all(isinstance(action, Step) for action in self.actions[: len(self._steps)]):
            refuse("`screenshot` and `scrape` before other `actions`", "a page is captured once, at the end")
        if any(shot != self._screenshots[0] for shot in self._screenshots):
            refuse("screenshots with different options", "a page is captured once")
        return self

    @property
    def seconds(self) -> float:
        """The timeout of one attempt at a page."""
        waits = self.wait_for + sum(step.milliseconds or 0 for step in self._steps if isinstance(step, Wait))
        return self.timeout / 1_000 if self.timeout else _PAGE_SECONDS + waits / 1_000

    @property
    def site_headers(self) -> dict[str, str]:
        given = "accept-language" in map(str.lower, self.headers)
        languages = ", ".join(self.location.languages)
        return self.headers | ({"Accept-Language": languages} if languages and not given else {})

    @property
    def tracking(self) -> ChangeTracking | None:
        return next((item for item in self.formats if isinstance(item, ChangeTracking)), None)

    @property
    def uses_model(self) -> bool:
        return any(item.type in ("json", "summary") for item in self.formats)

    @property
    def _json(self) -> JsonFormat | None:
        return next((item for item in self.formats if isinstance(item, JsonFormat)), None)

    @property
    def _steps(self) -> list[Step]:
        return [action for action in self.actions if isinstance(action, Step)]

    @property
    def _screenshots(self) -> list[Screenshot]:
        return [item for item in (*self.formats, *self.actions) if isinstance(item, Screenshot)]

    def page_fields(self, urls: Iterable[str], origin: str, **extras: Any) -> dict[str, Any]:
        """`urls` are the addresses that the caller named, and `origin` names the caller's SDK."""
        shot = next(iter(self._screenshots), None)
        wait = [Wait(type="wait", milliseconds=self.wait_for)] if self.wait_for else []
        # The Python SDK sends a `maxAge` of four hours by default. Users who did not choose it get a fresh page.
        unasked = self.max_age == _SDK_MAX_AGE and origin.startswith("python-sdk")
        is_fresh = unasked or self.tracking or not self.store_in_cache
        return self._outputs(extras) | {
            "extractor": "auto" if self.only_main_content else "full",
            "keep_selectors": self.include_tags,
            "drop_selectors": self.exclude_tags,
            "headers": _by_origin(self.site_headers, urls) if self.site_headers else {},
            "actions": [_action(step) for step in (*wait, *self._steps)],
            "mobile": self.mobile,
            "viewport": f"{shot.viewport.width}x{shot.viewport.height}" if shot and shot.viewport else None,
            "full_page": shot.full_page if shot else True,
            "page_timeout": min(self.seconds, _MAX_PAGE_SECONDS),
            "max_age": 0 if is_fresh else min(self.max_age / 1_000, _MAX_CACHE_SECONDS),
        }

    def _outputs(self, more: dict[str, Any]) -> dict[str, Any]:
        """Our formats, and a note of what is to be made from them when the job is read."""
        types = {item.type for item in self.formats}
        selectors = [pair for item in self.formats if isinstance(item, Attributes) for pair in item.selectors]
        extras = Extras(
            images="images" in types,
            attributes=[(pair.selector, pair.attribute) for pair in selectors],
            captures=[action.type for action in self.actions[len(self._steps) :]],
            change_tag=self.tracking.tag or "" if self.tracking else None,
            change_diff=bool(self.tracking and self.tracking.modes),
            json_shape=self._json and ("array" if (self._json.json_schema or {}).get("type") == "array" else "object"),
            **more,
        )
        asked = {ours for ours, theirs in FORMATS.items() if theirs in types}
        needed = (asked | extras.sources() | ({"markdown"} if self.uses_model else set())) or {"links"}
        extras.hidden = sorted(needed - asked)
        extract = {"extract": {"schema": self._json.json_schema, "prompt": self._json.prompt}} if self._json else {}
        return {"formats": sorted(needed), "note": extras.note(), **extract}


def _by_origin(headers: dict[str, str], urls: Iterable[str]) -> dict[str, dict[str, str]]:
    """Headers for a plain http site also follow its redirect to https."""
    origins = set(map(origin_of, urls))
    origins |= {origin.replace("http:", "https:", 1) for origin in origins if origin.count(":") == 1}
    if len(origins) * len(str(headers)) > limits.REQUEST_BYTES:
        most = limits.REQUEST_BYTES // limits.MIB
        raise TooLarge("request_too_large", f"headers: one copy for each site comes to over {most} MiB")
    return dict.fromkeys(sorted(origins), headers)


def _action(step: Step) -> dict[str, Any]:
    if isinstance(step, Wait) and step.milliseconds is not None:
        return {"type": "wait", "seconds": step.milliseconds / 1_000}
    return step.model_dump(exclude_none=True) | ({"type": "type"} if isinstance(step, Write) else {})
