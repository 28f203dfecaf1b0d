"""Keys and addresses of the outside services."""

from dataclasses import dataclass, field
from pathlib import Path

from pydantic import SecretStr
from pydantic_settings import SettingsConfigDict

from models.settings import Source, load


class ProviderKeys(Source):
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


class ProviderSettings(Source):
    """Never read from the current folder: a cloned repository must not choose where keys are sent."""

    search_backend: str | None = None
    searxng_url: str | None = None
    jev_url: str = "https://api.typesafe.ai"
    research_model: str = "Xenova/all-MiniLM-L6-v2"
    """The local scorer's model: a Hugging Face name, or a folder."""


@dataclass(frozen=True)
class Providers:
    settings: ProviderSettings = field(default_factory=lambda: load(ProviderSettings))
    keys: ProviderKeys = field(default_factory=lambda: load(ProviderKeys, Path(".env")))
