"""Lists of URLs as people save them: one a line, a column of a spreadsheet, Markdown bullets or a JSON array."""

import csv
import io
import json
import re
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from cli.options import is_file
from cli.output.terminal import say
from common import limits
from common.urls import parse_url
from models.errors import Invalid

NumberedLine = tuple[int, str]

_DELIMITERS = "\t;,|"
_URL = re.compile(
    r"https?://\S|(?:(?:[\w-]+\.)+(?:[^\W\d_]{2,}|xn--[\w-]+)|localhost|\d+(?:\.\d+){3})(?::\d+)?(?:[/?#]\S*)?$", re.I
)
_ANY_URL = re.compile(r"://|[\w-]\.[^\W\d_]{2,}(?![\w.])|localhost:|\d\.\d+\.\d+\.\d")
_COLUMN = re.compile(r"(?:page |full )?(?:url|uri|link|href|loc|address|website)s?", re.I)
_COMMENT = re.compile(r"#|```\w*$|//(?![\w-]+[.:][\w.:-]+(?:[/?#]\S*)?$)")  # Not `//example.org/a`, which may be a URL.
_ROW_OR_COMMENT = re.compile(rf'#(?!https?:)\w.*[{_DELIMITERS}]"?https?://')  # Such as `#1001,https://example.org/a`.
_JSON_START = re.compile(r"""\s*(?:/\*.*?\*/\s*)?[\[{]+\s*(?:$|["'{]|/[/*])(?!.*\]\()""")  # Not a Markdown link.
_JSON_TOKEN = re.compile(r'(?P<string>"(?:[^"\\\n]|\\.)*+")|(?://|#).*|/\*(?s:.*?)\*/|[][,;\s]|(?P<other>\S+)')
_BULLET = re.compile(r"^(?:[-*+•]|\d+[.)])\s+(?:\[[ x]\]\s+)?")
_WRAPPED = re.compile(r"""(?:["“„](.*)["”“]|['‘](.*)['’]|<(.*)>|`(.*)`|\[.*?\]\((.*)\)),?""")
_BETWEEN_URLS = re.compile(r"[,;]?\s+(?=https?://)")
_FILE_NAME = re.compile(r"(?:[./~].*|[^.:]*)\.(?:txt|csv|tsv|json|list|lst|xlsx?)", re.I)
_INVISIBLE = re.compile("[\ufeff\u200b\u2060\x1a]")


def expand(arguments: list[str]) -> list[str]:
    """The distinct URLs of arguments that are URLs, files, or `-` for standard input."""
    if not arguments and sys.stdin.isatty():
        raise Invalid("invalid_request", "Give URLs, a file of URLs, or a list on standard input")
    urls = []
    for argument in arguments or ["-"]:
        if argument == "-":
            urls += parse(sys.stdin.buffer.read(limits.REQUEST_BYTES + 1), "standard input")
        elif is_file(argument):
            with Path(argument).expanduser().open("rb") as file:
                urls += parse(file.read(limits.REQUEST_BYTES + 1), argument)
        elif _FILE_NAME.fullmatch(argument):
            raise Invalid("invalid_request", f"There is no file {argument!r}")
        else:
            urls.append(argument)
    return list(dict.fromkeys(urls))


def parse(data: bytes, source: str) -> list[str]:
    try:
        urls = [_checked(number, text) for number, text in _entries(_lines(data, source), source)]
    except (ValueError, csv.Error) as error:
        raise Invalid("invalid_request", f"{source}: {error}") from None
    if not urls:
        raise Invalid("invalid_request", f"{source}: there is no URL in it. To read it as a document, use --file")
    return urls


def _lines(data: bytes, source: str) -> list[NumberedLine]:
    """The lines that are neither blank nor comments."""
    if len(data) > limits.REQUEST_BYTES:
        raise ValueError(f"a list may have at most {limits.REQUEST_BYTES // limits.MIB} MiB")
    text = _INVISIBLE.sub("", data.decode(json.detect_encoding(data), "replace")).rstrip("\0")
    if "\0" in text:
        raise ValueError("this is not text; save it as CSV, or with one URL a line")
    lines = list(enumerate((line.rstrip("\n") for line in io.StringIO(text, newline=None)), 1))
    for number, line in lines:
        if _ROW_OR_COMMENT.match(line):
            say(f"{source}: line {number} is taken as a comment. If it is a row, put its first cell in quotes.")
    return [(number, line) for number, line in lines if line.strip() and not _COMMENT.match(line.strip())]


def _entries(lines: list[NumberedLine], source: str) -> Iterable[NumberedLine]:
    """The text of each URL. A list is JSON if a bracket opens before the first URL."""
    for index, (_, text) in enumerate(lines):
        if _JSON_START.match(text):
            for number, title in lines[:index]:
                _skip_title(source, number, title)
            return _json_entries(lines[index:])
        if "://" in text or _URL.match(_bare(text)):
            break
    return _text_entries(lines, source)


