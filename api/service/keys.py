"""API keys: whether callers need one, and whose a given key or dashboard session is."""

import hmac
from typing import Any

import sqlalchemy as sa

from common.settings import Settings
from models.db import Database
from models.errors import Unauthorized
from models.store import outbox
from models.store.callers import keys, sessions
from models.store.callers.keys import Caller


class Keys:
    def __init__(self, db: Database, settings: Settings) -> None:
        self._db, self._settings = db, settings
        self._operator_key = settings.api_key.get_secret_value() if settings.api_key else None
        self._required = settings.api_key is not None
        # The caller who holds LONGLINE_API_KEY, or anyone while no key is required.
        self.operator = Caller(max_queued_jobs=settings.max_queued_jobs, is_command=settings.trust_command)

    async def required(self) -> bool:
        self._required = self._required or await self._db.share(keys.exist)
        return self._required

    async def caller(self, secret: str) -> Caller:
        if self._operator_key and hmac.compare_digest(secret.encode(), self._operator_key.encode()):
            return self.operator
        if key := await self._db.share(keys.find, secret):
            return self._caller_of(key)
        raise Unauthorized("invalid_api_key", "The API key is wrong or was revoked")

    async def start_session(self, key: str, secret: str) -> None:
        caller = await self.caller(key)
        proof = None if caller.id else sessions.operator_proof(secret, key)
        await self._db.write(sessions.create, secret, caller.id, proof)

    async def session_caller(self, secret: str) -> Caller:
        if found := await self._db.share(sessions.find, secret):
            if found.id:
                return self._caller_of(found)
            if self._operator_key and found.operator_proof == sessions.operator_proof(secret, self._operator_key):
                return self.operator
        raise Unauthorized("session_ended", "This sign-in has ended. Sign in again")

    async def end_session(self, secret: str) -> None:
        await self._db.write(sessions.end, secret)

    async def webhook_secret(self, caller: Caller) -> str | None:
        """None if LONGLINE_WEBHOOK_SECRET signs instead, since that is never shown."""
        return None if self._settings.webhook_secret else await self._db.write(outbox.secret_of, caller.id)

    def _caller_of(self, key: sa.Row[Any]) -> Caller:
        return Caller(key.id, key.admin, key.max_queued_jobs or self._settings.max_queued_jobs, name=key.name)
