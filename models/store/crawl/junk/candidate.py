"""A page that waits for its verdict, and the saved pages that are related to it."""

from collections import Counter
from collections.abc import Callable
from functools import cached_property
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Connection

from common.markdown.listings import is_listing, targets
from common.urls import origin_of
from common.urls.shapes import parameters, path_of, shape_of, without
from models.store import results
from models.store.crawl import frontier
from models.store.crawl.frontier import Link, Trust
from models.store.crawl.junk.shapes import Shapes
from models.store.crawl.junk.texts import text_of
from models.store.crawl.visits import Visit
from models.store.locking import LockedJob
from models.tables import frontier as table

Fields = dict[str, Any]

COMPARED = 30  # The most saved pages of one kind that are read back for a verdict.
_ITEMS = 3  # Links of one shape that make a page a list of such items.


def is_listing_page(page: Fields) -> bool:
    return is_listing(text_of(page), page["url"])


class Candidate:
    def __init__(
        self, conn: Connection, job: LockedJob, shapes: Shapes, identify: Callable[[str], str], visit: Visit
    ) -> None:
        assert visit.result
        self.conn, self.job, self.shapes, self.identify = conn, job, shapes, identify
        self.visit, self.entry, self.fields = visit, visit.entry, results.decode(visit.result["body"])
        self.url, self.text = self.fields["url"], text_of(self.fields)
        self.shape = shapes[shape_of(self.url)]

    def saved(self, url: str) -> Fields | None:
        result = frontier.result_for(self.conn, self.job.id, self.identify(url))
        return result if result and result["outcome"] == "ok" else None

    @cached_property
    def alike(self) -> list[Fields]:
        """The saved pages that have its fingerprint, each with its `seq`."""
        if not self.visit.fingerprint:
            return []
        same = sa.select(table.c.seq).where(table.c.fingerprint == self.visit.fingerprint)
        seqs = self.conn.scalars(same.order_by(table.c.depth, table.c.url).limit(COMPARED)).all()
        pages = ((seq, results.fields_of(self.conn, self.job, seq)) for seq in seqs)
        return [page | {"seq": seq} for seq, page in pages if page and not page.get("error")]

    @cached_property
    def bases(self) -> list[Fields]:
        """The saved pages at its URL without one of the parameters, or without all."""
        urls = [without(self.url, name) for name, _ in parameters(self.url)][:COMPARED]
        return list(filter(None, map(self.saved, dict.fromkeys([*urls, path_of(self.url)])))) if urls else []

    @cached_property
    def referrer(self) -> Fields | None:
        return self.saved(self.entry.referrer) if self.entry.referrer else None

    @cached_property
    def items(self) -> list[str]:
        """The other pages of the site that its text links to."""
        return list(filter(self._is_item, dict.fromkeys(targets(self.text))))

    @cached_property
    def saved_items(self) -> list[Fields]:
        return list(filter(None, (self.saved(url) or self.saved(path_of(url)) for url in self.items[:COMPARED])))

    def items_of(self, other: Fields) -> list[str]:
        """The items that a saved page lists: several links of one shape."""
        links = list(filter(self._is_item, dict.fromkeys(targets(text_of(other)) or other["private"]["links"])))
        counts = Counter(map(shape_of, links))
        return [url for url in links if counts[shape_of(url)] >= _ITEMS]

    def link_to(self, url: str) -> Link | None:
        return self._links.get(self.identify(url))

    def is_likely_real(self, url: str) -> bool:
        """Whether one of its links is likely to lead to a real page."""
        link = self.link_to(url)
        return not link or link.trust >= Trust.NORMAL or self.shapes.has_real_pages(shape_of(url))

    @cached_property
    def _links(self) -> dict[str | None, Link]:
        return {link.identity: link for link in self.visit.links}

    def _is_item(self, url: str) -> bool:
        """Whether a link leads to another page of the site, and not to a further filter, archive or date."""
        if not url.startswith(f"{origin_of(self.url)}/") or (shape := shape_of(url)) == self.shape.name:
            return False
        if (link := self.link_to(url)) and (link.suspicion in ("archive", "date") or link.twin):
            return False
        return path_of(url) != path_of(self.url) or ("?" in url and self.shapes.has_real_pages(shape))
