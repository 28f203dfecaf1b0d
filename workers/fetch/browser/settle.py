"""Decides when a page has settled, and takes its DOM. `page.js` is the half that runs in the page.

A page is waited for while something is under way that could bring text: a request, a timer, a busy script. What keeps
repeating without adding text, such as a poll, a clock or an animation, soon stops counting.
"""

import asyncio
import json
from contextlib import suppress
from functools import cache
from importlib.resources import files
from time import monotonic

from playwright.async_api import Error, Frame
from pydantic import BaseModel, ValidationError

from common import limits
from common.urls import origin_of
from models.errors import PageError
from models.requests.pages import PageRequest
from workers.fetch.browser.tab import Tab
from workers.fetch.browser.traffic import TrackedRequest, Traffic
from workers.fetch.jar import Jar

_QUIET = 0.025  # Seconds between checks. A page has settled if nothing changed between two.
_TIMER_SECONDS = 3  # Timers and polls are waited for until this long after the text last grew.
_POLL_SECONDS = 0.5  # The same for those that repeat, if the page already has content.
_THIN_CHARS = 400  # With less text than this, the content may be yet to come.
_BLANK_CHARS = 50  # With less than this, it surely is.
_REQUEST_SECONDS = 5  # A longer request is taken for a long poll, unless the page looks unfinished.
_FIRST_LOOK_SECONDS = 1
_FRAME_SECONDS = 3
_SETTLE_SECONDS = 8  # For a page whose text never stops growing.
_UNFINISHED_SECONDS = 20
_FRAMES = 50


class FailedRequest(BaseModel):
    url: str
    status: int  # 0 for a network error.


class Snapshot(BaseModel):
    html: str | None  # None past the size limit.
    content_type: str
    chars: int
    unfinished: bool  # It has little text beside its menus, or shows a spinner or the like.
    failed_request: FailedRequest | None  # The one that was to bring the content, if the page lacks that.
    still_for: float  # Seconds since the text last grew.
    is_active: bool  # Its scripts have timers or sockets, and so would go on running.


def script(options: PageRequest, jar: Jar) -> str:
    """What runs first in every frame of a job."""
    config = {
        "quiet": _QUIET * 1000,
        "timerWait": _TIMER_SECONDS * 1000,
        "pollWait": _POLL_SECONDS * 1000,
        "blank": _BLANK_CHARS,
        "thin": _THIN_CHARS,
        "maxLength": limits.BODY_BYTES,
        "boilerplate": "nav, header, footer, aside, [role=navigation], [role=banner], [role=contentinfo]",
        "placeholders": "[aria-busy=true], [role=progressbar], [class*=spinner i], [class*=skeleton i]",
    }
    main = f"(config => {_source('page.js')}(config, {_source('requests.js')}(config)))({json.dumps(config)})"
    if not jar.binds_cookies:
        return main
    login = getattr(options, "login", None)
    secrets = {"cookies": options.cookies, "secretOrigins": [*jar.private, *([origin_of(login.url)] if login else [])]}
    return f"{_source('cookies.js')}({json.dumps(secrets)}); {main}"


@cache
def _source(name: str) -> str:
    return f"({files(__package__).joinpath(name).read_text()})"


async def settle(tab: Tab, until: float) -> Snapshot:
    """The page once it has settled, or as it is at `until`. A page that has not loaded by then is still awaited."""
    began = monotonic()
    end, fresh, unfinished = min(until, began + _SETTLE_SECONDS), True, False
    filling = began  # When the content may have begun to come.
    # A snapshot that is taken sooner would only have to be taken again.
    await tab.traffic.wait(lambda: _has_loaded(tab.traffic, began), min(until, began + _FIRST_LOOK_SECONDS))
    while True:
        if unfinished:
            filling = monotonic()
        calls = tab.traffic.watch()
        snapshot = await _snapshot(tab, end, fresh)
        if snapshot is None or any(call.kind == "navigation" and call.began > began for call in calls):
            began = filling = monotonic()  # Start again, with the page that has taken its place.
            end, fresh = min(until, began + _SETTLE_SECONDS), True
            await asyncio.sleep(_QUIET)
            continue
        fresh, unfinished = False, snapshot.unfinished
        end = min(until, began + _UNFINISHED_SECONDS)
        if not unfinished:
            end = min(end, filling + _SETTLE_SECONDS)
        calls = [call for call in calls if _matters(call, snapshot)]
        if any(call.kind == "navigation" and not call.done for call in calls):
            await asyncio.sleep(_QUIET)
        elif not calls or monotonic() >= end:
            return snapshot
        for call in calls:
            await tab.traffic.wait(lambda: call.done, min(end, _overdue(call, unfinished)))  # noqa: B023


