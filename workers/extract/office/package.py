"""The zip archive that Office, OpenDocument and EPUB files are."""

import io
import re
import zipfile
import zlib
from html import unescape

from common import limits
from models.errors import PageError

Parts = dict[str, bytes]  # By name.

SHEET = re.compile(r"xl/worksheets/[^/]+")
_TELLTALE = re.compile(rb"\[Content_Types\]\.xml|docProps/|mimetypeapplication/")
_TEXT_PART = re.compile(r"mimetype|.*\.(?:xml|rels|opf|x?html?)", re.I)
_PROPERTIES = re.compile(r"docProps/core\.xml|meta\.xml|.+\.opf")
# All three keep their properties in Dublin Core. The first element that is present wins.
_ELEMENTS = {
    "title": ["dc:title"],
    "author": ["meta:initial-creator", "dc:creator"],
    "description": ["dc:description"],
    "language": ["dc:language"],
    "published": ["dcterms:created", "meta:creation-date"],
    "modified": ["dcterms:modified"],
}
_EXTERNAL_LINK = re.compile(rb'<Relationship (?=[^<>]*/hyperlink")(?=[^<>]*"External")[^<>]*?\bTarget="([^"<>]*)"')


def unpack(body: bytes) -> Parts:
    """The parts that may hold text, or none if this archive is no document. The limits are checked first."""
    try:
        with zipfile.ZipFile(io.BytesIO(body)) as archive:
            names = archive.namelist()
            if "[Content_Types].xml" not in names and "mimetype" not in names:
                return {}
            size = sum(part.file_size for part in archive.infolist())
            check_limit("bytes when unpacked", size, limits.UNPACKED_BYTES)
            parts = {name: archive.read(name) for name in filter(_TEXT_PART.fullmatch, names)}
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        if _TELLTALE.search(body):
            raise PageError("bad_document", "the document is damaged or cut short") from error
        return {}
    is_ods = b"opendocument.spreadsheet" in parts.get("mimetype", b"")
    tables = parts.get("content.xml", b"").count(b"<table:table ") if is_ods else 0
    sheets = [part for name, part in parts.items() if SHEET.fullmatch(name)]
    check_limit("sheets", tables + len(sheets), limits.DOCUMENT_SHEETS)
    check_limit("cells", sum(sheet.count(b"</c>") for sheet in sheets), limits.DOCUMENT_CELLS)
    return parts


def with_parts(body: bytes, changed: Parts) -> bytes:
    """The archive with these parts replaced or added."""
    if not changed:
        return body
    with zipfile.ZipFile(io.BytesIO(body)) as old, zipfile.ZipFile(written := io.BytesIO(), "w") as new:
        for name in dict.fromkeys([*old.namelist(), *changed]):
            new.writestr(name, changed[name] if name in changed else old.read(name))
    return written.getvalue()


def properties(parts: Parts) -> dict[str, str]:
    part = next((parts[name] for name in parts if _PROPERTIES.fullmatch(name)), b"")
    xml, found = part[: limits.MIB].decode(errors="replace"), {}
    for name, tags in _ELEMENTS.items():
        values = (value for tag in tags for value in re.findall(rf"<{tag}(?: [^<>]*)?>\s*([^<\s][^<]*)</", xml))
        if value := " ".join(unescape(next(values, "")).split()):
            found[name] = value[:10] if name in ("published", "modified") else value
    return found


def cell_links(parts: Parts) -> list[str]:
    """Where the cells of an Excel workbook link to. anydoc gives only their text."""
    relations = b"".join(part for name, part in parts.items() if name.startswith("xl/worksheets/_rels/"))
    return [url.decode(errors="replace").replace("&amp;", "&") for url in _EXTERNAL_LINK.findall(relations)]


def check_limit(what: str, count: int, limit: int) -> None:
    if count > limit:
        raise PageError("too_large", f"the document has {count:,} {what}; the limit is {limit:,}")
