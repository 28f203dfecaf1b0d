"""Properties of the URL rules, of sharing, and of job states under any order of events."""

import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import ada_url
import sqlalchemy as sa
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from common.settings import Settings
from common.urls import mask, parse_url
from common.urls.identity import identity, tidy
from common.urls.patterns import Matcher
from models import tables
from models.db import Database
from models.errors import Precondition
from models.requests.crawl import CrawlRequest, ResumeRequest
from models.store import ending, jobs, results
from models.store.callers.keys import Caller
from models.store.crawl import resuming
from models.store.crawl.crawling import FrontierProgress, Wanted
from models.store.crawl.frontier import Link, Retry
from models.store.crawl.visits import Visit
from models.store.scheduling import checkpoints, leases, sweep
from models.store.scheduling.shares import share
from workers.crawl.scope import Scope

quick = settings(derandomize=True, deadline=None, max_examples=200, database=None)
pieces = st.lists(st.sampled_from([*"/?&=#%.!a é", "%41", "%2f", "utm_x", "..", "//", "@", ":"]), max_size=12).map(
    "".join
)
urls = pieces.map(lambda rest: ada_url.normalize_url(f"https://docs.example.org/{rest}"))


@quick
@given(st.text(max_size=30) | pieces | urls)
def test_a_typed_url_is_refused_or_becomes_a_fixed_point(text):
    with suppress(ValueError):
        url = parse_url(text)
        assert url.startswith(("http://", "https://"))
        assert parse_url(url) == url


@quick
@given(urls)
def test_tracking_and_anchors_never_make_another_page(url):
    address = url.partition("#")[0]
    assert identity(tidy(url)) == identity(url)
    assert identity(f"{address}{'&' if '?' in address else '?'}utm_source=x#part") == identity(address)


@quick
@given(urls, urls, st.sampled_from(["path", "host", "domain"]))
def test_scopes_nest_and_hold_their_start_and_no_look_alike(start, url, kind):
    scopes = {name: Scope(CrawlRequest(url=start, scope=name), start) for name in ("path", "host", "domain")}
    assert scopes[kind].contains(start)
    assert scopes["path"].contains(url) <= scopes["host"].contains(url) <= scopes["domain"].contains(url)
    assert not scopes[kind].contains(url.replace("example.org", "example.org.evil.net", 1))
    assert scopes[kind].contains(url.replace("docs.", "blog.", 1)) == (kind == "domain")


def test_a_domain_scope_stops_at_a_public_suffix():
    scope = Scope(CrawlRequest(url="https://ann.github.io/", scope="domain"), "https://ann.github.io/")
    assert not scope.contains("https://bob.github.io/")


def test_patterns():
    def matches(pattern, path):
        return Matcher([pattern])(f"https://example.org{path}")

    assert [matches("/docs/*", path) for path in ("/docs/a/b", "/docs/", "/x/docs/a")] == [True, True, False]
    assert [matches("*.pdf", path) for path in ("/a.pdf", "/a.pdf?v=2", "/a.pdfx")] == [True, True, False]
    assert matches("*?print=*", "/a?print=1")
    assert matches("docs/*", "/docs/a")
    assert matches("https://example.org/a*", "/ab")
    assert not matches("re:(a+)+$", "/" + "a" * 5000 + "b")


def test_mask_hides_credentials_and_tokens_only():
    assert (
        mask("see https://a:b@x.org/?page=2&access_token=s3&Key=k")
        == "see https://***@x.org/?page=2&access_token=***&Key=***"
    )


@quick
@given(st.integers(1, 40), st.lists(st.integers(0, 40), min_size=1, max_size=50))
def test_shares_never_pass_the_limit_and_settle_on_using_it_all(limit, wants):
    claims = [SimpleNamespace(want=want, slots=0, priority=float(age)) for age, want in enumerate(wants)]
    for _ in range(2):
        for claim in claims:
            claim.slots = share(limit, claim.want, claim.priority, [other for other in claims if other is not claim])
            assert sum(other.slots for other in claims) <= limit
    assert sum(claim.slots for claim in claims) == min(limit, sum(wants))
    assert bool(claims[-1].slots) == bool(wants[-1])


