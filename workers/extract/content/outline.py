"""A page's tree as flat arrays, so that everything after one walk is vectorised."""

import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from turbohtml import Document, Element, Text

Ints = NDArray[np.intp]
Floats = NDArray[np.float32]
Flags = NDArray[np.bool_]

_INLINE = frozenset(
    ["a", "abbr", "b", "bdi", "bdo", "big", "cite", "code", "data", "del", "dfn", "em", "font", "i", "ins", "kbd", "label", "mark", "nobr", "q", "rp", "rt", "ruby", "s", "samp", "small", "span", "strike", "strong", "sub", "sup", "time", "tt", "u", "var"]
)
_WORD = re.compile(r"[A-Z]?[a-z]{2,}|\0\w*|[A-Z]{3,}")  # NUL, which no attribute holds, opens each name's tag.
_NAME_CHARS = 160  # Past this, a class attribute is a list of styling utilities.


@dataclass(slots=True)
class Outline:
    """Elements and non-blank texts are numbered in document order. A block is a run of texts on one line of layout."""

    tags: list[str]
    parent: Ints  # The body is element 0, and its own parent.
    after: Ints  # The first element past this one's subtree.
    start: Ints  # An element holds texts[start:stop].
    stop: Ints
    texts: list[str]
    holder: Ints  # Each text's parent.
    block: Ints  # Each text's block.
    edges: Ints  # Block b is texts[edges[b]:edges[b + 1]].
    owner: Ints  # Each block's element.
    name: Ints  # Elements with the same tag, class, id and role share a name.
    words: list[str]  # The words of all names, and the name that each belongs to.
    word_name: Ints
    local_links: list[int]  # Links to a place in this page.
    title: str
    description: str

    def inherit(self, values: NDArray[np.generic], combine: np.ufunc) -> NDArray[np.generic]:
        """Combine each element's value with those of its ancestors below the body, by pointer doubling."""
        values = values.copy()
        values[0] = 0
        up = self.parent
        while up.any():
            combine(values, values[up], out=values)
            up = up[up]
        return values


def outline(tree: Document, body: Element) -> tuple[Outline, list[Element], list[Text]]:
    """The outline of `body`, and the nodes that its numbers stand for."""
    elements, tags, parent, start, box = [body], ["body"], [0], [0], [0]
    number: dict[object, int] = {body: 0}
    leaves, texts, holder = [], [], []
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
    # Texts lie between elements, so a subtree's texts are counted rather than read off the next element's start.
    held = np.concatenate(([0], np.bincount(holders, minlength=len(elements)).cumsum()))
    stops = starts + held[afters] - held[:-1]

    boxes = np.array(box)[holders]
    opens = np.diff(boxes, prepend=-1) != 0
    names, name, local_links = {"": 0}, np.zeros(len(elements), np.intp), []
    filled = np.flatnonzero(stops > starts).tolist()
    spelled = []
    for here in filled:
        attr, tag = elements[here].attr, tags[here]
        spelled.append(f"\0{tag} {attr('role') or attr('itemprop') or ''} {attr('id') or ''} {attr('class') or ''}")
        if tag == "a" and (attr("href") or "#")[0] == "#":
            local_links.append(here)
    name[filled] = [names.setdefault(each, len(names)) for each in spelled]
    words = " ".join(_WORD.findall("".join([each[:_NAME_CHARS] for each in names]))).lower().replace("\0", "<").split()
    word_name = np.array([word[0] == "<" for word in words], np.intp).cumsum()

    head = tree.find("head") or body
    title, description = head.find("title"), head.select_one("meta[name=description], meta[property$=description]")
    page = Outline(
        tags=tags,
        parent=np.array(parent),
        after=afters,
        start=starts,
        stop=stops,
        texts=texts,
        holder=holders,
        block=opens.cumsum() - 1,
        edges=np.append(np.flatnonzero(opens), len(texts)),
        owner=boxes[opens],
        name=name,
        words=words,
        word_name=word_name,
        local_links=local_links,
        title=title.text if title else "",
        description=(description and description.attr("content")) or "",
    )
    return page, elements, leaves
