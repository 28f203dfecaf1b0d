"""Retries of a call to a provider, within the time that the provider was given."""

import asyncio
import math
import time
from collections.abc import Callable, Coroutine
from typing import Any

from workers.search.reply import ProviderError, ProviderReply

ATTEMPTS = 3
FIRST_BACKOFF = 0.25
MAX_BACKOFF = 5  # A provider that asks for a longer wait is reported, so that another can be tried.


async def first_success(attempt: Callable[[], Coroutine[Any, Any, ProviderReply]], deadline: float) -> ProviderReply:
    """Try again after a retryable error, or when an attempt has used its share of the time with no reply.

    A silent attempt keeps running beside the next (a hedged request), so a slow provider still has all of the time.
    `deadline` is on the monotonic clock, and the caller enforces it.
    """
    running: set[asyncio.Task[ProviderReply]] = set()
    started, next_start = 0, 0.0
    try:
        while True:
            now = time.monotonic()
            if now >= next_start:
                running.add(asyncio.create_task(attempt()))
                started += 1
                next_start = now + (deadline - now) / (ATTEMPTS - started + 1) if started < ATTEMPTS else math.inf
            if not running:
                await asyncio.sleep(next_start - now)
                continue
            timeout = None if next_start == math.inf else next_start - now
            done, _ = await asyncio.wait(running, timeout=timeout, return_when=asyncio.FIRST_COMPLETED)
            for task in done:
                running.remove(task)
                try:
                    return task.result()
                except ProviderError as error:
                    next_start = _retry_time(error, started, deadline)
                    if next_start == math.inf and not running:
                        raise
    finally:
        for task in running:
            task.cancel()
        await asyncio.gather(*running, return_exceptions=True)


def _retry_time(error: ProviderError, attempts: int, deadline: float) -> float:
    """When to make the next attempt. Infinity means never."""
    backoff = error.retry_after or FIRST_BACKOFF * 2.0 ** (attempts - 1)
    start = time.monotonic() + backoff
    can_retry = error.retryable and attempts < ATTEMPTS and backoff <= MAX_BACKOFF and start < deadline
    return start if can_retry else math.inf
