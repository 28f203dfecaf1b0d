"""The dashboard's sessions, as the server keeps them."""

import time

import pytest

from api.service.keys import Keys
from common.settings import Settings
from models.errors import Unauthorized
from models.tables import sessions


async def test_a_session_ends_with_its_key_or_its_time(stack):
    def server(key):
        return Keys(stack.db, Settings(api_key=key))

    await server("the-first-key-of-this-server").start_session("the-first-key-of-this-server", "secret")
    assert (await server("the-first-key-of-this-server").session_caller("secret")).admin
    for changed in ("the-second-key-of-this-server", None):
        with pytest.raises(Unauthorized):
            await server(changed).session_caller("secret")
    with stack.db.transaction() as conn:
        conn.execute(sessions.update().values(expires_at=time.time()))
    with pytest.raises(Unauthorized):
        await server("the-first-key-of-this-server").session_caller("secret")
