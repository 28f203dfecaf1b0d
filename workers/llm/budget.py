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
    """Of one call. The caller fills in `input` and `output`."""

    reply_limit: int | None = None
    is_shortened: bool = False  # The cap made `reply_limit` shorter than usual.
    input: int = 0
    output: int = 0


class TokenBudget:
    def __init__(self, db: Database, job_id: str, cap: int | None) -> None:
        self._db, self._job_id, self._cap = db, job_id, cap

    @asynccontextmanager
    async def call(self, most_input: int) -> AsyncIterator[Usage]:
        call_id, usage = secrets.token_hex(8), Usage()
        try:
            if self._cap:
                usage.reply_limit = await self._reserve(call_id, self._cap, most_input) - most_input
                usage.is_shortened = usage.reply_limit < _LONGEST_REPLY
            yield usage
        finally:
            if self._cap or usage.input or usage.output:
                await asyncio.shield(self._db.write(tokens.settle, self._job_id, call_id, usage.input, usage.output))

    def exhausted(self) -> Upstream:
        return Upstream(
            "max_tokens", f"What is left of the job's {self._cap:,} `max_tokens` is too little for this page"
        )

    async def _reserve(self, call_id: str, cap: int, most_input: int) -> int:
        sizes = most_input + _SHORTEST_REPLY, most_input + _LONGEST_REPLY
        while (granted := await self._db.write(tokens.reserve, self._job_id, call_id, cap, *sizes)) is None:
            await asyncio.sleep(_POLL_SECONDS)
        if not granted:
            raise self.exhausted()
        return granted
