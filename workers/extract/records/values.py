"""Numbers and dates as pages write them. A text that has none, or could mean two, raises `ValueError`.

The libraries are slow to load, so each is imported on first use.
"""

import re
import unicodedata
from datetime import date, datetime
from functools import cache, lru_cache, partial
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

from workers.extract.html.dates import find_date

if TYPE_CHECKING:
    from babel import Locale
    from dateparser.date import DateDataParser

_LENGTH = 300  # A value is looked for in this much of a text.
_NUMBER = re.compile(
    r"(?:\d{1,3}(?:[ '’]\d{3})+(?!\d)(?:[.,]\d+)?|(?:(?<![\w.])\.)?\d+(?:[.,]\d+)*(?:€\d\d(?!\d))?)"
    r"(?P<scale>[kKMB]\b|[eE][-+]?\d|[万亿億^⁄]| \d[/⁄]\d"
    r"| ?(?i:[mb]illion|thousand|(?:[mb]n|mio|mrd|tsd|lakhs?|crores?|тыс|млн|млрд)\b))?"
)
# Unicode's normal form would join raised digits and fractions to the number before them, and keeps Arabic's marks.
_SPELLINGS = str.maketrans(
    dict.fromkeys("⁰¹²³⁴⁵⁶⁷⁸⁹", "^") | {char: f" {char}" for char in "¼½¾⅓⅔⅕⅖⅗⅘⅙⅚⅛⅜⅝⅞"} | {"٫": ".", "٬": ","}
)
_WORD_BEFORE = re.compile(r"([^\W\d]+\.?|[^\w\s])\s*$")
_WORD_AFTER = re.compile(r"\s?([^\W\d]++|[^\w\s])(?!\d)")  # In "2 $10", the sign belongs to the next number.
_GROUP_MARKS = str.maketrans("", "", " '’")
_MARK = re.compile("[.,€]")
_PLAIN = re.compile(r"-?\d+(?:\.\d+)?")
_GROUPED = re.compile(r"(?:\d*|\d{1,3}(?:(?:,\d\d)*(?:,\d{3})+|(?:\.\d{3})+))(?:[.,€]\d+)?")
_THOUSANDS_OR_DECIMALS = re.compile(r"[1-9]\d{0,2}([.,])\d{3}")
_MINUS = re.compile(r"(?:^|[\s:(])[-−–][^\w\s]?$|[^\w\s][-−]$")  # At the end of the text before a number.
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_DAY_AND_MONTH = re.compile(r"(?<![\d./-])(\d\d?)[/-](\d\d?)[/-]((?:\d\d){1,2})(?!\d)")
_TIME = re.compile(r"\d:\d\d|\d ?[ap]\.?m\b", re.I)


def read_number(text: str, locale: str, *, is_certain: bool = False) -> int | float:
    """The first amount of money in the text, or else its first number.

    `locale` settles whether `1.299` has decimals. A page's own is not `is_certain`: many keep their theme's.
    """
    text = unicodedata.normalize("NFKC", text[:_LENGTH].translate(_SPELLINGS))
    numbers = list(_NUMBER.finditer(text))
    if not numbers:
        raise ValueError("holds no number")
    found = max(numbers, key=partial(_looks_like_money, text)) if len(numbers) > 1 else numbers[0]
    if found["scale"]:
        raise ValueError("is an abbreviated number, a power or a fraction")
    digits = found[0].translate(_GROUP_MARKS)
    if not _GROUPED.fullmatch(digits):
        raise ValueError("holds no number")
    if doubt := _THOUSANDS_OR_DECIMALS.fullmatch(found[0]):
        is_money = not is_certain and bool(_prices().extract_currency_symbol(text, None))
        decimal = doubt[1] if _has_decimals(doubt[1], locale, is_money=is_money) else None
    else:
        marks = _MARK.findall(digits)
        decimal = marks[-1] if marks and marks.count(marks[-1]) == 1 else None
    amount = _prices().parse_number(digits, decimal)  # Without one, a mark before three digits groups them.
    if amount is None:
        raise ValueError("holds no number")
    amount = -amount if _MINUS.search(text[: found.start()]) else amount
    is_whole = amount.as_tuple().exponent == 0 and abs(amount) < 2**63
    return int(amount) if is_whole else float(amount)


