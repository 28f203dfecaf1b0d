"""The words of a query that carry its subject, in whichever language it is asked."""

from functools import cache

import stop_words  # type: ignore[import-untyped]

from common.words import keywords_of, words_of

MIN_STOP_WORDS = 2  # A query needs this many of a language's stop words to be taken for that language.


def keywords(query: str) -> list[str]:
    """The query's distinct words, without stop words, unless that leaves nothing."""
    words = list(dict.fromkeys(keywords_of(query)))
    # The full English list also holds words such as "name", "index" and "test", which manuals are about.
    language = _language_of(query)
    return words if language == "english" else _without_stop_words(words, language)


def specific_keywords(query: str) -> list[str]:
    """The keywords that are likely to be on few pages, best first. Long words are the rarer ones."""
    return sorted(_without_stop_words(keywords(query), _language_of(query)), key=len, reverse=True)


def _without_stop_words(words: list[str], language: str) -> list[str]:
    return [word for word in words if word.lower() not in _stop_words()[language]] or words


def _language_of(query: str) -> str:
    words = set(words_of(query.lower()))
    counts = {language: len(words & common) for language, common in _stop_words().items()}
    language = max(counts, key=counts.__getitem__)
    return language if counts[language] >= MIN_STOP_WORDS else "english"


@cache
def _stop_words() -> dict[str, frozenset[str]]:
    """By language. English comes first, so that it wins a tie."""
    return {name: frozenset(stop_words.get_stop_words(name)) for name in ["english", *stop_words.AVAILABLE_LANGUAGES]}