class JobMachine(RuleBasedStateMachine):
    """Workers that save, crash, leave and come back stale, with a user who cancels and resumes."""

    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        self.db = Database(Settings(data_dir=Path(self.folder.name), database_url=None))
        self.db.migrate()
        self.id = self.call(jobs.create, CrawlRequest(url="https://a.org/0", max_pages=6), Caller(), "serve")[0].id
        self.held = {}

    def teardown(self):
        self.db.engine.dispose()
        self.folder.cleanup()

    def call(self, work, *args):
        with self.db.transaction() as conn:
            return work(conn, *args)

    @rule()
    def join(self):
        if self.call(leases.take, self.id, lease := f"lease{len(self.held)}", "worker", "serve"):
            self.held[lease] = []

    @precondition(lambda self: self.held)
    @rule(
        data=st.data(),
        fates=st.lists(st.sampled_from(["ok", "ok", "failed", "skipped", "retry", "deferred", "moved"]), min_size=1),
    )
    def checkpoint(self, data, fates):
        lease = data.draw(st.sampled_from(sorted(self.held)[-3:]))
        entries, links = self.held[lease], st.integers(0, 12).map(lambda n: Link(f"https://a.org/{n}", 1))
        visits = []
        for fate in fates[: len(entries)]:
            entry = entries.pop()
            landed = data.draw(links.filter(lambda link, own=entry.url: link.url != own)) if fate == "moved" else None
            error = {"code": "x", "message": "x"} if fate in ("failed", "skipped") else None
            row = results.pack(
                {"url": (landed or entry).url, "depth": entry.depth, "outcome": fate if error else "ok", "error": error}
            )
            found = data.draw(st.lists(links, min_size=2, max_size=5))
            retry = Retry(0, 1, 0, deferred=fate == "deferred") if fate in ("retry", "deferred") else None
            visits.append(Visit(entry, retry=retry) if retry else Visit(entry, row, found, landed))
        progress = FrontierProgress(visits, len(entries), Wanted(4, listing=True, suspect=True))
        if checkpoint := self.call(checkpoints.commit, checkpoints.Report(self.id, lease, progress, 3, 32)):
            entries += checkpoint.assignment.entries

    @precondition(lambda self: self.held)
    @rule(data=st.data(), crash=st.booleans())
    def go(self, data, crash):
        lease = data.draw(st.sampled_from(sorted(self.held)))
        if crash:
            expire = tables.leases.update().where(tables.leases.c.id == lease).values(expires_at=time.time() - 1)
            self.call(lambda conn: conn.execute(expire))
            self.call(sweep.recover, self.id)
        else:
            self.call(leases.release, self.id, lease)

    @rule(more=st.integers(0, 3), retry=st.booleans(), only=st.booleans(), cancel=st.sampled_from([False] * 4 + [True]))
    def steer(self, more, retry, only, cancel):
        if cancel:
            return self.call(ending.cancel, self.id)
        budget = self.call(jobs.find, self.id).max_pages + more
        with suppress(Precondition):
            changes = ResumeRequest(max_pages=budget, retry_failed=retry, only_failed=only)
            self.call(resuming.resume, self.id, changes, Caller(), "serve")

    @invariant()
    def the_counters_match_the_rows(self):
        with self.db.connect() as conn:
            job = jobs.find(conn, self.id)
            stored, rows = (conn.execute(sa.select(table)).all() for table in (tables.results, tables.frontier))
        outcomes, states = Counter(row.outcome for row in stored), Counter(row.state for row in rows)
        assert (job.ok, job.failed, job.skipped) == (outcomes["ok"], outcomes["failed"], outcomes["skipped"])
        assert job.queued == len(rows) - states[tables.State.DONE]
        assert job.deferred == states[tables.State.DEFERRED]
        assert job.ok + job.failed + job.deferred + states[tables.State.LEASED] <= job.max_pages
        assert len({row.url for row in stored if row.outcome == "ok"}) == job.ok
        assert not (job.finished_at and states[tables.State.LEASED])
        assert job.status != "completed" or not job.queued


TestJobStates = JobMachine.TestCase
TestJobStates.settings = settings(quick, max_examples=30, stateful_step_count=40)
