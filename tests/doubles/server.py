"""All doubles on one loopback port, served from a background thread."""

import asyncio
import threading

from aiohttp import web

from common.providers import SERVICES, ProviderKeys, Providers, ProviderSettings
from tests.doubles.code import GitHub, GrepApp, Sourcegraph
from tests.doubles.context7 import Context7
from tests.doubles.jev import Jev
from tests.doubles.kagi import Kagi
from tests.doubles.llm import LanguageModel
from tests.doubles.web import Brave, DuckDuckGo, Exa, Firecrawl, Keenable, Parallel, SearXNG


class Doubles:
    """
    with Doubles() as doubles:
        doubles.give([Item("https://example.org/", "Title", "Snippet")])  # Or `doubles["brave"].hits = [...]`.
        doubles["kagi"].fail("rate_limit", times=1)
        subprocess.run(command, env=os.environ | doubles.env)
        doubles["brave"].calls[0].query["q"]
    """

    def __init__(self):
        kinds = (Brave, DuckDuckGo, Exa, Firecrawl, Kagi, Keenable, Parallel, SearXNG)
        self._doubles = {
            kind.name: kind() for kind in (*kinds, GitHub, GrepApp, Sourcegraph, Context7, Jev, LanguageModel)
        }

    def __getitem__(self, name):
        return self._doubles[name]

    def __enter__(self):
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        asyncio.run_coroutine_threadsafe(self._start(), self._loop).result()
        return self

    def __exit__(self, *_):
        asyncio.run_coroutine_threadsafe(self._runner.cleanup(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def give(self, hits):
        for double in self._doubles.values():
            double.hits = list(hits)

    def reset(self):
        for double in self._doubles.values():
            double.reset()

    @property
    def urls(self):
        """The variables that point every service here."""
        urls = {service.url_variable: f"{self.url}/{name}" for name, service in SERVICES.items()}
        llm = self["llm"]
        urls |= {
            "LONGLINE_LLM_URL": f"{self.url}/llm/v1",
            "LONGLINE_LLM_MODEL": llm.model,
            "LONGLINE_LLM_API_KEY": llm.key,
        }
        return urls | {f"LONGLINE_{name.upper()}_MCP_URL": f"{self.url}/{name}/mcp" for name in ("exa", "parallel")}

    @property
    def keys(self):
        """A good key for every service that takes one."""
        return {service.keys[0]: self[name].key for name, service in SERVICES.items() if service.keys}

    @property
    def env(self):
        """`urls`, and keys for just the services that need one (so `gh` never runs). Inherited keys are blanked."""
        blank = dict.fromkeys(["LONGLINE_SEARCH_BACKEND", *map(str.upper, ProviderKeys.model_fields)], "")
        needed = {service.keys[0]: self[name].key for name, service in SERVICES.items() if service.needs == "key"}
        return blank | needed | self.urls

    def providers(self, **variables):
        """`env` with some changes, for use in this process. An empty value unsets a variable."""
        values = {name.removeprefix("LONGLINE_").lower(): text or None for name, text in (self.env | variables).items()}
        groups = (ProviderSettings, ProviderKeys)
        return Providers(*(group(**{k: v for k, v in values.items() if k in group.model_fields}) for group in groups))

    async def _start(self):
        app = web.Application()
        for name, double in self._doubles.items():
            app.router.add_route("*", f"/{name}{{slash:/?}}{{path:.*}}", double.handle)
        self._runner = web.AppRunner(app, access_log=None, handler_cancellation=True, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
