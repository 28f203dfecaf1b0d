"""Turns the addresses on a page or in a sitemap into frontier links, and notes those that the rules leave out."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from common import limits
from common.markdown.listings import targets
from common.urls import folded, origin_of
from common.urls.identity import page_of, tidy
from common.urls.shapes import path_of
from models.requests.crawl import SiteRequest
from models.store.crawl.frontier import Link, Suspicion, Trust
from models.store.crawl.junk.texts import text_of
from models.store.crawl.left_out import LinkReport, Reason
from models.store.locking import LockedJob
from workers.crawl import suspicions
from workers.crawl.scope import Scope, is_asset
from workers.crawl.session_ids import SessionIds
from workers.unsafe_links import is_unsafe

_REMEMBERED = 20_000  # The frontier knows every URL. This only saves asking it about a site's navigation.

Fields = dict[str, Any]


class LinkFilter:
    def __init__(self, request: SiteRequest) -> None:
        self.session_ids = SessionIds(request.url)
        self._request = request
        self._only_lists = request.kind == "map" and request.sitemap == "only"
        self._root: str | None = None
        self.scope = Scope(request, request.url)  # Until it is known where the start URL leads.
        self._sent: dict[str, int] = {}  # The depth at which each address went to the frontier, or was left out.
        self._sent_as_suspect: dict[str, int] = {}
        self._left_out: defaultdict[Reason, dict[str, str]] = defaultdict(dict)
        self._has_cut_links = False
        self._ignored_signals: set[str] = set()

    def follow(self, root: str) -> None:
        if root != self._root:
            self._root, self.scope = root, Scope(self._request, root)

    def identify(self, url: str) -> str:
        return page_of(self.session_ids.strip(url), self._request.ignore_query, self._request.fold_similar)

    def leave_out(self, rule: str, url: str) -> None:
        self._left_out[rule, None][url] = url

    def take_report(self) -> LinkReport:
        links, self._left_out = self._left_out, defaultdict(dict)
        learned = {"session_parameters": self.session_ids.names, "ignored_signals": self._ignored_signals}
        unmatched = self.scope.unmatched() if self._root else None
        return LinkReport(
            links, unmatched, self._has_cut_links, {name: sorted(values) for name, values in learned.items()}
        )

    def receive(self, job: LockedJob) -> None:
        """Take over what the job's other workers have learned about the site."""
        if job.root:
            self.follow(job.root)
        self.session_ids.names.update(job.summary.get("session_parameters", ()))
        self._ignored_signals.update(job.summary.get("ignored_signals", ()))

    def ignore_signals_of(self, start_page: Fields) -> None:
        """What even the start page says against itself, the site says throughout, as a staging site does."""
        self._ignored_signals.update(self.signals(start_page))

    def signals(self, page: Fields) -> list[str]:
        """Which of `noindex`, `nofollow` and `canonical` (naming another page) the page uses against itself."""
        if not self._request.skip_junk:
            return []
        found = list(page["private"].get("robots", ()))
        canonical = page["metadata"].get("canonical_url")
        if canonical and canonical != page["url"] and self._may_be_copy_of(canonical, page["url"]):
            found.append("canonical")
        return [signal for signal in found if signal not in self._ignored_signals]

    def listed(self, urls: Iterable[str], sitemap: str) -> list[Link]:
        links = filter(None, (self._link(url, 1, sitemap, outside_too=False) for url in urls))
        # Sitemaps list tag pages too, so those stay suspect.
        return [
            link if link.suspicion == "archive" else link._replace(trust=max(link.trust, Trust.LISTED), suspicion=None)
            for link in links
        ]

    def of_page(self, page: Fields, depth: int, *, is_certain: bool) -> list[Link]:
        """`is_certain` is false for a page that may turn out to be junk, whose links then count for less."""
        if len(self._sent) + len(self._sent_as_suspect) > _REMEMBERED:
            self._sent, self._sent_as_suspect = {}, {}
        url, private, links, sent = page["url"], page["private"], [], self._sent
        unsafe, nofollow = set(private.get("unsafe", ())), set(private.get("nofollow", ()))
        self._has_cut_links |= len(private["links"]) >= limits.LINKS_PER_PAGE
        # Where every page is noindex, the site's tools can only be told by where their links stand.
        finds_tools = "noindex" in self._ignored_signals
        in_text = set(targets(text_of(page))) if finds_tools and is_certain else set()
        for found in private["links"]:
            # Without scripts, a hash route is the page itself.
            address = found if page["rendered"] or "#" not in found else found.partition("#")[0]
            if sent.get(address, depth + 1) <= depth and found not in unsafe:
                continue
            link = self._link(address, depth, url, outside_too=self._request.external)
            if link and found in unsafe:
                link = link._replace(fetched=False, trust=Trust.UNSAFE)
            elif link and link.trust != Trust.UNSAFE and link.fetched and self._request.skip_junk:
                link = self._in_context(
                    link, url, is_nofollow=found in nofollow, in_menu=finds_tools and address not in in_text
                )
            memory = self._sent_as_suspect if link and link.trust == Trust.SUSPECT else sent
            if link and (memory is sent or not is_certain or memory.get(address, depth + 1) > depth):
                links.append(link)
            if is_certain or not link:
                memory[address] = min(depth, memory.get(address, depth))
        return links

    def _link(self, found: str, depth: int, referrer: str | None, *, outside_too: bool) -> Link | None:
        """None if a rule leaves it out."""
        request, url = self._request, tidy(self.session_ids.strip(found))
        identity, inside = page_of(url, request.ignore_query, request.fold_similar), self.scope.contains(url)
        rule = self.scope.objection(url) if inside or outside_too else "out_of_scope"
        if not rule and request.max_depth is not None and depth > request.max_depth:
            rule = "max_depth"
        if rule:
            pattern = self.scope.excluding(url) if rule == "excluded" else None
            self._left_out[rule, pattern][identity] = url
            return None
        link = Link(url, depth, "page" if inside else "outside", 0, identity, referrer=referrer)
        if request.has_credentials and is_unsafe(url):
            return link._replace(fetched=False, trust=Trust.UNSAFE)
        if self._only_lists or is_asset(url):
            return link._replace(fetched=False)
        suspicion = suspicions.suspicion_of(url) if request.skip_junk and inside else None
        return _suspect(link, suspicion) if suspicion else link

    def _in_context(self, link: Link, page: str, *, is_nofollow: bool, in_menu: bool) -> Link:
        """What the page that has a link adds to what its address suggests."""
        if link.suspicion == "query" and suspicions.turns_page(page, link.url):
            return link._replace(trust=Trust.NORMAL)
        is_plain = link.suspicion in (None, "query") and link.role == "page"
        if in_menu and is_plain and suspicions.may_be_site_tool(page, link.url):
            return _suspect(link, "menu")
        if link.suspicion or link.role == "outside":
            return link
        if is_nofollow and "nofollow" not in self._ignored_signals:
            return _suspect(link, "nofollow")
        if twin := suspicions.other_order(page, link.url):
            return link._replace(twin=self.identify(twin))
        return link

    def _may_be_copy_of(self, canonical: str, url: str) -> bool:
        """Some sites name their home page as the canonical one on every page, which says nothing."""
        place = folded(self.identify(canonical))
        is_home = place == folded(origin_of(url)) and path_of(canonical) != path_of(url)
        return place != folded(self.identify(url)) and not is_home and self.scope.contains(canonical)


def _suspect(link: Link, suspicion: Suspicion) -> Link:
    return link._replace(trust=Trust.SUSPECT, suspicion=suspicion)
