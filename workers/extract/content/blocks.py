"""A page's blocks: how large each is, what marks it has, and which other blocks it belongs with."""

import numpy as np

from workers.extract.content.marks import MARKS, OF_WORD, TAG_MARKS
from workers.extract.content.measures import Measures
from workers.extract.content.outline import Array, Outline

_PROSE = 60  # Letters in a block that is more than a label.
_WRAPPER = 0.85  # The share of a page's text from which an element's "has-sidebar" says nothing of what is inside.
_WINDOW = 6


def running(values: Array) -> Array:
    """Sums up to each place, so that the sum over a span is one subtraction."""
    sums = np.zeros((*values.shape[:-1], values.shape[-1] + 1))
    np.cumsum(values, -1, out=sums[..., 1:])
    return sums


def group(keys: Array) -> Array:
    """For each key, the place of the first that equals it."""
    order = keys.argsort(kind="stable")
    first: Array = order[keys[order].searchsorted(keys)]
    return first


def group_mean(groups: Array, values: Array, weights: Array) -> Array:
    means: Array = np.bincount(groups, values * weights) / (np.bincount(groups, weights) + 1e-6)
    return means[groups]


class Blocks:
    def __init__(self, page: Outline) -> None:
        self.page, self.text = page, Measures(page)
        firsts, count = page.edges[:-1], len(page.owner)
        self.place = np.arange(count)
        self.size: Array = np.add.reduceat(self.text.text_size, firsts)
        self.inner: Array = page.holder[firsts]  # The element around each block's first text.

        # Of each element. It holds the blocks low:high.
        self.low: Array = np.append(page.block, count)[page.start]
        self.high: Array = np.where(page.stop > page.start, page.block[page.stop - 1] + 1, self.low)
        sizes = running(self.text.text_size)
        self.share: Array = (sizes[page.stop] - sizes[page.start]) / sizes[-1]
        self.depth = page.inherit(np.ones_like(page.parent), np.add)

        name_marks = np.zeros(page.name.max() + 1, np.int64)
        np.bitwise_or.at(name_marks, page.word_name, np.array([OF_WORD.get(word, 0) for word in page.words])[page.word])
        own = name_marks[page.name]
        own[self.share > _WRAPPER] &= TAG_MARKS
        local = 1 << len(MARKS)
        own[page.local_links] |= local
        self.element_marks = page.inherit(own, np.bitwise_or)
        text_marks = self.element_marks[page.holder]
        self.marks: Array = text_marks[firsts]
        styled = text_marks & np.array([[MARKS["link"]], [MARKS["strong"]], [local]]) > 0
        self.linked, self.strong, self.local = np.add.reduceat(styled * self.text.text_size, firsts, 1)
        self.heading = self.marked("heading")
        self.prose: Array = (self.size - self.linked) * (self.size > _PROSE)

        # Blocks of one sort are set in the same way. Kin, such as the posts of a thread, stand in the same setting.
        self.sort = group(page.style[page.owner] * 4096 + self.depth[page.owner])
        self.kin = group(page.inherit(page.style**2 * 2654435761 % 1000003, np.add)[page.parent[page.owner]])

        self.in_title = self.text.overlap(page.title)
        titled = self.marked("h1") * 2 + self.heading * 0.3 + self.in_title * np.minimum(self.size, 30) / 30
        self.title = int(np.argmax(titled - self.place / count / 2))
        self.last_heading: Array = np.maximum.accumulate(self.place * self.heading)
        next_heading = np.minimum.accumulate(np.where(self.heading, self.place, count)[::-1])[::-1]
        self.section_end: Array = np.append(next_heading[1:], count)
        self.ancestors = self._ancestors()
        self.span_low: Array = np.vstack(
            (self.low[self.ancestors], self.last_heading, self.place - _WINDOW, self.place + 1)
        ).clip(0, count)
        self.span_high: Array = np.vstack(
            (self.high[self.ancestors], self.section_end, self.place, self.place + 1 + _WINDOW)
        ).clip(0, count)

    def marked(self, *marks: str, but: int = 0) -> Array:
        flags: Array = self.marks & sum(MARKS[mark] for mark in marks) & ~but > 0
        return flags

    def over_spans(self, *values: Array) -> Array:
        """Each value's sum around each block: over five ancestors, its section, and windows before and after it."""
        sums = running(np.array(values)).astype(np.float32)
        around: Array = sums.take(self.span_high, 1) - sums.take(self.span_low, 1)
        return around

    def fit(self, chance: Array) -> Array:
        """The F1 that each element could expect if it alone were kept."""
        masses, sizes = running(chance * self.size), running(self.size)
        fits: Array = 2 * (masses[self.high] - masses[self.low]) / (sizes[self.high] - sizes[self.low] + masses[-1] + 1)
        return fits

    def _ancestors(self) -> Array:
        """For each block: four ever larger ancestors, and its branch off the trunk that holds most of the prose."""
        page = self.page
        elements, blocks = np.arange(len(page.parent)), self.high - self.low
        prose = running(self.prose + self.size * 0.1)
        on_trunk = prose[self.high] - prose[self.low] > prose[-1] / 2
        outermost = np.where(blocks[page.parent] > blocks, elements, page.parent)
        branch = np.where(on_trunk[page.parent], elements, page.parent)
        for _ in page.jumps:
            outermost, branch = outermost[outermost], branch[branch]
        larger = page.parent[outermost]
        found = [np.where(blocks[page.owner] > 1, page.owner, larger[page.owner])]
        for _ in range(3):
            found.append(larger[found[-1]])
        return np.array([*found, branch[page.owner]])
