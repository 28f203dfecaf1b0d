"""Check the live services: `python -m tests.live_smoke`.

It sends one small query to each service that works without a key, and to each one whose key is set, which may bill it.
"""

import asyncio
import sys

from common.providers import Providers
from models.errors import PageError
from workers.search import Probe, probe
from workers.search.kagi_extract import KagiExtract


async def probe_extract(providers: Providers) -> Probe:
    kagi = KagiExtract(providers)
    try:
        _, page = await kagi.read("https://example.org/")
    except PageError as error:
        return Probe("kagi-extract", False, error.message)
    finally:
        await kagi.close()
    return Probe("kagi-extract", True, f"read {len(page.formats['markdown'])} characters")


async def main() -> int:
    providers = Providers()
    probes = await probe(providers, keyless=True)
    if providers.is_usable("kagi"):
        probes.append(await probe_extract(providers))
    for found in probes:
        print(f"{'ok' if found.ok else 'FAILED':7}{found.name:14}{found.detail}")
    return 0 if all(found.ok for found in probes) else 1


if __name__ == "__main__":
    sys.exit(asyncio.run(main()))
