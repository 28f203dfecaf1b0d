"""The outside services: their names and needs, their keys and addresses, and which of them a request goes to."""

import os
import re
import shutil
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import AfterValidator, Field, SecretStr, field_validator
from pydantic_settings import SettingsConfigDict

from common.config import config_file, read_file
from common.settings import SettingsGroup, load
from models.errors import Invalid, Precondition

if TYPE_CHECKING:
    from models.requests.job import JobRequest

ALL = "all"


@dataclass(frozen=True)
class Service:
    name: str
    kind: Literal["search", "code", "docs", "scorer"]
    can: tuple[str, ...] = ()  # The kinds of search that it offers: see `LookupRequest.ability`.
    keys: tuple[str, ...] = ()  # The names of its key's variable. The first wins if both are in one place.
    needs: Literal["nothing", "key", "url"] = "nothing"

    @property
    def url_variable(self) -> str:
        return f"LONGLINE_{self.name.upper()}_URL"

    @property
    def needed_variables(self) -> tuple[str, ...]:
        return (self.url_variable,) if self.needs == "url" else self.keys


# With no default picked, the keyless services of a kind are tried in this order.
SERVICES = {
    service.name: service
    for service in (
        Service("searxng", "search", ("web", "images", "videos", "news"), needs="url"),
        Service("duckduckgo", "search", ("web",)),
        Service("exa", "search", ("web",), ("EXA_API_KEY",)),
        Service("parallel", "search", ("web",), ("PARALLEL_API_KEY",)),
        Service("keenable", "search", ("web",), ("KEENABLE_API_KEY",)),
        Service("firecrawl", "search", ("web", "images", "news"), ("FIRECRAWL_API_KEY",)),
        Service("brave", "search", ("web", "images", "videos", "news"), ("BRAVE_API_KEY",), "key"),
        Service("kagi", "search", ("web", "images", "videos", "news", "podcasts"), ("KAGI_API_KEY",), "key"),
        Service("grepapp", "code", ("literal", "regex")),
        Service("sourcegraph", "code", ("literal", "regex"), ("SOURCEGRAPH_TOKEN",)),
        Service("github", "code", ("literal",), ("GITHUB_TOKEN", "GH_TOKEN"), "key"),
        Service("context7", "docs", ("docs",), ("CONTEXT7_API_KEY",)),
        Service("jev", "scorer", (), ("JEVON_KEY", "TYPESAFE_API_KEY"), "key"),
    )
}
_ALIASES = {"ddg": "duckduckgo", "grep.app": "grepapp"}


def backend_names(given: list[str], kind: str) -> list[str]:
    """The distinct names in `given`, whose entries may be comma-separated. Raises `ValueError` for an unknown one."""
    known = [name for name, service in SERVICES.items() if service.kind == kind]
    words = re.findall(r"[^,\s]+", " ".join(given).lower())
    names = list(dict.fromkeys(_ALIASES.get(word, word) for word in words))
    for name in names:
        if name not in (*known, ALL):
            raise ValueError(f"{name[:40]!r} is not a {kind} backend; choose from {', '.join(known)} or {ALL}")
    if ALL in names and len(names) > 1:
        raise ValueError(f"`{ALL}` already covers every usable backend, so it goes alone")
    return names


def check_ability(names: list[str], ability: str) -> None:
    """Raises `ValueError` if one of the named backends has no such search."""
    for name in names:
        if name != ALL and ability not in SERVICES[name].can:
            able = ", ".join(service.name for service in SERVICES.values() if ability in service.can)
            raise ValueError(f"{name} has no {ability} search; these backends do: {able}")


class ProviderKeys(SettingsGroup):
    """These keep their usual names, and may also come from a `.env` in the current folder."""

    model_config = SettingsConfigDict(env_prefix="")

    brave_api_key: SecretStr | None = None
    exa_api_key: SecretStr | None = None
    firecrawl_api_key: SecretStr | None = None
    keenable_api_key: SecretStr | None = None
    kagi_api_key: SecretStr | None = None
    parallel_api_key: SecretStr | None = None
    sourcegraph_token: SecretStr | None = None
    github_token: SecretStr | None = None
    gh_token: SecretStr | None = None
    context7_api_key: SecretStr | None = None
    jevon_key: SecretStr | None = None
    typesafe_api_key: SecretStr | None = None

    @field_validator("*")
    @classmethod
    def _trim(cls, key: SecretStr | None) -> SecretStr | None:
        text = key.get_secret_value().strip() if key else ""
        return SecretStr(text) if text else None


def _load_keys() -> ProviderKeys:
    """A key with two names comes from the first place that has either: the environment, ./.env, the config file."""
    local_file = Path(".env")
    keys = load(ProviderKeys, local_file)
    places = [
        {name.upper() for name, value in variables.items() if value and value.strip()}
        for variables in (os.environ, read_file(local_file), read_file(config_file()))
    ]
    for service in SERVICES.values():
        first = next((names for names in places if names.intersection(service.keys)), set())
        for outranked in set(service.keys) - first:
            setattr(keys, outranked.lower(), None)
    return keys


def _base_url(text: str) -> str:
    text = text.strip().rstrip("/")
    if not re.fullmatch(r"https?://[^/?#@\s]+(/[^?#\s]*)?", text, re.I):
        raise ValueError("must be an http:// or https:// address with no credentials and no query")
    return text


def _chat_base(url: str) -> str:
    """Users also give the whole address of the route, or the bare host."""
    url = url.removesuffix("/chat/completions")
    return url if url.count("/") > 2 else f"{url}/v1"


BaseUrl = Annotated[str, AfterValidator(_base_url)]


