"""Files that callers send to be read. Only their bytes are taken: no request can name a file on the server's disk."""

import hashlib
import re
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from common.filetypes import MEDIA_TYPES, type_by_name
from common.uploads import upload_url
from models.db import Database
from models.errors import Invalid
from models.store.callers import uploads
from models.store.callers.keys import Caller

_NAME_CHARS = 255


@dataclass
class Uploads:
    db: Database

    async def store(self, name: str, body: bytes, caller: Caller) -> str:
        """The file's URL. It is the same for the same caller and file, so a second run's output replaces the first."""
        digest = hashlib.sha256(f"{caller.id}\0".encode())
        digest.update(body)
        return await self._put(caller, digest.hexdigest()[:32], name, "", body)

    @asynccontextmanager
    async def temporary(self, name: str, content_type: str, body: bytes, caller: Caller) -> AsyncIterator[str]:
        """The URL of a file that is deleted when the block ends."""
        upload_id = secrets.token_hex(16)
        url = await self._put(caller, upload_id, name, content_type, body)
        try:
            yield url
        finally:
            await self.db.write(uploads.delete, caller.id, upload_id)

    async def _put(self, caller: Caller, upload_id: str, name: str, content_type: str, body: bytes) -> str:
        if not body:
            raise Invalid("invalid_request", "The file is empty")
        name = re.split(r"[/\\]", name)[-1][-_NAME_CHARS:].lstrip(".") or "file"
        declared = content_type.partition(";")[0].strip().lower()
        kind = type_by_name(name) or (declared if declared in MEDIA_TYPES.values() else "")
        await self.db.write(uploads.put, caller.id, upload_id, kind, body)
        return upload_url(upload_id, name)
