"""The `broken-links` export."""

from collections.abc import AsyncIterator

from api.exports.job import ExportedJob
from api.exports.texts import json_line

_BATCH = 500


async def broken_links(export: ExportedJob) -> AsyncIterator[bytes]:
    rows = await export.service.insights.broken_links(export.job["id"], export.caller)
    for start in range(0, len(rows), _BATCH):
        yield b"".join(map(json_line, rows[start : start + _BATCH]))
