"""Counts a job's tokens, and holds each call to the job's `max_tokens`."""

import asyncio
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from models.db import Database
from models.errors import Upstream
from models.store import tokens

_SHORTEST_REPLY, _LONGEST_REPLY = 64, 4_096  # Tokens.
_POLL_SECONDS = 0.25


@dataclass
class Usage:
    """Of one call. The caller fills in `read` and `written`."""

    reply_limit: int | None = None
    is_last: bool = False  # The cap made `reply_limit` shorter than usual.
    read: int = 0
    written: int = 0


class TokenBudget:
    def __init__(self, db: Database, job_id: str, cap: int | None) -> None:
        self._db, self._job_id, self._cap = db, job_id, cap

    @asynccontextmanager
    async def call(self, most_read: int) -> AsyncIterator[Usage]:
        call_id, usage = secrets.token_hex(8), Usage()
        try:
            if self._cap:
                usage.reply_limit = await self._reserve(call_id, self._cap, most_read) - most_read
                usage.is_last = usage.reply_limit < _LONGEST_REPLY
            yield usage
        finally:
            if self._cap or usage.read or usage.written:
                await asyncio.shield(self._db.write(tokens.settle, self._job_id, call_id, usage.read, usage.written))

    def spent(self) -> Upstream:
        return Upstream(
            "max_tokens", f"What is left of the job's {self._cap:,} `max_tokens` is too little for this page"
        )

    async def _reserve(self, call_id: str, cap: int, most_read: int) -> int:
        sizes = most_read + _SHORTEST_REPLY, most_read + _LONGEST_REPLY
        while (granted := await self._db.write(tokens.reserve, self._job_id, call_id, cap, *sizes)) is None:
            await asyncio.sleep(_POLL_SECONDS)
        if not granted:
            raise self.spent()
        return granted
