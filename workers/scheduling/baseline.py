"""A few pages that a host gave while it was healthy. Probes read them again."""

from dataclasses import dataclass, field
from typing import Any

from workers.extract.signin import Audience
from workers.scheduling.traits import ReplyTraits

_SECTIONS = 16


@dataclass(slots=True)
class Baseline:
    good: list[ReplyTraits] = field(default_factory=list)  # The first page, the second and the latest.
    by_section: dict[str, ReplyTraits] = field(default_factory=dict)  # A login may protect only a part of the site.

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Baseline":
        good, by_section = ([ReplyTraits(*page) for page in stored[name]] for name in ("good", "by_section"))
        return cls(good, {section_of(page.url): page for page in by_section})

    def to_json(self) -> dict[str, Any]:
        return {"good": list(map(list, self.good)), "by_section": list(map(list, self.by_section.values()))}

    @property
    def audience(self) -> int:
        """A reply for a lower one may have come without the session."""
        if not self.good:
            return Audience.PUBLIC
        # Where the first page offers to sign in, another that does not shows nothing.
        return Audience.MEMBER if self.good[-1].audience == Audience.MEMBER else self.good[0].audience

    def add(self, page: ReplyTraits, *, has_credentials: bool) -> None:
        # The sign-in page outlives a login, so it is no use as a probe, unless every page has a sign-in box.
        if page.is_sign_in and not all(other.is_sign_in for other in self.good):
            return
        if has_credentials and page.audience < self.audience:  # Nor would this show the login's end.
            return
        self.good = [*[other for other in self.good if other.url != page.url][:2], page]
        if has_credentials:
            self.by_section.pop(section := section_of(page.url), None)
            self.by_section = dict([*self.by_section.items(), (section, page)][-_SECTIONS:])


def section_of(url: str) -> str:
    """The first folder of a URL's path. It is empty for the pages at the top."""
    folder, slash, _ = url.partition("?")[0].split("/", 3)[3].partition("/")
    return folder if slash else ""
