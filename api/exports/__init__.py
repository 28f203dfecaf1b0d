"""A job's results as one download, streamed in constant memory."""

from collections.abc import AsyncIterator, Callable
from typing import Literal, NamedTuple

from api.exports import archive, texts
from api.exports.job import ExportedJob

Name = Literal["jsonl", "zip", "llms", "llms-full", "chunks"]
_TEXT = ("markdown", "text")


class Format(NamedTuple):
    write: Callable[[ExportedJob], AsyncIterator[bytes]]
    suffix: str  # Of the download's file name.
    media_type: str
    needs: tuple[str, ...] = ()  # The job must have kept one of these formats.


FORMATS: dict[Name, Format] = {
    "jsonl": Format(texts.jsonl, ".jsonl", "application/x-ndjson"),
    "zip": Format(archive.markdown_tree, ".zip", "application/zip", (*_TEXT, "screenshot")),
    "llms": Format(texts.llms, "-llms.txt", "text/plain; charset=utf-8"),
    "llms-full": Format(texts.llms_full, "-llms-full.txt", "text/plain; charset=utf-8", _TEXT),
    "chunks": Format(texts.chunks, "-chunks.jsonl", "application/x-ndjson", _TEXT),
}
