"""A job's results as one download, streamed in constant memory."""

from collections.abc import AsyncIterator, Callable
from typing import Literal, NamedTuple

from api.exports import archive, texts
from api.exports.job import ExportedJob

Name = Literal["jsonl", "zip", "llms", "llms-full", "chunks"]


class Format(NamedTuple):
    write: Callable[[ExportedJob], AsyncIterator[bytes]]
    suffix: str  # Of the download's file name.
    media_type: str
    needs_text: bool


FORMATS: dict[Name, Format] = {
    "jsonl": Format(texts.jsonl, ".jsonl", "application/x-ndjson", False),
    "zip": Format(archive.markdown_tree, ".zip", "application/zip", True),
    "llms": Format(texts.llms, "-llms.txt", "text/plain; charset=utf-8", False),
    "llms-full": Format(texts.llms_full, "-llms-full.txt", "text/plain; charset=utf-8", True),
    "chunks": Format(texts.chunks, "-chunks.jsonl", "application/x-ndjson", True),
}
