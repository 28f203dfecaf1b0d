"""Ask each outside service one small query, to see that it answers."""

import asyncio
import time
from dataclasses import dataclass
from typing import Any

import aiohttp

from common.providers import SERVICES, Providers
from models.errors import LonglineError
from models.requests import KINDS
from workers.search.catalog import PROVIDERS
from workers.search.client import new_session

SECONDS = 10
_QUERIES: dict[str, dict[str, Any]] = {
    "search": {"query": "python"},
    "code": {"query": "asyncio.gather"},
    "docs": {"query": "flask", "resolve": True},
}


@dataclass(frozen=True)
class Probe:
    name: str
    ok: bool
    detail: str


async def probe(providers: Providers, *, keyless: bool = False) -> list[Probe]:
    """Probe the services that the operator configured, and with `keyless` also those that work without that."""
    names = [name for name in SERVICES if providers.is_configured(name) or (keyless and providers.is_usable(name))]
    async with new_session() as session:
        return await asyncio.gather(*(_probe(name, session, providers) for name in names))


async def _probe(name: str, session: aiohttp.ClientSession, providers: Providers) -> Probe:
    try:
        providers.require(name)
        if name == "jev":
            from workers.research.scorers.jev import JevClient  # Research imports this package.

            jev = JevClient(session, providers)
            async with jev.time_limit(SECONDS):
                models = (await jev.call(f"{jev.url}/v1/models")).data["models"]
                return Probe(name, True, jev.sanitize("offers " + ", ".join(model["name"] for model in models)))
    except LonglineError as error:
        return Probe(name, False, error.message)
    kind = SERVICES[name].kind
    request = KINDS[kind].model_validate({**_QUERIES[kind], "limit": 1})
    answer = await PROVIDERS[name](session, providers, request).ask(time.time() + SECONDS)
    if answer.error:
        return Probe(name, False, answer.error.message)
    if not answer.hits:  # Every working service has hits for these queries, so its format may have changed.
        return Probe(name, False, f"{name} found nothing for {_QUERIES[kind]['query']!r}")
    return Probe(name, True, f"answered in {answer.ms} ms")
