"""Dates as pages write them, in ISO 8601."""

import re
from datetime import date
from email.utils import parsedate_to_datetime
from functools import lru_cache

_ISO = re.compile(r"\d{4}-\d\d-\d\d")
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_MONTH_NAME = r"(?P<name>[^\W\d_][^\s\d.,]{1,14})\.?"
_DAY = r"(?P<day>[0-3]?\d)(?:\.|st|nd|rd|th|er|º)?"
_FORMS = [
    re.compile(rf"(?<![\d.,/-]){form}(?!\d|[./]\d)")
    for form in (
        rf"{_YEAR}\s?[-/.年년]\s?(?P<month>[01]?\d)\s?[-/.月월]\s?(?P<day>[0-3]?\d)",
        r"(?P<day>[0-3]?\d)(?:\. ?|-)(?P<month>[01]?\d)(?:\. ?|-)" + _YEAR,
        rf"(?P<first>[0-3]?\d)/(?P<second>[0-3]?\d)/{_YEAR}",
        rf"{_DAY}[\s-]*(?:de |of )?{_MONTH_NAME},?[\s-]*(?:del? )?{_YEAR}",
        rf"{_MONTH_NAME}\s+{_DAY},?\s+{_YEAR}",
        r"(?P<day>[0-3]\d)\.(?P<month>[01]\d)\.(?P<short>[0-3]\d)",
    )
]
_COMPACT = re.compile(rf"{_YEAR}(?P<month>[01]\d)(?P<day>[0-3]\d)")
_UNIX_STAMP = re.compile(r"\w{3} (\w{3} +\d\d?) [\d:]+ (?:\S+ )?(\d{4})")  # As in "Tue Jan 28 15:49:00 CET 2020".
_YEAR_OR_MONTH = re.compile(rf"{_YEAR}(?:[-/][01]\d)?")
_IN_ADDRESS = re.compile(rf"/{_YEAR}[/-](?P<month>[01]\d)[/-](?P<day>[0-3]\d)(?!\d)")
# Many pages declare no language, or that of their theme.
COMMON_LANGUAGES = ("en", "de", "fr", "es", "it", "pt", "nl")


def declared_date(text: str, language: str) -> str:
    """A declared date, as precise as the page gave it.

    One that could be read in two ways stays as written, and what is no date is dropped.
    """
    if not text or _ISO.match(text):
        return "" if text.startswith(("0", "1970-01-01")) else text  # What software writes when it has no date.
    if ":" in text and text[:3].isalpha() and text[3:4] == ",":
        try:
            return parsedate_to_datetime(text).isoformat()
        except (ValueError, OverflowError):
            pass
    if _YEAR_OR_MONTH.fullmatch(text):
        return text.replace("/", "-")
    compact = _COMPACT.match(text)
    stamp = _UNIX_STAMP.fullmatch(text)
    return (compact and _read(compact, language)) or find_date(f"{stamp[1]} {stamp[2]}" if stamp else text, language)


def find_date(text: str, language: str) -> str:
    """The first date in the text that has a day, a month and a year."""
    dates = ((match.start(), _read(match, language)) for form in _FORMS for match in form.finditer(text))
    return min((each for each in dates if each[1]), default=(0, ""))[1]


def date_in_address(url: str) -> str:
    match = _IN_ADDRESS.search(url)
    return _read(match, "") if match else ""


def _read(match: re.Match[str], language: str) -> str:
    parts = match.groupdict()
    language = language.lower().partition("-")[0]
    if "first" in parts:
        day, month = int(parts["first"]), int(parts["second"])
        if month > 12:
            day, month = month, day
        elif day <= 12 and day != month and language in ("", "en"):  # Only English may put the month first.
            return match[0]
    else:
        day, month = int(parts["day"]), int(parts["month"]) if "month" in parts else _month(parts["name"], language)
    try:
        return date(int(parts.get("year") or f"20{parts['short']}"), month, day).isoformat()
    except ValueError:
        return ""


def _month(name: str, language: str) -> int:
    return next(filter(None, (months(each).get(name.casefold()) for each in (language, *COMMON_LANGUAGES))), 0)


@lru_cache(maxsize=256)
def months(language: str) -> dict[str, int]:
    """Each month's number by its names, their inflections and their abbreviations."""
    from babel import Locale, UnknownLocaleError  # slow to load

    try:
        names = Locale.parse(language).months if language.isalpha() else {}
    except (UnknownLocaleError, ValueError):
        return {}
    forms = [names[context][width] for context in names for width in ("wide", "abbreviated")]
    found = {name.casefold().rstrip("."): number for form in forms for number, name in form.items()}
    return {name[:4]: number for name, number in found.items() if language == "en"} | found
