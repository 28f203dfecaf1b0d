"""The search indexes that Sphinx and MkDocs sites publish for their search boxes, which run in the browser."""

import heapq
import math
from abc import ABC, abstractmethod
from collections import Counter
from typing import Any, NamedTuple

import orjson
import Stemmer  # type: ignore[import-not-found]
import turbohtml

from common.words import terms_of
from workers.document import Document
from workers.extract.links import Resolver
from workers.research.pages import Mention
from workers.research.parsing import ENTRY_CHARS, unnumbered
from workers.research.site_search.forms import resolver_of
from workers.research.site_search.hits import SiteHit

MAX_HITS = 100
MIN_STEM_CHARS = 4
LENGTH_PENALTY = 0.27  # Long pages have most words. This is BM25's normalisation for a word that occurs once.


class IndexedPage(NamedTuple):
    path: str
    title: str  # As HTML.
    size: int


class SearchIndex(ABC):
    path: str

    def __init__(self, root: str) -> None:
        self.url = root + self.path
        self._resolver = Resolver(root)

    @abstractmethod
    def look_up(self, data: Any, words: list[str]) -> tuple[list[IndexedPage], list[set[int]]]:
        """All pages, and for each word the positions of the pages that have it."""

    def search(self, reply: Document, words: list[str]) -> list[SiteHit]:
        """The pages that have the most of the rare words."""
        body = reply.body.encode() if isinstance(reply.body, str) else reply.body
        try:
            pages, matches = self.look_up(orjson.loads(body[body.index(b"{") : body.rindex(b"}") + 1]), words)
            return [
                SiteHit(url, min(1, score), [_mention(pages[number].title)])
                for number, score in _best(pages, matches)
                if (url := self._resolver.followable(pages[number].path))
            ]
        except (ValueError, LookupError, TypeError, AttributeError, ArithmeticError):
            raise reply.error("bad_search_index", "is not a search index of a known form") from None


class SphinxIndex(SearchIndex):
    path = "searchindex.js"

    def __init__(self, root: str, *, has_folders: bool) -> None:
        super().__init__(root)
        self._has_folders = has_folders  # Whether a page is at `name/` and not at `name.html`.

    def look_up(self, data: Any, words: list[str]) -> tuple[list[IndexedPage], list[set[int]]]:
        terms: dict[str, list[int]] = {}
        for table in (data["terms"], data["titleterms"]):
            for term, numbers in table.items():
                terms.setdefault(term, []).extend(numbers if isinstance(numbers, list) else [numbers])
        sizes = Counter(number for numbers in terms.values() for number in numbers)
        names = enumerate(zip(data["docnames"], data["titles"], strict=True))
        pages = [IndexedPage(self._path_of(name), title, sizes[number]) for number, (name, title) in names]
        return pages, [set(next(filter(None, map(terms.get, _possible_stems(word))), ())) for word in words]

    def _path_of(self, name: str) -> str:
        return f"./{name}".removesuffix("/index") + "/" if self._has_folders else f"./{name}.html"


class MkDocsIndex(SearchIndex):
    path = "search/search_index.json"

    def look_up(self, data: Any, words: list[str]) -> tuple[list[IndexedPage], list[set[int]]]:
        sections: dict[str, list[Any]] = {}
        for section in data["docs"]:
            sections.setdefault(section["location"].partition("#")[0], []).append(section)
        texts = [" ".join(f"{part['title']} {part['text']}" for part in parts).lower() for parts in sections.values()]
        pages = [
            IndexedPage(path, parts[0]["title"], len(text))
            for (path, parts), text in zip(sections.items(), texts, strict=True)
        ]
        starts = map(_unchanging_start, words)
        return pages, [{number for number, text in enumerate(texts) if start in text} for start in starts]


def find_index(tree: turbohtml.Document, url: str) -> SearchIndex | None:
    """Each generator puts a script of its own at a fixed path below the site's root."""
    resolver = resolver_of(tree, url)
    for script in tree.select("script[src]"):
        address = (resolver.followable(script.attr("src") or "") or "").partition("?")[0]
        if address.endswith("/_static/documentation_options.js"):
            has_folders = tree.select_one("link[rel=search][href$='/']") is not None
            return SphinxIndex(address.removesuffix("_static/documentation_options.js"), has_folders=has_folders)
        if address.endswith("/search/main.js"):
            return MkDocsIndex(address.removesuffix("search/main.js"))
        if "/assets/javascripts/bundle." in address and tree.select_one("script#__config"):  # Material for MkDocs.
            return MkDocsIndex(address.rpartition("assets/javascripts/")[0])
    return None


def _possible_stems(word: str) -> list[str]:
    """Sphinx stems words by the Snowball rules of the site's language, which its index does not name."""
    stems = {language: Stemmer.Stemmer(language, 0).stemWord(word.lower()) for language in Stemmer.algorithms()}
    return [stems["english"], *sorted(stems.values(), key=len, reverse=True), word.lower()]


def _unchanging_start(word: str) -> str:
    """The part of a word that its other forms are likely to share: "tabl" of "tables"."""
    word = word.lower()
    return word[: max([MIN_STEM_CHARS, *map(len, terms_of(word))])]


def _best(pages: list[IndexedPage], matches: list[set[int]]) -> list[tuple[int, float]]:
    """Positions of pages, each with its share of the words' inverse document frequency."""
    weighted = [(math.log((1 + len(pages)) / len(numbers)), numbers) for numbers in matches if numbers]
    whole, total_size = sum(weight for weight, _ in weighted), sum(page.size for page in pages)
    scores: dict[int, float] = {}
    for weight, numbers in weighted:
        for number in numbers:
            length = 1 + LENGTH_PENALTY * (pages[number].size * len(pages) / total_size - 1)
            scores[number] = scores.get(number, 0) + weight / whole / length
    return heapq.nlargest(MAX_HITS, scores.items(), key=lambda pair: pair[1])


def _mention(title: str) -> Mention:
    text = unnumbered(turbohtml.parse_fragment(title).text[:ENTRY_CHARS])
    return Mention(text, text, is_entry=True)
