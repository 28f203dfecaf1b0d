"""A job's `login`: signing in, and making sure that no reply counts which came after the session had ended.

A site may end a session without a sign: it then shows the public version of a page, or a 404. So a reply counts only
if it matches `success`, or a later request's reply does. Where none comes, one request for a page that is known to
match answers for all the replies that are waiting. `models.store.crawl.logins` shares the state between workers.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable
from functools import partial

from common.urls import mask, origin_of
from models.errors import PageError
from models.requests.crawl import FrontierRequest
from models.requests.pages import PageRequest
from models.store.crawl.frontier import Entry, Retry
from models.store.crawl.logins import LoginReport, LoginState, SignIn
from models.store.crawl.visits import Visit
from workers.crawl.visitor import Reading
from workers.document import Document
from workers.extract.html import parse
from workers.fetch import Session, redirects
from workers.fetch.fetcher import Fetcher
from workers.scheduling import retries
from workers.scheduling.health import Outage
from workers.scheduling.runner import JobRunner

_LONGEST_PAUSE = 30  # Seconds between attempts to reach a sign-in form that is down.


class SignedOut(Outage):
    """The reply may have come without a session, so its page must be read again once there is one."""


class Login:
    def __init__(self, runner: JobRunner, request: FrontierRequest, fetcher: Fetcher) -> None:
        assert request.login
        self._runner, self._request, self._fetcher, self._form = runner, request, fetcher, request.login
        # The job's steps are meant for its pages, and not for the sign-in form.
        self._plain = request.model_copy(update={"actions": [], "wait_for": None, "scroll": 0, "formats": ["html"]})
        self.state = LoginState()
        self._ended: int | None = None
        self._alive_at = 0.0  # The start of the latest request whose reply matched `success`.
        self._checks_in_browser = False
        self._checking = asyncio.Lock()
        fetcher.trust(self._form.url)

    @property
    def has_session(self) -> bool:
        return bool(self.state.check_url) and self._ended != self.state.sign_ins

    def report(self) -> LoginReport:
        return LoginReport(origin_of(self._form.url), self._ended)

    async def guard(self, read: Callable[[], Awaitable[Reading]]) -> Reading:
        """What `read` gives or raises, once the session is known to have outlasted it. Or else raises `SignedOut`."""
        session, started_at = self.state, time.monotonic()
        self._require(session)
        try:
            reading = await read()
        except PageError as error:
            if not _is_temporary(error):
                await self._confirm(session)
            raise
        if reading.document and self._matches(reading.document):
            self._alive_at = max(self._alive_at, started_at)
        else:
            await self._confirm(session)
        return reading

    async def sign_in(self, entry: Entry) -> Visit:
        if self.has_session:  # The row is left over from before a resume.
            return Visit(entry)
        try:
            return Visit(entry, sign_in=SignIn(await self._open_session()))
        except PageError as error:
            message = f"Signing in at {mask(self._form.url.partition('?')[0])} failed: {error.message}"
            is_refused = error.code == "login_failed"
            if not is_refused and (pause := self._pause(entry, error)) is not None:
                return Visit(entry, retry=Retry(pause, entry.attempts + 1, 0), sign_in=SignIn(error=message))
            reason = "login_required" if is_refused else "site_unavailable"
            return Visit(entry, sign_in=SignIn(error=message, stop_reason=reason))

    def _pause(self, entry: Entry, error: PageError) -> float | None:
        """The seconds until the next attempt. A site that has let the job in before is waited for, as in an outage."""
        if not self.state.sign_ins:
            return None if (pause := retries.backoff(error, entry.attempts)) is None else max(pause, 0.5)
        *past, pause = (min(2.0 ** min(number, 10), _LONGEST_PAUSE) for number in range(entry.attempts + 1))
        return pause if sum(past) < self._request.outage_timeout else None

    async def _open_session(self) -> str:
        """Gives the URL of a page that matches `success` for as long as the new session lasts."""
        # With no cookies, so that the site shows its form whatever is left of the last session.
        fresh = self._runner.context.web.session(self._request, self._runner.trusted)
        try:
            if self.state.sign_ins:
                await self._expect_form(fresh)
            landed = await self._fill_in_form(fresh)
            self._fetcher.session.jar.adopt(fresh.jar)
        finally:
            await fresh.close()
        candidates = dict.fromkeys([landed.url, self._request.start_urls()[0]])
        for url in candidates:
            if await self._shows_success(url):
                return url
        raise PageError(
            "login_failed",
            f"the site accepted the login, but with its cookies `success` does not match "
            f"{' or '.join(map(mask, candidates))}. Choose a selector that every signed-in page matches.",
        )

    async def _expect_form(self, session: Session) -> None:
        """Raises while the site shows no form, so that an outage does not pass for a wrong password."""
        if selector := next(filter(None, (getattr(action, "selector", None) for action in self._form.actions)), None):
            page = await self._load(self._form.url, session, self._plain)
            if "html" not in page.content_type or parse(page).select_one(selector) is None:
                raise page.error("error_page", "does not show the sign-in form")

    async def _fill_in_form(self, session: Session) -> Document:
        steps = self._plain.model_copy(update={"actions": self._form.actions})
        try:
            landed = await self._load(self._form.url, session, steps)
        except PageError as error:
            if _is_temporary(error) or not (error.status_code or error.code == "action_failed"):
                raise
            problem = error.message.rstrip(".")
            raise PageError("login_failed", f"{problem}. Check the user name, the password and the actions.") from None
        if not self._matches(landed):
            problem = f"`success` does not match {mask(landed.url.partition('?')[0])}, where the actions led"
            raise PageError("login_failed", f"{problem}. Check the user name, the password and the selector.")
        return landed

    async def _confirm(self, session: LoginState) -> None:
        answered_at = time.monotonic()
        async with self._checking:
            self._require(session)
            if self._alive_at < answered_at:
                assert session.check_url
                started_at = time.monotonic()
                # In a task of its own, since host health asks when the caller's latest request started.
                if await asyncio.create_task(self._shows_success(session.check_url)):
                    self._alive_at = max(self._alive_at, started_at)
                elif self.state == session:
                    self._ended = session.sign_ins
            self._require(session)

    def _require(self, session: LoginState) -> None:
        if self.state != session or not self.has_session:
            raise SignedOut

    async def _shows_success(self, url: str) -> bool:
        """Over plain HTTP, unless scripts write what `success` matches. Raises if the site cannot say just now."""
        session = self._fetcher.session
        try:
            if not self._checks_in_browser and self._matches(await self._load(url, session)):
                return True
            if self._matches(await self._load(url, session, self._plain)):
                self._checks_in_browser = True
                return True
        except PageError as error:
            if _is_temporary(error):
                raise
        return False

    async def _load(self, url: str, session: Session, steps: PageRequest | None = None) -> Document:
        """With `steps`, in the browser. It goes first, since the job's other pages wait for it."""
        self._runner.limiter.put_first(asyncio.current_task())
        fetcher = self._fetcher.for_login(session, steps)
        return await redirects.follow(url, partial(fetcher.request, render=lambda: bool(steps)))

    def _matches(self, document: Document) -> bool:
        if "html" not in document.content_type:
            return False
        return parse(document).select_one(self._form.success) is not None


def _is_temporary(error: PageError) -> bool:
    """Whether it says nothing of the login. A script's request that is refused is retryable, but it does."""
    return error.retryable and error.status_code not in (401, 403)
