"""A page's blocks: how large each is, what marks it has, and which other blocks it belongs with."""

import numpy as np

from workers.extract.content.characters import Characters
from workers.extract.content.marks import OF_TAG, OF_WORD, WORDS, Mark
from workers.extract.content.outline import Array, Outline, running

_PROSE = 60  # Letters in a block that is more than a label.
_WRAPPER = 0.85  # The share of a page's text from which a class such as "has-sidebar" says nothing of what is inside.
_OF_WRAPPERS = Mark.COMMENTS | Mark.TAGS | Mark.AUTHOR | Mark.SHARE | Mark.SIDE | Mark.BYLINE | Mark.META | Mark.CAPTION


def group_mean(groups: Array, values: Array, weights: Array) -> Array:
    means: Array = np.bincount(groups, values * weights) / (np.bincount(groups, weights) + 1e-6)
    return means[groups]


class Groups:
    """Blocks with equal keys. Block b's group is order[low[b]:high[b]]."""

    def __init__(self, keys: Array) -> None:
        self.order = keys.argsort(kind="stable")
        ordered = keys[self.order]
        self.low: Array = ordered.searchsorted(keys)
        self.high: Array = ordered.searchsorted(keys, "right")


class Blocks:
    def __init__(self, page: Outline, vocabulary: dict[bytes, int] = WORDS) -> None:
        self.page, self.characters = page, Characters(page.texts)
        firsts, text_size = page.edges[:-1], self.characters.counts[:, 0] + 0.1
        self.place = np.arange(len(firsts))
        #: In Latin letters, and never zero.
        self.size: Array = np.add.reduceat(text_size, firsts)
        self.before = running(self.size)

        #: Each element holds the blocks low:high, and this share of the page's text.
        self.low: Array = page.block[page.start]
        self.high: Array = np.where(page.stop > page.start, page.block[page.stop - 1] + 1, self.low)
        sizes = running(text_size)
        self.share: Array = (sizes[page.stop] - sizes[page.start]) / sizes[-1]

        self.words = page.numbered_words(vocabulary)
        #: Where each name starts in `words`.
        self.name_starts: Array = (self.words == WORDS[b"|"]).nonzero()[0]
        named = np.bitwise_or.reduceat(OF_WORD.take(self.words, mode="clip"), self.name_starts)[page.name]
        # A blog lists a post's tags, author and "comments-open" among the classes of the whole post.
        around_headline = (self.low <= self.low[page.headline]) & (self.low[page.headline] < self.high)
        named[self.share > _WRAPPER] &= 0 if not page.headline else Mark.COMMENTS
        named[around_headline if page.headline else 0] &= ~_OF_WRAPPERS
        #: The marks of each element itself, and then with those of its ancestors.
        self.own_marks: Array = named | OF_TAG[page.tag]
        self.own_marks[page.local_links] |= Mark.LOCAL_LINK
        self.own_marks[0] = 0
        self.element_marks = page.inherit(self.own_marks, np.bitwise_or)
        self.text_marks: Array = self.element_marks[page.holder]
        #: A block has the marks of its first text.
        self.marks: Array = self.text_marks[firsts]
        self._all_marks = int(np.bitwise_or.reduce(self.marks))
        self.linked: Array = np.add.reduceat(text_size * (self.text_marks & Mark.LINK), firsts)
        self.heading = self.marked(Mark.HEADING)
        self.prose: Array = (self.size - self.linked) * (self.size > _PROSE)
        self.title = int(
            self.low[page.headline] if page.headline else (self.marked(Mark.H1) * 2 + self.heading).argmax()
        )
        self.title = min(self.title, len(firsts) - 1)

        # One sum down each path gives both its depth, in the low bits, and a hash of its styles.
        steps = (page.style * page.style * 2654435761 % 1000003 << 16) + 1
        steps[0] = 0
        paths = page.inherit(steps, np.add)
        self.depth: Array = paths & 0xFFFF
        #: Blocks whose boxes have the same style and depth.
        self.same_style = Groups(page.style[page.owner] << 16 | self.depth[page.owner])
        #: Blocks whose ancestors have the same styles, as the posts of a thread do.
        self.same_path = Groups(paths[page.parent[page.owner]])

    def has(self, marks: int) -> bool:
        """Whether any block has one of the marks."""
        return bool(self._all_marks & marks)

    def marked(self, marks: int, *, but: int = 0) -> Array:
        """Which blocks have one of the marks."""
        flags: Array = (self.marks & (marks & ~but)).astype(bool)
        return flags

    def expected_f1(self, chance: Array) -> Array:
        """The F1 that each element could expect if it alone were kept."""
        masses = running(chance * self.size)
        sizes = self.before[self.high] - self.before[self.low]
        scores: Array = 2 * (masses[self.high] - masses[self.low]) / (sizes + masses[-1] + 1)
        return scores
