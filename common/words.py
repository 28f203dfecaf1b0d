"""Words and their search terms, for a job's full-text search and for research.

Terms are stored in the search index, so a change to how they are made needs a new index.
"""

import re
import threading
import unicodedata
from functools import lru_cache

import Stemmer  # type: ignore[import-not-found]

from common.matching import unaccented

# Scripts that put no space between words, or join particles to them: Thai, Lao, Burmese, Khmer, kana, Han and Hangul.
UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17d3\u3041-\u30fa\u30fc\u3400-\u9fff\uac00-\ud7a3"
_STOP_WORDS = """a about an and are as at be by can could did do does for from has have how i if in into is it its me my
of on or our s should so that the their them then there these they this to was we were what when where which who why
will with would you your"""
STOP_WORDS = frozenset(_STOP_WORDS.split())

_MAX_WORD_CHARS = 100
_MARKS = "\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u0900-\u0963\u0966-\u0dff"  # Parts of words that `\w` leaves out.
_WORD = re.compile(rf"[\w{_MARKS}{UNSPACED}]{{1,{_MAX_WORD_CHARS}}}(?:\+\+|#(?!\w))?")
_UNSPACED_RUN = re.compile(f"([{UNSPACED}]+)")
_IDENTIFIER_JOINT = re.compile(r"_+|(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")

_local = threading.local()  # A stemmer serves one thread.


def words_of(text: str) -> list[str]:
    return _WORD.findall(text)


def keywords_of(query: str) -> list[str]:
    """The query without its stop words, unless that leaves nothing. A word in capitals, such as IF, is kept."""
    words = words_of(query)
    return [word for word in words if word.casefold() not in STOP_WORDS or (word.isupper() and word[1:])] or words


@lru_cache(maxsize=50_000)
def terms_of(word: str) -> tuple[str, ...]:
    """A word's English stems. Unspaced scripts give their characters and pairs of characters."""
    terms: list[str] = []
    for number, run in enumerate(_UNSPACED_RUN.split(unicodedata.normalize("NFKC", word))):
        terms += [*map(str.__add__, run, run[1:]), *run] if number % 2 else _stems(run)
    return tuple(terms)


def _stems(word: str) -> list[str]:
    """An identifier counts as a whole and by its parts, so `max_pages`, `maxPages` and "max pages" find each other."""
    if not hasattr(_local, "stemmer"):
        _local.stemmer = Stemmer.Stemmer("english", 0)
    word = word[:_MAX_WORD_CHARS].replace("++", "plusplus").replace("#", "sharp")
    parts = list(filter(None, _IDENTIFIER_JOINT.split(unaccented(word))))
    whole = ["".join(parts)] if len(parts) > 1 else []
    return list(_local.stemmer.stemWords([re.sub(rf"[^\w{_MARKS}]", "", part).casefold() for part in whole + parts]))
