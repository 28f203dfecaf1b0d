"""Large Excel sheets. anydoc refuses a part of over 2,000,000 XML nodes (650,000 cells) or 128 MiB.

So such a sheet is handed to it as several sheets, and their tables are joined again in the Markdown.
"""

import re
from collections.abc import Iterator

from lxml import etree

from workers.extract.office.package import SHEET, Parts

_MOST_TAGS = 1_000_000  # Each makes at most two nodes.
_MOST_BYTES, _PIECE_BYTES = 128 << 20, 3 << 20
_MARK = "\ufdd0"  # A noncharacter. It names each piece but the first, and fills the row that ends each piece.
_BOOK, _RELATIONS, _STRINGS = "xl/workbook.xml", "xl/_rels/workbook.xml.rels", "xl/sharedStrings.xml"
_DATA = re.compile(rb"<((?:\w+:)?)sheetData>")  # Some programs give every tag a prefix.
_EMPTY_OR_MARKED_ROWS = re.compile(rf"(?:\n\|(?: {_MARK}? \|)++$)++", re.M)
# anydoc gives a table an empty header row if it finds none.
_SEAM = re.compile(rf"\n\n## {_MARK}\n(?:\n\|(?:  \|)+$|(\n.*))\n.*", re.M)


def split(parts: Parts) -> Parts:
    """The parts to replace or add so that none is too large."""
    if _BOOK not in parts or _RELATIONS not in parts:
        return {}
    changed = _with_strings_inline(parts) if _is_large(parts.get(_STRINGS, b"")) else {}
    large = {name: part for name, part in (parts | changed).items() if SHEET.fullmatch(name) and _is_large(part)}
    if not large:
        return changed
    parser = etree.XMLParser(resolve_entities=False, recover=True)
    book, relations = (etree.fromstring(parts[name], parser) for name in (_BOOK, _RELATIONS))
    sheets = {
        value: (sheet, key) for sheet in book.iter("{*}sheet") for key, value in sheet.items() if key.endswith("}id")
    }
    for relation in list(relations):
        name = f"xl/worksheets/{relation.get('Target', '').rpartition('/')[2]}"
        if name not in large or relation.get("Id") not in sheets:
            continue
        sheet, key = sheets[relation.get("Id")]
        changed[name], *pieces = _pieces(large[name])
        for number, piece in enumerate(pieces):
            path, identifier = f"{name}-{number}.xml", f"{relation.get('Id')}-{number}"
            changed[path] = piece
            etree.SubElement(relations, relation.tag, Id=identifier, Type=relation.get("Type"), Target=f"/{path}")
            sheet.addnext(etree.Element(sheet.tag, {**sheet.attrib, "name": _MARK, key: identifier}))
            sheet = sheet.getnext()
    return changed | {_BOOK: etree.tostring(book), _RELATIONS: etree.tostring(relations)}


def joined(markdown: str) -> str:
    if _MARK not in markdown:
        return markdown
    return _EMPTY_OR_MARKED_ROWS.sub(lambda rows: "" if _MARK in rows[0] else rows[0], _SEAM.sub(r"\1", markdown))


def _is_large(part: bytes) -> bool:
    return part.count(b"<") > _MOST_TAGS or len(part) > _MOST_BYTES


def _pieces(sheet: bytes) -> Iterator[bytes]:
    """Each ends in a row as wide as the sheet, since anydoc leaves out the empty columns at a table's sides."""
    if not (data := _DATA.search(sheet)) or (last := sheet.rfind(row_end := b"</%srow>" % data[1])) < data.end():
        yield sheet
        return
    prefix, start = data[1], data.end()
    row = f'<c t="inlineStr"><is><t>{_MARK}</t></is></c>'.encode() * _width(sheet, prefix)
    ending = re.sub(rb"</?", rb"\g<0>" + prefix, b"<row>%s</row></sheetData></worksheet>" % row)
    while start <= last:
        end = sheet.find(row_end, min(start + _PIECE_BYTES, last)) + len(row_end)
        yield sheet[: data.end()] + sheet[start:end] + ending
        start = end


def _width(sheet: bytes, prefix: bytes) -> int:
    """The number of the last column that has a value. Cells need not name their column."""
    columns = set(re.findall(rb'<%sc [^<>]*?\br="([A-Z]{1,3})\d+"[^<>/]*>' % prefix, sheet))
    numbers = (sum(26**place * (letter - 64) for place, letter in enumerate(reversed(name))) for name in columns)
    return max(numbers, default=0) or max(row.count(b"</%sc>" % prefix) for row in sheet.split(b"</%srow>" % prefix))


def _with_strings_inline(parts: Parts) -> Parts:
    """The table of a workbook's texts cannot be split, so each text moves into the cells that name it."""
    texts = re.findall(rb"<(?:\w+:)?si\b[^<>]*?(?:/>|>(.*?)</(?:\w+:)?si>)", parts[_STRINGS], re.S)

    def inline(cell: re.Match[bytes]) -> bytes:
        text = b"".join(texts[int(cell[3]) : int(cell[3]) + 1])
        return b't="inlineStr"%s><%sis>%s</%sis>' % (cell[1], cell[2], text, cell[2])

    reference = re.compile(rb't="s"([^<>]*)>\s*<((?:\w+:)?)v>(\d{1,9})</\2v>')
    return {name: reference.sub(inline, parts[name]) for name in filter(SHEET.fullmatch, parts)} | {_STRINGS: b"<sst/>"}
