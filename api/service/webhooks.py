"""The state of a job's webhook deliveries, and the secret that signs them."""

from dataclasses import dataclass

from api.service.jobs import Json
from common.settings import Settings
from models.db import Database
from models.store import jobs, outbox
from models.store.keys import Caller


@dataclass
class Webhooks:
    db: Database
    settings: Settings

    async def deliveries(self, job_id: str, caller: Caller) -> list[Json]:
        await self.db.read(jobs.get, job_id, caller)
        return await self.db.read(outbox.describe, job_id)

    async def secret(self, caller: Caller) -> str | None:
        """The caller's own secret. None if LONGLINE_WEBHOOK_SECRET signs instead, since that is never shown."""
        return None if self.settings.webhook_secret else await self.db.write(outbox.secret_of, caller.id)
