"""Comparing the texts of two pages."""

import posixpath
import re
from collections.abc import Sequence
from functools import reduce
from hashlib import sha256
from itertools import chain
from typing import Any
from urllib.parse import unquote_plus

from common.markdown.listings import targets, unlinked, without_targets
from common.urls.shapes import parameters, path_of, shape_of, without

_WORD = re.compile(r"[^\W_]+")
_LETTER = re.compile(r"[^\W\d_]")
_STEP = re.compile(r"\[[^\[\]]{0,20}\]\(https?://[^/]*/[^\s)]*[12]\d{3}[^)\n]*\)")  # A link such as "« April".
# A year, with the names and numbers around it: "Monday, 3 May 2031", "2031-05-03", "2031年5月".
_DATE = re.compile(r"(?:[^\W_]{1,12}[ ,./-]{1,2}){0,3}(?<!\d)[12]\d{3}(?!\d)(?:\D\d\d?(?!\d)){0,2}")
_IMAGE = re.compile(r"!\[[^\]]*\]\(([^\s)]*)")
_SHARED = 0.8
_LONG_LINE = 60  # Characters. A shorter line is a label, and a longer one is prose.


def text_of(page: dict[str, Any]) -> str:
    """The Markdown of a page's result, or else its text."""
    return str(page.get("private", {}).get("markdown") or page.get("markdown") or page.get("text") or "")


def fingerprint(job_id: str, text: str) -> bytes:
    """Equal for a job's pages that have the same text. Links count by their text, since copies differ in targets."""
    data = without_targets(text).encode(errors="replace")
    return job_id.encode()[:8] + sha256(job_id.encode() + data).digest()[:12]


def words(text: str) -> list[str]:
    return _WORD.findall(text.casefold())


def url_words(url: str) -> set[str]:
    found = words(unquote_plus(url.split("/", 3)[3]))
    return {*found, *(word.lstrip("0") for word in found)}


def lines(markdown: str) -> list[str]:
    """The words of each line that is more than links."""
    found = (line for line in markdown.split("\n") if _WORD.search(unlinked(line)))
    return [" ".join(words(without_targets(line))) for line in found]


def unlinked_lines(markdown: str) -> set[str]:
    return {" ".join(words(line)) for line in unlinked(markdown).split("\n")} - {""}


def images(markdown: str) -> set[str]:
    return set(_IMAGE.findall(markdown))


def differ_in_images(first: str, first_url: str, second: str, second_url: str) -> bool:
    """Whether each text shows an image that the other lacks. In a copy, it has the same path or relative path."""
    ours = [_paths(image, first_url) for image in images(first)]
    theirs = [_paths(image, second_url) for image in images(second)]
    shared = set(chain(*ours)) & set(chain(*theirs))
    return all(any(map(shared.isdisjoint, side)) for side in (ours, theirs))


def _paths(target: str, page: str) -> tuple[str, str]:
    path, own = ("/" + "".join(path_of(url).split("/", 3)[3:]) for url in (target, page))
    return path, posixpath.relpath(path, posixpath.dirname(own))


def have_one_title(first: str | None, second: str | None) -> bool:
    """Whether the titles are equal, or one only adds words to the other, such as "Print"."""
    shorter, longer = sorted((set(words(first or "")), set(words(second or ""))), key=len)
    return shorter <= longer and not any(word.isdigit() for word in longer - shorter)


def has_words_of(title: str | None, other: str | None) -> bool:
    return set(words(other or "")) - {"1"} <= set(words(title or ""))


def differing_words(first: str, second: str) -> int:
    """How many words and numbers, outside links, only one of two texts has."""
    return len(set(words(unlinked(first))) ^ set(words(unlinked(second))))


def file_names(markdown: str, url: str, twin: str, session_parameters: Sequence[str] = ()) -> set[str]:
    """The last parts of the addresses that a page shows, apart from those of pages like itself.

    A parameter that tells it from its `twin` may be a session id, so its other values do not count.
    """
    own, shape, names = set(parameters(url)), shape_of(url), set()
    varying = {name for name, _ in own ^ set(parameters(twin))}
    for link in targets(markdown):
        target = reduce(without, session_parameters, link)
        if target.count("/") > 2 and shape_of(target) != shape:
            pairs = [pair for pair in parameters(target) if pair[0] not in varying or pair in own]
            names.add(f"{path_of(target).rstrip('/').rpartition('/')[2]} {pairs}")
    return names


def is_near_copy(page: str, original: str, *, may_differ: bool) -> bool:
    """Whether two texts share most of their lines. Unless they `may_differ`, one only adds lines to the other."""
    ours, theirs = set(lines(page)), set(lines(original))
    shared = sum(map(len, ours & theirs))
    is_alike = shared > 0 and all(shared >= _SHARED * sum(map(len, side)) for side in (ours, theirs))
    return is_alike and (may_differ or ours <= theirs or theirs <= ours)


def own_words(page: str, url: str, others: list[str]) -> int:
    """How many of its words are in lines that the other texts lack. Numbers, links and URL words do not count."""
    known = " ".join(" ".join(words(without_targets(text))) for text in others)
    vocabulary, count = {*known.split(), *url_words(url)}, 0
    for line in map(words, unlinked(page).split("\n")):
        text = " ".join(line)
        if len(text) < _LONG_LINE:
            count += sum(word not in vocabulary and not word.isdigit() for word in line)
        elif text[:_LONG_LINE] not in known:  # An excerpt begins as its page does.
            count += max(len(line), len(text) // 6)  # Some scripts put no space between words.
    return count


def own_prose(page: str, other: str) -> int:
    """The characters in its sentences, less those that the other text has too."""
    known, own = " ".join(words(without_targets(other))), 0
    for line in page.split("\n"):
        text = unlinked(line).strip()
        is_sentence = text.endswith((".", "!", "?", "。", "।")) or len(text) >= 2 * _LONG_LINE
        if is_sentence and text[0] != "|" and " ".join(words(without_targets(line))) not in known:
            own += len(text)
    return own


def template(page: str, url: str) -> str:
    """What is left of a page without its dates, its URL's words, its grids of numbers and its links to other dates."""
    echoed, text = url_words(url), _STEP.sub(" ", page)
    kept = (line for line in _DATE.sub(" ", without_targets(text)).split("\n") if _LETTER.search(line))
    return " ".join(word for line in kept for word in words(line) if word not in echoed)