class ProviderSettings(SettingsGroup):
    """Never read from the current folder: a cloned repository must not choose where keys are sent."""

    search_backend: str | None = None
    """The default web search: a name, several separated by commas, or `all`."""
    searxng_url: BaseUrl | None = None
    duckduckgo_url: BaseUrl = "https://html.duckduckgo.com"
    exa_url: BaseUrl = "https://api.exa.ai"
    exa_mcp_url: BaseUrl = "https://mcp.exa.ai/mcp"
    parallel_url: BaseUrl = "https://api.parallel.ai"
    parallel_mcp_url: BaseUrl = "https://search.parallel.ai/mcp"
    keenable_url: BaseUrl = "https://api.keenable.ai"
    firecrawl_url: BaseUrl = "https://api.firecrawl.dev"
    brave_url: BaseUrl = "https://api.search.brave.com"
    kagi_url: BaseUrl = "https://kagi.com/api/v1"
    grepapp_url: BaseUrl = "https://mcp.grep.app"
    sourcegraph_url: BaseUrl = "https://sourcegraph.com"
    github_url: BaseUrl = "https://api.github.com"
    context7_url: BaseUrl = "https://context7.com/api"
    jev_url: BaseUrl = "https://api.typesafe.ai"
    research_model: str = "Xenova/all-MiniLM-L6-v2"
    """The local scorer's model: a Hugging Face name, or a folder."""
    llm_url: Annotated[BaseUrl, AfterValidator(_chat_base)] | None = None
    """An OpenAI-compatible endpoint for `extract` and summaries, such as http://localhost:11434/v1."""
    llm_model: str | None = None
    llm_api_key: SecretStr | None = None
    llm_chunk_chars: int = Field(default=8_000, ge=1_000)
    """A longer page is split. The default fits 4,096 tokens, past which Ollama drops text without an error."""
    llm_concurrency: int = Field(default=4, ge=1)
    """Calls at once, for each job on each worker."""

    @field_validator("search_backend")
    @classmethod
    def _known_backends(cls, text: str | None) -> str | None:
        return ",".join(backend_names([text or ""], "search")) or None


@dataclass(frozen=True)
class Choice:
    names: list[str]
    mode: Literal["named", "all", "in_turn"]  # `named` and `all` ask at once; `in_turn` falls back one by one.


@dataclass(frozen=True)
class Providers:
    settings: ProviderSettings = field(default_factory=lambda: load(ProviderSettings))
    keys: ProviderKeys = field(default_factory=_load_keys)

    def url(self, name: str) -> str:
        return getattr(self.settings, f"{name}_url") or ""

    def key(self, name: str) -> SecretStr | None:
        return next(filter(None, (getattr(self.keys, variable.lower()) for variable in SERVICES[name].keys)), None)

    def defaults(self) -> list[str]:
        """The operator's choice of web search."""
        return backend_names([self.settings.search_backend or ""], "search")

    def is_configured(self, name: str) -> bool:
        """Whether the operator gave this service a key or an address, or made it the default."""
        moved = {f"{name}_url", f"{name}_mcp_url"} & self.settings.model_dump(exclude_defaults=True).keys()
        return bool(self.key(name) or moved or name in self.defaults())

    def is_usable(self, name: str) -> bool:
        if SERVICES[name].needs == "key":
            return bool(self.key(name) or (name == "github" and shutil.which("gh")))
        return bool(self.url(name))

    def require(self, name: str) -> None:
        if not self.is_usable(name):
            raise missing_key(name, [name])

    def require_llm(self) -> None:
        if not self.settings.llm_url:
            message = "`extract` and summaries need a language model: set LONGLINE_LLM_URL to an OpenAI-compatible"
            raise Invalid("missing_llm", f"{message} endpoint, and LONGLINE_LLM_MODEL to its model")

    def choose(self, kind: str, ability: str, backends: list[str]) -> Choice:
        """The services that a search goes to. Raises if one that was named cannot serve it, or if none can."""
        try:
            named = backend_names(backends, kind) or (self.defaults() if kind == "search" else [])
            check_ability(named, ability)
        except ValueError as error:
            raise Invalid("invalid_backend", f"backends: {error}") from None
        if named and named != [ALL]:
            for name in named:
                self.require(name)
            return Choice(named, "named")
        able = [name for name, service in SERVICES.items() if ability in service.can]
        usable = [name for name in able if self.is_usable(name)]
        if not usable:
            raise missing_key(f"a {ability} search", able)
        if named:
            return Choice(usable, "all")
        if kind != "search":
            return Choice(usable[:1], "named")
        # A paid service that was not named is used only for a search that no keyless one offers.
        return Choice([name for name in usable if SERVICES[name].needs != "key"] or usable, "in_turn")

    def check(self, request: "JobRequest") -> None:
        """Refuse, at submit, a request that needs a key or an address that is not set."""
        backends = getattr(request, "backends", [])
        if ability := getattr(request, "ability", None):
            self.choose(request.kind, ability, backends)
        elif request.kind == "research" and not request.start_urls():
            self.choose("search", "web", backends)
        for option in ("via", "extract_via", "scorer"):
            if (name := getattr(request, option, None)) in SERVICES:
                self.require(name)
        if getattr(request, "uses_model", False):
            self.require_llm()


def missing_key(subject: str, names: list[str]) -> Precondition:
    variables = " or ".join(variable for name in names for variable in SERVICES[name].needed_variables)
    hint = ", or log in with `gh auth login`" if "github" in names else ""
    return Precondition("missing_key", f"{subject} needs {variables}: set it{hint}")
