"""A page's tree as flat arrays, so that all later steps are vectorised.

A Python statement for each node would cost more than the whole model, so nodes are read through `map` and `compress`.
"""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable
from itertools import compress, count, repeat
from operator import attrgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray
from turbohtml import Element

from workers.extract.html.dom import text_nodes
from workers.extract.html.metadata import Metadata

Array = NDArray[Any]

_INLINE_TAGS = (
    "a abbr b bdi bdo big cite code data del dfn em font i ins kbd label mark nobr q rp rt ruby s samp small span "
    "strike strong sub sup time tt u var check-box math"
)
_BOX_TAGS = (
    "other div p li ul ol dl dt dd h1 h2 h3 h4 h5 h6 table tr td th pre blockquote figure figcaption main article "
    "section header footer nav aside form details summary address button img br"
)
TAGS = (*_BOX_TAGS.split(), *_INLINE_TAGS.split())  # Boxes come before `a`.
TAG = {tag: number for number, tag in enumerate(TAGS)}

_CAPITALISED = re.compile(rb"([A-Z][a-z]+)")
# Lower-cases letters, and turns all else into spaces but the bar, which starts each name.
_LETTERS = bytes(byte | 32 if chr(byte).isalpha() and byte < 128 else 32 for byte in range(256)).replace(b" ", b"|", 1)
_NAME_CHARS = 70  # Past this, a class attribute is a list of styling utilities.


class Outline:
    """Elements and non-blank texts are numbered in document order, and the body is element 0.

    An element's *name* is its class, id and role. A *block* is a run of texts in one box, such as a paragraph.
    `links` is the number of links on the whole page, before anything was removed.
    """

    def __init__(self, body: Element, metadata: Metadata, links: int) -> None:
        self.elements = list(body.iter_elements(include_self=True))
        stripped = list(map(str.strip, body.strings))
        self.text_nodes = list(compress(text_nodes(body), stripped))
        self.texts = list(filter(None, stripped))
        self.description, self.links = metadata.description, links

        number: dict[Any, int] = dict(zip(self.elements, count()))
        size, parent_of = len(self.elements), attrgetter("parent")
        self.tag = _array(map(TAG.get, map(attrgetter("tag"), self.elements), repeat(0)), size)
        #: The body is its own parent.
        self.parent = _array(map(number.get, map(parent_of, self.elements), repeat(0)), size)
        #: Each text's parent.
        self.holder = _array(map(number.__getitem__, map(parent_of, self.text_nodes)), len(self.texts))
        self.headline = number.get(metadata.headline, 0)
        self.local_links = [number[link] for link in body.select("a[href^='#'], a:not([href])")]
        self._link_ancestors()

        #: An element holds texts[start:stop]. For one without text, that is the next text in a later element.
        self.start: Array = np.maximum.accumulate(self.holder).searchsorted(np.arange(size))
        held = running(np.bincount(self.holder, minlength=size))
        self.stop: Array = self.start + held[self.after] - held[:-1]

        boxes = self.inherit(np.arange(size) * (self.tag < TAG["a"]), np.maximum)[self.holder]
        opens = np.ones(len(boxes) + 1, bool)
        opens[1:-1] = boxes[1:] != boxes[:-1]
        #: Block b is texts[edges[b]:edges[b + 1]].
        self.edges: Array = opens.nonzero()[0]
        #: Each text's block. One more entry holds the number of blocks.
        self.block: Array = opens.cumsum() - 1
        #: Each block's box.
        self.owner: Array = boxes[self.edges[:-1]]
        self._read_names(metadata.types, number)

    def inherit(self, values: Array, combine: np.ufunc) -> Array:
        """Combine each element's value with those of its ancestors. The body's value must be 0."""
        for up in self.jumps:
            values = combine(values, values[up])
        return values

    def numbered_words(self, vocabulary: dict[bytes, int]) -> Array:
        return _array(map(vocabulary.get, self.words, repeat(0)), len(self.words))

    def _link_ancestors(self) -> None:
        #: Each element's 1st, 2nd, 4th, 8th... ancestor.
        self.jumps: list[Array] = [self.parent]
        while np.count_nonzero(up := self.jumps[-1][self.jumps[-1]]):
            self.jumps.append(up)
        last = np.arange(len(self.parent))
        np.maximum.at(last, self.parent, last.copy())  # Each element's last child, and then its last descendant.
        for _ in range(len(self.jumps) + 1):
            last = last[last]
        #: The first element past each one's subtree.
        self.after: Array = last + 1

    def _read_names(self, types: list[str], number: dict[Element, int]) -> None:
        """The body goes by the page's declared types, since its own classes describe the site."""
        has_text = self.stop > self.start
        has_text[0] = False
        names = list(map(Element.attr, self.elements, repeat("class"), repeat("")))
        for element in self.elements[0].select("[id], [role], [itemprop]"):
            role, at = element.attr("role") or element.attr("itemprop") or "", number[element]
            names[at] = f"{role} {element.attr('id', '')}\1 {names[at]}"
        numbers, distinct = _numbered(compress(names, has_text.tobytes()), ["\2" + " ".join(types), ""])
        #: Each element's name, as a number. It is 1 for those without a name or without text.
        self.name: Array = np.ones(len(self.elements), np.intp)
        self.name[has_text], self.name[0] = numbers, 0

        spelled = " \0 ".join(["", *[name[:_NAME_CHARS] for name in distinct]]).encode(errors="replace")
        #: The words of all names, with a bar before each name.
        self.words: list[bytes] = b" ".join(_CAPITALISED.split(spelled)).translate(_LETTERS).split()
        classes = [name.rpartition(b"\1")[2] for name in spelled.translate(None, b"0123456789").split(b"\0")[1:]]
        #: Shared by elements with the same tag and class, numbers aside.
        self.style: Array = _numbered(map(bytes.strip, classes), [b""])[0][self.name] * len(TAGS) + self.tag


def running(values: Array) -> Array:
    """Sums up to each place, so that the sum over a span is one subtraction."""
    sums = np.zeros(len(values) + 1, np.intp if values.dtype.kind in "bi" else np.float64)
    np.add.accumulate(values, dtype=sums.dtype, out=sums[1:])
    return sums


def _array(values: Iterable[Any], size: int) -> Array:
    return np.fromiter(values, np.intp, size)


def _numbered(values: Iterable[Hashable], first: list[Any]) -> tuple[Array, list[Any]]:
    """Each value's place among the distinct values, and those, which start with `first`."""
    places: dict[Any, int] = defaultdict(count(len(first)).__next__, zip(first, count()))
    return np.fromiter(map(places.__getitem__, values), np.intp), list(places)
