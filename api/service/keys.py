"""API keys: whether callers need one, and whose a given key is."""

import hmac

from common.settings import Settings
from models.db import Database
from models.errors import Unauthorized
from models.store import keys
from models.store.keys import Caller


class Keys:
    def __init__(self, db: Database, settings: Settings) -> None:
        self._db, self._settings = db, settings
        self._required = settings.api_key is not None
        # The caller who holds LONGLINE_API_KEY, or anyone while no key is required.
        self.operator = Caller(max_queued_jobs=settings.max_queued_jobs, is_command=settings.trust_command)

    async def required(self) -> bool:
        self._required = self._required or await self._db.share(keys.exist)
        return self._required

    async def caller(self, secret: str) -> Caller:
        settings = self._settings
        if settings.api_key and hmac.compare_digest(secret.encode(), settings.api_key.get_secret_value().encode()):
            return self.operator
        if key := await self._db.share(keys.find, secret):
            return Caller(key.id, key.admin, key.max_queued_jobs or settings.max_queued_jobs)
        raise Unauthorized("invalid_api_key", "The API key is wrong or was revoked")
