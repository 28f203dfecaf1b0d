"""A page's tree as flat arrays, so that everything after one walk is vectorised."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from turbohtml import Document, Element, Text

from workers.extract.html.dom import names

Array = NDArray[Any]

_INLINE = names(
    "a abbr b bdi bdo big cite code data del dfn em font i ins kbd label mark nobr q rp rt ruby s samp small span "
    "strike strong sub sup time tt u var"
)
_WORD = re.compile(r"[A-Z]?[a-z]{2,}|\0\w*|[A-Z]{3,}")  # NUL, which no attribute holds, opens each name's tag.
_NAME_CHARS = 120  # Past this, a class attribute is a list of styling utilities.
_NO_DIGITS = str.maketrans("", "", "0123456789")
_DECLARED_TYPE = re.compile(r'"@type": ?"(\w+)')
_DECLARED_TEXT = re.compile(r'"description": ?"([^"]{0,2000})')


@dataclass
class Outline:
    """Elements and non-blank texts are numbered in document order. A block is a run of texts in one box."""

    tags: list[str]
    parent: Array  # The body is element 0, and its own parent.
    after: Array  # The first element past this one's subtree.
    start: Array  # An element holds texts[start:stop].
    stop: Array
    name: Array  # Shared by elements with the same tag, class, id and role; 0 for those without text.
    style: Array  # Shared by elements with the same tag and class, numbers aside.
    local_links: list[int]  # Links to a place in this page.

    texts: list[str]
    holder: Array  # Each text's parent.
    block: Array  # Each text's block.
    edges: Array  # Block b is texts[edges[b]:edges[b + 1]].
    owner: Array  # Each block's box.

    words: list[str]  # The distinct words of names and of declared types. A tag is written "<tag".
    word: Array  # Name word_name[i] has the word words[word[i]].
    word_name: Array
    title: str
    description: str

    @cached_property
    def jumps(self) -> list[Array]:
        """Each element's 1st, 2nd, 4th, 8th... ancestor."""
        jumps = [self.parent]
        while (up := jumps[-1][jumps[-1]]).any():
            jumps.append(up)
        return jumps

    def inherit(self, values: Array, combine: np.ufunc) -> Array:
        """Combine each element's value with those of its ancestors below the body."""
        values = values.copy()
        values[0] = 0
        for up in self.jumps:
            combine(values, values[up], out=values)
        return values


def outline(tree: Document, body: Element) -> tuple[Outline, list[Element], list[Text]]:
    """The outline of `body`, and the nodes that its numbers stand for."""
    elements, tags, parent, start, box = [body], ["body"], [0], [0], [0]
    number: dict[object, int] = {body: 0}
    leaves: list[Text] = []
    texts, holder = [], []
    for node in body.descendants:
        if type(node) is Text:
            if text := node.data.strip():
                leaves.append(node)
                texts.append(text)
                holder.append(number[node.parent])
        elif type(node) is Element:
            number[node] = here = len(elements)
            up, tag = number[node.parent], node.tag
            elements.append(node)
            tags.append(tag)
            parent.append(up)
            start.append(len(texts))
            box.append(box[up] if tag in _INLINE else here)

    after = list(range(1, len(elements) + 1))
    for here in range(len(elements) - 1, 0, -1):
        if after[here] > after[up := parent[here]]:
            after[up] = after[here]
    starts, afters, holders = (np.array(each, np.intp) for each in (start, after, holder))
    held = np.append(0, np.bincount(holders, minlength=len(elements)).cumsum())
    stops = starts + held[afters] - held[:-1]
    boxes = np.array(box)[holders]
    opens = np.diff(boxes, prepend=-1) != 0

    name, style, spellings = _names(elements, tags, number, np.flatnonzero(stops > starts).tolist())
    title, description, types = _declared(tree.find("head") or body)
    found = " ".join(_WORD.findall(spellings)).lower().replace("\0", "<").split()
    word, words = _numbered(types + found)
    page = Outline(
        tags=tags,
        parent=np.array(parent),
        after=afters,
        start=starts,
        stop=stops,
        name=name,
        style=style,
        local_links=[number[link] for link in body.select("a[href^='#'], a:not([href])")],
        texts=texts,
        holder=holders,
        block=opens.cumsum() - 1,
        edges=np.append(np.flatnonzero(opens), len(texts)),
        owner=boxes[opens],
        words=words,
        word=word,
        word_name=np.array([each[0] == "<" for each in words], np.intp)[word].cumsum(),
        title=title,
        description=description,
    )
    return page, elements, leaves


def _names(
    elements: list[Element], tags: list[str], number: dict[object, int], filled: list[int]
) -> tuple[Array, Array, str]:
    """Each element's name and style, and the names spelled out one after another."""
    keys: list[tuple[str, ...]] = [()] * len(elements)
    for here in filled:
        keys[here] = tags[here], elements[here].attr("class") or ""
    for element in elements[0].select("[id], [role], [itemprop]"):
        if keys[here := number[element]]:
            keys[here] += element.attr("id") or "", element.attr("role") or element.attr("itemprop") or ""
    name, distinct = _numbered([(), *keys])
    spellings = "".join(
        [f"\0{tag} {classes[:_NAME_CHARS]}\1{' '.join(more)[:_NAME_CHARS]}" for tag, classes, *more in distinct[1:]]
    )
    style, _ = _numbered([each.partition("\1")[0] for each in spellings.translate(_NO_DIGITS).split("\0")])
    return name[1:], style[name[1:]], spellings


def _numbered(values: list[Any]) -> tuple[Array, list[Any]]:
    """Each value's place among the distinct values, and those."""
    distinct = list(dict.fromkeys(values))
    place = dict(zip(distinct, range(len(distinct)), strict=True))
    return np.fromiter(map(place.__getitem__, values), np.intp, len(values)), distinct


def _declared(head: Element) -> tuple[str, str, list[str]]:
    """The title, descriptions and types that the page gives itself."""
    title = head.find("title")
    data = "".join(script.text[:20_000] for script in head.select("script[type='application/ld+json']"))
    descriptions, types = _DECLARED_TEXT.findall(data)[:4], _DECLARED_TYPE.findall(data)
    for meta in head.select("meta[name=description], meta[property='og:description']"):
        descriptions.append(meta.attr("content") or "")
    for meta in head.select("meta[name=generator], meta[property='og:type']"):
        types += (meta.attr("content") or "").split()[:1]
    return title.text if title else "", " ".join(descriptions), [f"={each.lower()}" for each in dict.fromkeys(types)]
