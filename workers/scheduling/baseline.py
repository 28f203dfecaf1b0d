"""What a host was like while it was healthy: a few of its pages to probe, and how usual each form of page is."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from workers.scheduling.traits import ReplyTraits

_SAMPLE = 10  # The pages that it takes to call anything rare.
_RARE = 0.02
_SECTIONS = 16


class GoodPage(NamedTuple):
    url: str
    signature: str
    is_short: bool
    is_dead_end: bool
    is_sign_in: bool


@dataclass(slots=True)
class Baseline:
    good: list[GoodPage] = field(default_factory=list)  # The first page, the second and the latest.
    by_section: dict[str, GoodPage] = field(default_factory=dict)  # A login may protect only a part of the site.
    pages: int = 0
    notice_like: int = 0
    dead_ends: int = 0
    redirects: int = 0

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Baseline":
        good = [GoodPage(*page) for page in stored.get("good", [])]
        by_section = {section_of(page[0]): GoodPage(*page) for page in stored.get("by_section", [])}
        return cls(good, by_section, *stored.get("counts", []))

    def to_json(self) -> dict[str, Any]:
        return {
            "good": list(map(list, self.good)),
            "by_section": list(map(list, self.by_section.values())),
            "counts": [self.pages, self.notice_like, self.dead_ends, self.redirects],
        }

    def add(self, reply: ReplyTraits, *, has_credentials: bool) -> None:
        self.pages += 1
        self.notice_like += reply.is_notice_like
        self.dead_ends += reply.is_dead_end
        self.redirects += reply.is_redirected
        # The sign-in page outlives a login, so it is no use as a probe, unless every page has a sign-in box.
        if reply.is_sign_in and not all(page.is_sign_in for page in self.good):
            return
        page = GoodPage(reply.url, reply.signature, reply.is_short, reply.is_dead_end, reply.is_sign_in)
        self.good = [*[other for other in self.good if other.url != page.url][:2], page]
        if has_credentials:
            self.by_section.pop(section := section_of(page.url), None)
            self.by_section = dict([*self.by_section.items(), (section, page)][-_SECTIONS:])

    @property
    def rarely_notice_like(self) -> bool:
        return self.pages >= _SAMPLE and self.notice_like < _RARE * self.pages

    def is_unlike(self, reply: ReplyTraits) -> bool:
        """Whether a page has a form that hardly any before it had: no links, or a redirect."""
        forms = ((reply.is_dead_end, self.dead_ends), (reply.is_redirected, self.redirects))
        return self.pages >= _SAMPLE and any(has_form and count < _RARE * self.pages for has_form, count in forms)

    @property
    def has_long_pages(self) -> bool:
        """Whether its pages have all been long so far, however few. The first is often just a menu."""
        return self.notice_like <= 1 and not any(page.is_short for page in self.good[1:] or self.good)


def section_of(url: str) -> str:
    """The first folder of a URL's path. It is empty for the pages at the top."""
    folder, slash, _ = url.partition("?")[0].split("/", 3)[3].partition("/")
    return folder if slash else ""