def read_declared_number(text: str, locale: str) -> int | float:
    """schema.org asks for a decimal point and no grouping, but not every site complies."""
    if _PLAIN.fullmatch(text) and len(text) < 19:
        return float(text) if "." in text else int(text)
    return read_number(text, locale)


@cache
def _prices() -> ModuleType:
    return import_module("price_parser.parser")


def _looks_like_money(text: str, number: re.Match[str]) -> tuple[bool, bool]:
    """Whether a currency's sign is beside it, and whether a currency's name is, such as `EUR` or `zł`."""
    beside = _WORD_BEFORE.search(text, 0, number.start()), _WORD_AFTER.match(text, number.end())
    words = [match[1] for match in beside if match]
    has_sign = "€" in number[0] or any(unicodedata.category(word[0]) == "Sc" for word in words)
    return has_sign, any(word in _prices().SAFE_CURRENCY_SYMBOLS or word in _prices().CURRENCY_CODES for word in words)


def _has_decimals(mark: str, locale: str, *, is_money: bool) -> bool:
    """Whether the mark before a number's last three digits is a decimal mark. Money seldom has three decimals."""
    from babel.numbers import get_decimal_symbol

    if known := _locale(locale):
        is_decimal = get_decimal_symbol(known) == mark
        if not (is_decimal and is_money):
            return is_decimal
    elif is_money or mark == ",":
        return False
    raise ValueError("may have thousands or decimals; give the field a `locale`")


@lru_cache(maxsize=4_096)
def _read_date(text: str, locale: str) -> str:
    if _ISO_DATE.match(text):
        try:
            return (date if len(text) == 10 else datetime).fromisoformat(text).isoformat()
        except ValueError:
            pass
    known = _locale(locale)
    if numeric := _DAY_AND_MONTH.search(text):
        first, second = int(numeric[1]), int(numeric[2])
        if first != second and max(first, second) <= 12 and (not known or str(known) == "en"):
            raise ValueError("may have the day or the month first; give the field a `locale`, such as en-US or en-GB")
        leading = known.date_formats["short"].pattern[0] if known else "d"
        order = "MDY" if second > 12 or (first <= 12 and leading == "M") else "DMY"
        # Canada and South Africa put the year first only when they write it in full.
        if known and leading == "y" and len(numeric[3]) == 2 and known.language not in ("en", "fr"):
            order = "YMD"
        return _parse_date(text, known, order) or _parse_date(numeric[0], known, order)
    order = "YMD" if re.match(r"\d{4}", text) else "DMY"
    # The quick reader finds a date among other words, but leaves out the time.
    parsed = _parse_date(text, known, order) if _TIME.search(text) else ""
    return parsed or find_date(text, locale) or _parse_date(text, known, order)


def read_date(text: str, locale: str) -> str:
    """In ISO 8601, with the time and the offset if the text gives them."""
    if found := _read_date(text[:_LENGTH], locale.replace("_", "-")):
        return found
    raise ValueError("holds no date with a day, a month and a year")


def _parse_date(text: str, locale: "Locale | None", order: str) -> str:
    try:
        found = _date_parser(locale.language if locale else "en", order).get_date_data(text)
    except OverflowError:
        return ""
    if not found.date_obj:
        return ""
    return str((found.date_obj if found.period == "time" else found.date_obj.date()).isoformat())


@lru_cache(maxsize=64)
def _date_parser(language: str, order: str) -> "DateDataParser":
    from dateparser.data.languages_info import language_order
    from dateparser.date import DateDataParser

    settings = {
        "DATE_ORDER": order,
        "PARSERS": ["absolute-time"],  # "2 days ago" would be another date on each crawl.
        "REQUIRE_PARTS": ["day", "month", "year"],
        "RETURN_TIME_AS_PERIOD": True,
    }
    return DateDataParser([language, "en"] if language in language_order else ["en"], settings=settings)


@lru_cache(maxsize=256)
def _locale(name: str) -> "Locale | None":
    from babel import Locale, UnknownLocaleError

    for candidate in (name.replace("-", "_"), re.split("[-_]", name)[0]):
        try:
            return Locale.parse(candidate)
        except (UnknownLocaleError, ValueError):
            continue
    return None
