"""What the model sees of each block. Every matrix has a row for each feature and a column for each block."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from workers.extract.content.measures import Measures
from workers.extract.content.outline import Floats, Ints, Outline

# Tags, and words of class, id and role, that mark a part of a page. A block has the marks of all that encloses it.
_TAG_MARKS = {
    "link": "<a",
    "heading": "<h1 <h2 <h3 <h4 <h5 <h6",
    "h1": "<h1",
    "strong": "<b <strong",
    "control": "<button <label",
    "p": "<p",
    "item": "<li <dd <dt",
    "table": "<table",
    "pre": "<pre",
    "quotation": "<blockquote",
    "figure": "<figure",
    "main": "<main",
    "article": "<article",
    "header": "<header",
    "footer": "<footer contentinfo",
    "nav": "<nav",
    "aside": "<aside complementary",
    "form": "<form",
    "details": "<details",
}
_WORD_MARKS = {
    "menu": "nav navbar navigation menu submenu megamenu dropdown breadcrumb breadcrumbs pagination pager toolbar",
    "foot": "footer foot copyright legal disclaimer disclosure",
    "head": "header masthead topbar",
    "side": "sidebar side aside rail",
    "comments": "comment comments respond disqus",
    "related": "related recommended recommendations similar popular trending latest recent upsell more next prev",
    "share": "share sharing social follow",
    "offer": "newsletter subscribe signup cta promo ad ads advertisement sponsor banner",
    "overlay": "cookie cookies consent modal popup drawer overlay cart login gdpr",
    "byline": "author byline bio meta date time tags avatar user username <time",
    "contents": "toc contents",
    "body": "entry prose richtext rich rte wysiwyg markdown description body editor",
    "post": "post message reply answer thread topic",
    "product": "product products price",
    "review": "review reviews testimonial testimonials rating",
    "faq": "faq faqs accordion question",
    "card": "card teaser tile excerpt",
    "slider": "carousel slider swiper slick slide",
    "filter": "filter filters facet facets sort search",
    "hidden": "hidden sr hide visually mobile tooltip",
    "hero": "hero intro lead subtitle summary",
    "caption": "caption credit <figcaption",
    "signature": "signature quote",
}
MARKS = {mark: 1 << bit for bit, mark in enumerate(_TAG_MARKS | _WORD_MARKS)}
_BITS = {word: MARKS[mark] for mark, words in (_TAG_MARKS | _WORD_MARKS).items() for word in words.split()}
_TAG_BITS = (1 << len(_TAG_MARKS)) - 1
_OWNERS = {tag: code for code, tag in enumerate(("p", "li", "td", "th", "h6", "h5", "h4", "h3", "h2", "h1", "div"))}
_NEIGHBOURS = np.array([[-2], [-1], [1], [2]])


def _rows(*parts: NDArray[Any]) -> Floats:
    return np.concatenate([part.reshape(-1, part.shape[-1]) for part in parts], dtype=np.float32)


def _running(values: NDArray[Any]) -> NDArray[np.float64]:
    """Sums up to each place, so that the sum over a span is one subtraction."""
    sums = np.zeros((*values.shape[:-1], values.shape[-1] + 1))
    np.cumsum(values, -1, out=sums[..., 1:])
    return sums


def _group_mean(group: Ints, values: NDArray[Any], weights: NDArray[Any]) -> NDArray[np.float64]:
    return (np.bincount(group, values * weights) / (np.bincount(group, weights) + 1e-6))[group]


class Features:
    def __init__(self, page: Outline) -> None:
        self.page, self.text = page, Measures(page)
        firsts, count = page.edges[:-1], len(page.owner)
        self.place = np.arange(count)
        self.near = (self.place + _NEIGHBOURS).clip(0, count - 1)
        self.size: Floats = np.add.reduceat(self.text.text_size, firsts)
        #: An element holds the blocks low:high.
        self.low = np.append(page.block, count)[page.start]
        self.high = np.where(page.stop > page.start, page.block[page.stop - 1] + 1, self.low)
        sizes = _running(self.text.text_size)
        self.share = (sizes[page.stop] - sizes[page.start]) / sizes[-1]
        #: The element around each block's first text.
        self.inner = page.holder[firsts]

        bits = np.array([_BITS.get(word, 0) for word in page.words])
        name_starts = np.flatnonzero(np.diff(page.word_name, prepend=0))
        own = np.append(0, np.bitwise_or.reduceat(bits, name_starts))[page.name]
        own[self.share > 0.85] &= _TAG_BITS  # A wrapper's "has-sidebar" says nothing of what is inside.
        self.element_marks: Any = page.inherit(own, np.bitwise_or)
        self.marks = self.element_marks[self.inner]
        local = np.zeros(len(own), bool)
        local[page.local_links] = True
        text_marks = self.element_marks[page.holder]
        styles = [
            text_marks & MARKS["link"] > 0,
            text_marks & MARKS["strong"] > 0,
            page.inherit(local, np.bitwise_or)[page.holder],
        ]
        self.linked, self.strong, self.local = np.add.reduceat(np.array(styles) * self.text.text_size, firsts, 1)
        self.heading = self.marks & MARKS["heading"] > 0
        self.prose = (self.size - self.linked) * (self.size > 60)

        self.depth: Any = page.inherit(np.ones(len(own), np.intp), np.add)
        self.ancestors = self._ancestors()
        self.last_heading = np.maximum.accumulate(self.place * self.heading)
        self.spans = self._spans()
        path: Any = page.inherit(page.name * page.name * 2654435761 % 1000003, np.add)
        #: Blocks set in the same way, such as the posts of a thread, are of one sort.
        self.sort = np.unique(page.name[page.owner] * 4096 + self.depth[page.owner], return_inverse=True)[1]
        self.path = np.unique(path[page.parent[page.owner]], return_inverse=True)[1]

    def _ancestors(self) -> Ints:
        """For each block: four ever larger ancestors, and its branch off the trunk that holds most of the prose."""
        page = self.page
        elements, blocks = np.arange(len(page.parent)), self.high - self.low
        prose = _running(self.prose + self.size * 0.1)
        on_trunk = prose[self.high] - prose[self.low] > prose[-1] / 2
        tops = np.array([blocks[page.parent] > blocks, on_trunk[page.parent]])
        outermost, branch = np.where(tops, elements, page.parent)
        for _ in range(int(self.depth.max()).bit_length()):
            outermost, branch = outermost[outermost], branch[branch]
        larger = page.parent[outermost]
        found = [np.where(blocks[page.owner] > 1, page.owner, larger[page.owner])]
        for _ in range(3):
            found.append(larger[found[-1]])
        return np.array([*found, branch[page.owner]])

    def _spans(self) -> tuple[Ints, Ints]:
        """Runs of blocks around each block: its ancestors, its heading's section, and windows before and after."""
        count, place = len(self.place), self.place
        section_end = np.minimum.accumulate(np.where(self.heading, place, count)[::-1])[::-1]
        low = np.vstack((self.low[self.ancestors], self.last_heading, place - 6, place + 1))
        high = np.vstack((self.high[self.ancestors], np.append(section_end[1:], count), place, place + 7))
        return low.clip(0, count), high.clip(0, count)

    def _over_spans(self, *values: NDArray[Any]) -> Floats:
        sums = _running(np.array(values))
        return (sums.take(self.spans[1], 1) - sums.take(self.spans[0], 1)).astype(np.float32)

    def layout(self) -> Floats:
        """Text, marks, surroundings and position."""
        page, text, size, place = self.page, self.text, self.size, self.place
        count, total, all_prose = len(size), size.sum(), self.prose.sum() + 1
        _, first, copy, copies = np.unique(text.digest, return_index=True, return_inverse=True, return_counts=True)
        repeated = first[copy] != place
        in_title = text.overlap(page.title)
        owner = np.array([_OWNERS.get(page.tags[each], len(_OWNERS)) for each in page.owner.tolist()])
        own = _rows(size, self.linked / size, owner, text.ends_sentence, self.depth[page.owner])
        rates = _rows(text.stops, text.commas, text.digits, text.capitals, text.symbols, self.strong, self.local) / size

        sums = self._over_spans(
            size,
            np.ones(count),
            self.prose,
            self.linked,
            text.stops,
            self.heading,
            repeated * size,
            text.currency > 0,
            text.ending == 9,
            owner == 0,
        )
        sizes, blocks = sums[0] + 1, sums[1] + 0.01
        images = _running(np.array([tag == "img" for tag in page.tags]))
        pictured = (images[page.after[self.ancestors]] - images[self.ancestors]) / blocks[:5]

        is_h1 = self.marks & MARKS["h1"] > 0
        self.title = title = int(
            np.argmax(is_h1 * 2 + self.heading * 0.3 + in_title * np.minimum(size, 30) / 30 - place / count * 0.5)
        )
        holds_title = (self.low <= title) & (title < self.high)
        meeting: Any = page.inherit(holds_title.astype(np.intp), np.add)
        met = meeting[page.owner]
        before, prose_before = _running(size)[:-1], _running(self.prose)[:-1] / all_prose
        flags = (self.marks >> np.arange(len(MARKS))[:, None]) & 1
        whole = [total, count, all_prose / total, self.linked.sum() / total, is_h1.sum(), (text.currency > 0).mean()]
        whole += [
            size[self.marks & MARKS[mark] > 0].sum() / total
            for mark in ("main", "article", "comments", "post", "product", "body")
        ]
        siblings = np.bincount(
            page.parent * 0 + np.unique(page.parent * len(page.name) + page.name, return_inverse=True)[1]
        )[np.unique(page.parent * len(page.name) + page.name, return_inverse=True)[1]]
        return _rows(
            own,
            own[:, self.near[1:3]],
            own[:2, self.last_heading],
            rates,
            text.ending,
            text.currency,
            np.diff(page.edges),
            copies[copy],
            repeated,
            in_title,
            text.overlap(page.description),
            flags,
            sizes[:6] / total,
            blocks[:6],
            sizes / blocks,
            sums[2] / all_prose,
            sums[3] / sizes,
            sums[4, [0, 2, 4]] / sizes[[0, 2, 4]],
            sums[6, [1, 4]] / sizes[[1, 4]],
            (sums[[5, 7, 8, 9]] / blocks)[:, [0, 2, 4]],
            pictured[[0, 1, 2, 4]],
            siblings[self.ancestors[:3]],
            (place - self.spans[0][[0, 4]]) / blocks[[0, 4]],
            place - title,
            (before - before[title]) / total,
            before / total,
            prose_before,
            prose_before - prose_before[title],
            met - met[title],
            self.depth[page.owner] - met,
            np.bincount(self.sort)[self.sort],
            np.bincount(self.sort, size)[self.sort] / total,
            np.bincount(self.path, self.prose)[self.path] / all_prose,
            _group_mean(self.path, self.linked / size, size),
            np.repeat(np.array(whole)[:, None], count, 1),
        )

    def word_numbers(self, vocabulary: Mapping[str, int]) -> Ints:
        """Zero for a word that is not in the vocabulary."""
        number = vocabulary.get
        return np.array([number(word, 0) for word in self.page.words], np.intp)

    def voice(self) -> NDArray[np.float64]:
        """How much each word of an element's name counts: less in a long name, or on a wrapper of the whole page."""
        return (1 - self.share**2) / np.sqrt(np.bincount(self.page.word_name)[self.page.name] + 1)

    def names(self, numbers: Ints, weights: Floats, kinds: Floats) -> Floats:
        """What the learned weights of words say of each block, and of the kind of page."""
        page = self.page
        own = np.bincount(page.word_name, weights[numbers])[page.name] * self.voice()
        path: Any = page.inherit(own, np.add)
        score = path[self.inner]
        spans = self._over_spans(score * self.size, self.size)
        present = np.unique(numbers)
        kind = kinds[present].sum(0) / np.sqrt(len(present))
        return _rows(
            score,
            score - np.average(score, weights=self.prose + 1),
            score - path[self.ancestors[0]],
            path[self.ancestors[[0, 2, 4]]],
            page.inherit(own, np.minimum)[self.inner],
            page.inherit(own, np.maximum)[self.inner],
            score[self.near[1:3]],
            (spans[0] / (spans[1] + 1))[[0, 2, 4, 5]],
            np.repeat(kind[:, None], len(score), 1),
        )

    def context(self, chance: Floats) -> Floats:
        """How a first round judged each block's surroundings."""
        size, place, page = self.size, self.place, self.page
        mass = chance * size
        masses, sizes = _running(mass), _running(size)
        total = masses[-1] + 1
        sums = self._over_spans(mass, size, chance, np.ones(len(size)))
        # The element that would score the best F1 if it were kept whole.
        fit = 2 * (masses[self.high] - masses[self.low]) / (sizes[self.high] - sizes[self.low] + total)
        best = int(fit.argmax())
        sure = chance > 0.6
        whole: Sequence[float] = [total, total / sizes[-1], fit[best], (mass * chance).sum() / total]
        return _rows(
            chance,
            chance[self.near],
            chance[self.last_heading],
            sums[0] / (sums[1] + 0.01),
            sums[0, :6] / total,
            (sums[2] / (sums[3] + 0.01))[[0, 1, 4, 5]],
            masses[:-1] / total,
            (total - masses[1:]) / total,
            np.maximum(self.low[best] - place, 0) - np.maximum(place + 1 - self.high[best], 0),
            self.depth[page.owner] - self.depth[best],
            place - np.maximum.accumulate(np.where(sure, place, -999)),
            np.minimum.accumulate(np.where(sure, place, len(size) + 999)[::-1])[::-1] - place,
            _group_mean(self.sort, chance, size),
            _group_mean(self.path, chance, size),
            np.bincount(self.path, mass)[self.path] / total,
            self.text.likeness(chance),
            size / total,
            np.repeat(np.array(whole)[:, None], len(size), 1),
        )