def _json_entries(lines: list[NumberedLine]) -> Iterator[NumberedLine]:
    """The strings of JSON arrays, with comments and trailing commas allowed. Anything else in them is an error."""
    text = "\n".join(text for _, text in lines)
    index = depth = 0
    for token in _JSON_TOKEN.finditer(text):
        number = lines[index][0]
        if token["other"]:
            raise ValueError(f"line {number}: a JSON list must hold only URLs in double quotes, not {token[0][:40]!r}")
        if token["string"]:
            try:
                yield number, json.loads(token[0]).strip()
            except json.JSONDecodeError as error:
                raise ValueError(f"line {number}: {error.msg}") from None
        depth += (token[0] == "[") - (token[0] == "]")
        index += token[0].count("\n")
    if depth:
        raise ValueError("the brackets of this JSON list do not match, so it may have been cut short")


def _skip_title(source: str, number: int, text: str) -> None:
    say(f"{source}: line {number} is taken as a title: {text.strip()[:60]!r}")


def _text_entries(lines: list[NumberedLine], source: str) -> Iterator[NumberedLine]:
    start = next((index for index, (_, text) in enumerate(lines) if _ANY_URL.search(text)), len(lines))
    above = [(number, text) for number, text in lines[:start] if text.strip(f'{_DELIMITERS}" -:')]
    # A title may hold a URL too, so a row that names a column of URLs outranks the first URL.
    named = next((index for index, (_, text) in enumerate(lines[:10]) if _names_a_column(text)), None)
    if named is not None and not any(_URL.match(_bare(text)) for _, text in lines[:named]):
        above, start = lines[: named + 1], named + 1
    header, rows = above[-1][1] if above else "", lines[start:]
    delimiter = _delimiter(header, rows)
    for number, text in above:
        if not (text == header and (delimiter or _names_a_column(text))):
            _skip_title(source, number, text)
    if delimiter:
        yield from _column(header, rows, delimiter)
        return
    for number, text in rows:
        if text != header and text.strip(f'{_DELIMITERS}" '):
            yield from ((number, part) for part in _BETWEEN_URLS.split(_bare(re.sub(r"\s+#(\s.*|\w.*|)$", "", text))))


def _names_a_column(text: str) -> bool:
    return any(_COLUMN.fullmatch(cell.strip(" \"'\xa0*:")) for cell in re.split(f"[{_DELIMITERS}]", text))


def _bare(text: str) -> str:
    text = _BULLET.sub("", text.strip())
    wrapped = _WRAPPED.fullmatch(text)
    return (wrapped[wrapped.lastindex or 0] if wrapped else text).strip()


def _delimiter(header: str, rows: list[NumberedLine]) -> str | None:
    """The column delimiter, or None for a plain list. A comma or semicolon alone proves nothing: URLs hold them too."""
    texts = [text.strip(" ") for _, text in rows[:100] if text.strip(f"{_DELIMITERS} ")]
    for delimiter in sorted(_DELIMITERS, key=lambda sign: -header.count(sign)) if texts else ():
        if delimiter in header and (delimiter in texts[0] or texts[0].count('"') % 2):  # A cell may span lines.
            return delimiter
        table = list(csv.reader((text.strip() for text in texts), delimiter=delimiter, skipinitialspace=True))
        if _names_a_column(header) or not all(len(cells) > 1 for cells in table):
            continue
        if delimiter == "\t" or any(text.startswith('"') or not _URL.match(_bare(text)) for text in texts):
            return delimiter
        if not any(_BETWEEN_URLS.search(text) for text in texts):
            raise ValueError(
                f"line {rows[0][0]}: {delimiter!r} may be part of the URL or may start another column. "
                f"Add a first line: `url` for whole lines, or `url{delimiter}other` for columns"
            )
    return None


def _column(header: str, rows: list[NumberedLine], delimiter: str) -> Iterator[NumberedLine]:
    names = [name.strip() for name in next(csv.reader([header], delimiter=delimiter, skipinitialspace=True))]
    reader = csv.reader((text for _, text in rows), delimiter=delimiter, skipinitialspace=True)
    table = [(rows[reader.line_num - 1][0], [cell.strip() for cell in cells]) for cells in reader]
    table = [(number, cells) for number, cells in table if cells != names and "".join(cells).strip("-:")]
    found = {index for _, cells in table for index, cell in enumerate(cells) if _URL.match(_bare(cell))}
    named = {index for index, name in enumerate(names) if _COLUMN.fullmatch(name)}
    exact = {index for index in named if names[index].lower() == "url"}
    if len(columns := exact or named & found or found) != 1:
        raise ValueError(f"{'several columns hold' if columns else 'no column holds'} URLs; name the right one `url`")
    column = columns.pop()
    for number, cells in table:
        if len(names) > 1 and any(cells[len(names) :]):
            raise ValueError(
                f"line {number} has more cells than the header; put a cell that holds {delimiter!r} in quotes"
            )
        if cell := "".join(cells[column : column + 1]):
            yield number, _bare(cell)
        else:
            say(f"Line {number} has no URL, and is left out.")


def _checked(number: int, text: str) -> str:
    try:
        if "\ufffd" in text:
            raise ValueError("it is not UTF-8 or UTF-16; save the file again as UTF-8")
        if not _URL.match(text) and "://" not in text:
            raise ValueError(f"{text[:80]!r} is not a URL")
        if re.search(r"\s", text):
            raise ValueError(f"{text[:80]!r} has a space; write it as %20, or start a comment with #")
        return parse_url(text)
    except ValueError as error:
        raise ValueError(f"line {number}: {error}") from None
