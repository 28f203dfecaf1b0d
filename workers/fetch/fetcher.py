"""One job's requests: each obeys robots.txt, may be answered by the cache, and waits for the host limiter."""

import time
from collections.abc import Callable, Mapping
from copy import copy
from functools import cache, partial

from common.uploads import upload_id_of
from common.urls import host_of, mask
from models.errors import PageError, Skipped
from models.requests.pages import PageRequest
from models.store.callers import uploads
from workers.context import WorkerContext
from workers.document import Document
from workers.extract import is_challenge
from workers.fetch import redirects
from workers.fetch.cache import PageCache
from workers.fetch.errors import is_temporary, status_text
from workers.fetch.redirects import Admit, NotAPage
from workers.fetch.robots import Robots, retry_after
from workers.fetch.web import Session
from workers.scheduling.limiter import HostLimiter

Validators = Mapping[str, str] | None

_CHALLENGE_STATUSES = (202, 403, 405, 429, 503)  # AWS WAF uses 202 and 405.


class NotModified(Exception):
    """The validators that were sent still hold."""


class Fetcher:
    def __init__(
        self,
        context: WorkerContext,
        options: PageRequest,
        limiter: HostLimiter,
        trusted: set[str] | None,
        owner: str | None,
    ) -> None:
        """`trusted` collects the private hosts that this job may reach, and is None if it may reach none.

        `owner` is the job's API key, whose uploads it may read.
        """
        self._options, self._limiter, self._meter, self._trusted = options, limiter, context.meter, trusted
        self._db, self._owner = context.db, owner
        self.trust(*options.start_urls(), *filter(None, [options.proxy]))
        self.session = context.web.session(options, trusted)
        self._cache = PageCache(context, options, trusted, self.session.jar) if options.max_age else None
        self._steps: PageRequest | None = None  # For the browser, in place of the job's own.
        self._obeys_robots, self._known_robots = options.respect_robots, self.session.known_robots

    def for_login(self, session: Session, steps: PageRequest | None) -> "Fetcher":
        """One without the cache or the rules of robots.txt, which often cover the very pages that `login` names."""
        fetcher = copy(self)
        fetcher.session, fetcher._steps, fetcher._cache, fetcher._obeys_robots = session, steps, None, False
        return fetcher

    def trust(self, *urls: str) -> None:
        """The user named these URLs, so a command's own job may reach their hosts even if they are private."""
        if self._trusted is not None:
            self._trusted.update(map(host_of, urls))

    async def fetch(self, url: str) -> Document:
        """The reply at the end of any redirects, over plain HTTP."""
        return await redirects.follow(url, self.request)

    async def request(
        self,
        url: str,
        admit: Admit | None = None,
        *,
        render: Callable[[], bool] = lambda: False,
        validators: Validators = None,
    ) -> Document:
        """One reply. Raises `Redirect`, `NotModified`, or `PageError` for any other status but success.

        `render` is asked as late as it can be, since the pages before this one may show that a site needs the browser.
        """
        if upload_id := upload_id_of(url):
            return await self._uploaded(url, upload_id)
        delay = await self.check_robots(url)

        async def admit_move(target: str) -> None:
            if admit:
                await admit(target)
            if self._obeys_robots:  # The page still has its slot, so this must not wait for another.
                _obey(await self.session.robots(target), target)

        render = cache(render) if self._cache else render  # The cache and the request must get the same answer.
        send = partial(self._send, url, delay, render, admit_move)
        try:
            document = await (self._cache.load(url, render(), send) if self._cache else send(validators))
        except NotAPage as file:
            return await self.request(file.url)
        if document.status_code == 304:
            raise NotModified
        if document.cached_at and document.url != url:
            await admit_move(document.url)
        return document

    async def robots(self, url: str) -> Robots:
        if known := self._known_robots(url):
            return known
        async with self._limiter.slot(url, delay=None):
            return await self.session.robots(url)

    async def check_robots(self, url: str) -> float:
        """Raises if robots.txt disallows the URL. Gives the seconds to keep between requests to its host."""
        robots = self._known_robots(url) if self._options.respect_robots else None
        if self._obeys_robots:
            _obey(robots := robots or await self.robots(url), url)
        return max(self._options.delay, robots.delay if robots else 0)

    async def uncache(self, url: str) -> None:
        if self._cache:
            await self._cache.forget(url)

    async def _uploaded(self, url: str, upload_id: str) -> Document:
        if not (file := await self._db.scan(uploads.get, self._owner, upload_id)):
            raise PageError(
                "upload_expired", "The file is no longer kept, or another key uploaded it. Upload it again."
            )
        return Document(url, file.body, content_type=file.content_type)

    async def _send(
        self, url: str, delay: float, render: Callable[[], bool], admit_move: Admit, validators: Validators
    ) -> Document:
        """`admit_move` is asked wherever a rendered page navigates by itself."""
        async with self._limiter.slot(url, delay):
            start, session = time.monotonic(), self.session
            document = await (
                session.render(url, admit=admit_move, options=self._steps)
                if render()
                else session.get(url, headers=validators)
            )
            self._meter.observe("render" if document.rendered else "fetch", time.monotonic() - start)
            status = document.status_code
            if not (200 <= status < 300 or (status == 304 and validators)) or _is_challenge(document):
                raise _status_error(document)
            return document


def _obey(robots: Robots, url: str) -> None:
    if not robots.allows(url):
        raise Skipped("robots_disallowed", f"robots.txt disallows {mask(url)}", url=url)


def _is_challenge(document: Document) -> bool:
    return document.status_code in _CHALLENGE_STATUSES and is_challenge(document)


def _status_error(document: Document) -> PageError:
    status = document.status_code
    if _is_challenge(document):
        return document.error("challenge", f"answered {status} with a bot challenge, which Longline does not defeat")
    error = document.error(f"http_{status}", f"answered {status_text(status)}")
    error.retryable, error.retry_after = is_temporary(status), retry_after(document.headers)
    return error
