"""Cancelling and deleting many jobs in one request."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any

from models.errors import NotFound, Precondition, Unavailable


async def apply(action: Callable[[str], Awaitable[object]], job_ids: list[str]) -> dict[str, Any]:
    """`{done, errors}`. A job that refuses does not stop the others."""
    errors: dict[str, dict[str, str]] = {}

    async def attempt(job_id: str) -> None:
        try:
            await action(job_id)
            errors.pop(job_id, None)
        except Unavailable:
            raise
        except (NotFound, Precondition) as error:
            errors[job_id] = error.describe()
        await asyncio.sleep(0)  # SQLite's writes run on the event loop, and other requests must get in between.

    unique = list(dict.fromkeys(job_ids))
    for job_id in unique:
        await attempt(job_id)
    for job_id in list(errors):  # A crawl cannot be deleted before the running re-crawl that compares with it.
        await attempt(job_id)
    return {"done": [job_id for job_id in unique if job_id not in errors], "errors": errors}
