"""A job's results as one download, streamed in constant memory."""

from collections.abc import AsyncIterator, Callable
from typing import Literal, NamedTuple

from api.exports import archive, broken_links, chunks, csv, texts
from api.exports.job import ExportedJob

Name = Literal["jsonl", "zip", "llms", "llms-full", "chunks", "csv", "records", "broken-links"]
_TEXT = ("markdown", "text")


class Format(NamedTuple):
    write: Callable[[ExportedJob], AsyncIterator[bytes]]
    suffix: str  # Of the download's file name.
    media_type: str
    needs: tuple[str, ...] = ()  # The job must have kept one of these formats.
    needs_records: bool = False


FORMATS: dict[Name, Format] = {
    "jsonl": Format(texts.jsonl, ".jsonl", "application/x-ndjson"),
    "zip": Format(archive.markdown_tree, ".zip", "application/zip", (*_TEXT, "screenshot")),
    "llms": Format(texts.llms, "-llms.txt", "text/plain; charset=utf-8"),
    "llms-full": Format(texts.llms_full, "-llms-full.txt", "text/plain; charset=utf-8", _TEXT),
    "chunks": Format(chunks.chunks, "-chunks.jsonl", "application/x-ndjson", _TEXT),
    "csv": Format(csv.records_csv, ".csv", "text/csv; charset=utf-8", needs_records=True),
    "records": Format(csv.records_jsonl, "-records.jsonl", "application/x-ndjson", needs_records=True),
    "broken-links": Format(broken_links.broken_links, "-broken-links.jsonl", "application/x-ndjson"),
}