async def failed_request(tab: Tab) -> FailedRequest | None:
    """The same as a snapshot gives, for a page that was never read."""
    with suppress(ValidationError):
        return FailedRequest.model_validate(await tab.ask("__longline.failedRequest()"))
    return None


def _has_loaded(traffic: Traffic, began: float) -> bool:
    recent = (call for call in traffic.in_flight if call.began > began - _FIRST_LOOK_SECONDS)
    return traffic.is_parsed and not any(call.is_own and not call.is_poll for call in recent)


def _overdue(call: TrackedRequest, unfinished: bool) -> float:
    if call.kind == "frame":
        return call.began + _FRAME_SECONDS
    return call.began + (_UNFINISHED_SECONDS if unfinished else _REQUEST_SECONDS)


def _matters(call: TrackedRequest, snapshot: Snapshot) -> bool:
    if call.kind == "navigation":
        return True
    if not call.done and monotonic() >= _overdue(call, snapshot.unfinished):
        return False
    blank = snapshot.chars < _BLANK_CHARS
    if not call.is_poll and (blank or call.is_own):  # Other sites' adverts and trackers could go on for ever.
        return True
    seconds = _POLL_SECONDS if call.is_poll and snapshot.chars >= _THIN_CHARS else _TIMER_SECONDS
    return call.began < monotonic() - snapshot.still_for + seconds


async def _snapshot(tab: Tab, end: float, fresh: bool) -> Snapshot | None:
    """None if the page navigated meanwhile, or has gained its first frames."""
    framed, frame_chars = tab.page.main_frame.child_frames, 0
    try:
        if framed:
            frame_chars = await _inline_frames(framed, end, fresh)
        # Over the bare protocol: Playwright's own `evaluate` would first load its helpers into each new page.
        reply = await tab.cdp.send(
            "Runtime.evaluate",
            {"expression": _read(end, fresh, frame_chars), "awaitPromise": True, "returnByValue": True},
        )
    except Error:
        if tab.lost:
            raise
        return None
    if monotonic() < end and not framed and tab.page.main_frame.child_frames:
        return None
    try:
        return Snapshot.model_validate(reply["result"].get("value"))
    except ValidationError:
        raise PageError("browser_error", "The page's scripts kept it from being read.") from None


def _read(end: float, fresh: bool, frame_chars: int) -> str:
    return f"__longline.read({(end - monotonic()) * 1000:.0f}, {json.dumps(fresh)}, {frame_chars})"


async def _inline_frames(frames: list[Frame], end: float, fresh: bool) -> int:
    """Give each frame's content to the page around it, which cannot reach across origins. Counts their text."""

    async def inline(frame: Frame) -> int:
        with suppress(Error, TimeoutError, ValidationError):  # A bad frame does not fail the page.
            async with asyncio.timeout(limit + 0.5 - monotonic()):
                element = await frame.frame_element()
                if await element.evaluate("frame => frame.offsetWidth > 1 && frame.offsetHeight > 1"):
                    inner = await _inline_frames(frame.child_frames, limit - 0.5, fresh)
                    snapshot = Snapshot.model_validate(await frame.evaluate(_read(limit, fresh, inner)))
                    await element.evaluate("(frame, html) => __longline.frames.set(frame, html)", snapshot.html)
                    return snapshot.chars
        return 0

    limit = max(min(end, monotonic() + _FRAME_SECONDS), monotonic() + 0.5)
    return sum(await asyncio.gather(*map(inline, [frame for frame in frames if frame.url][:_FRAMES])))
