"""Settings: the environment first, then the `.env` in the user's config folder."""

import ipaddress
import re
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar
from urllib.parse import urlsplit

from pydantic import Field, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from common import __version__
from common.config import config_file, default_data_dir, read_file
from models.errors import Invalid

S = TypeVar("S", bound=BaseSettings)
SERVE = "serve"


class SettingsGroup(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="LONGLINE_",
        env_ignore_empty=True,
        env_file_encoding="utf-8-sig",
        extra="ignore",
    )


class Settings(SettingsGroup):
    data_dir: Path = Field(default_factory=default_data_dir)
    """Holds the SQLite database and the files of running stacks."""
    database_url: SecretStr | None = None
    """A PostgreSQL URL. Without it, SQLite."""
    broker_url: SecretStr | None = None
    """A Redis URL. Without it, files in the data folder take its place."""
    url: str | None = Field(default=None, pattern=r"^https?://\S+$")
    """The server that commands talk to."""
    api_key: SecretStr | None = None
    """For a server, an admin key. For a command, the key that it sends."""

    allow_hosts: Annotated[list[str], NoDecode] = []
    """Names, addresses and CIDR ranges that may be reached although they are not public."""
    trust_proxy: bool = False
    """Give `HTTPS_PROXY` and `HTTP_PROXY` names in place of checked addresses. The proxy must refuse private ones."""
    host_concurrency: int = Field(default=32, ge=1)
    """Requests at once to one host, over all jobs and workers."""
    user_agent: str = Field(default=f"Longline/{__version__} (self-hosted crawler)", pattern=r"^[ -~]+$")
    cache_mb: int = Field(default=1_024, ge=1)
    """The size cap of the page cache."""
    ocr_languages: str = Field(default="eng", pattern=r"^[\w/]+(\+[\w/]+)*$")
    """Tesseract's languages for scanned PDFs, such as `eng+deu`."""

    browser_path: Path | None = None
    browser_args: str = ""
    """Extra arguments for Chromium, as a shell would split them."""
    browser_tabs: int = Field(default=8, ge=1)
    """Pages that one worker renders at once."""
    browser_idle_seconds: float = Field(default=60, gt=0)
    browser_memory_mb: int = Field(default=2_048, ge=1)
    """A Chromium that grows past this is replaced."""
    browser_endpoint: SecretStr | None = None
    """A remote Chrome, by its http or websocket address."""
    browser_guard_address: str | None = None
    """The host, or host:port, at which a remote Chrome reaches this worker's address guard."""

    flower_port: int = Field(default=5555, ge=0, le=65_535)
    flower_url: str | None = Field(default=None, pattern=r"^https?://\S+$")
    """Where the dashboard links to Flower."""
    flower_password: SecretStr | None = None
    """Without it, one is generated."""
    webhook_secret: SecretStr | None = None
    removal_delay: float = Field(default=8, ge=0, le=3_600)
    """With `since`, the seconds after which a page that seems to be gone is read again, before it counts as removed."""
    retention_days: float | None = Field(default=None, gt=0)
    """Jobs expire this long after they end. Without it, nothing is deleted."""
    max_queued_jobs: int = Field(default=10_000, ge=1)
    """Unfinished jobs that a caller may have, unless its key has a limit of its own."""
    log_format: Literal["json", "text"] = "json"
    log_level: Literal["DEBUG", "INFO", "WARNING", "ERROR"] = "INFO"

    # A supervisor sets these for its children.
    stack: str = Field(default=SERVE, pattern=r"^[\w-]+$")
    stack_dir: Path | None = None
    trust_command: bool = False

    @field_validator("allow_hosts", mode="before")
    @classmethod
    def _split_hosts(cls, value: Any) -> Any:
        hosts = re.findall(r"[^,\s]+", value.lower()) if isinstance(value, str) else value
        for host in hosts:
            if not re.fullmatch(r"[\w.-]+", host):
                try:
                    ipaddress.ip_network(host.strip("[]"), strict=False)
                except ValueError:
                    raise ValueError(f"{host!r} is not a name, an address or a CIDR range (give no port)") from None
        return hosts

    @field_validator("log_level", mode="before")
    @classmethod
    def _any_case(cls, level: str) -> str:
        return level.upper()

    @field_validator("data_dir", "browser_path")
    @classmethod
    def _absolute(cls, path: Path | None) -> Path | None:
        return path and path.expanduser().absolute()

    @field_validator("database_url", "broker_url")
    @classmethod
    def _well_formed(cls, url: SecretStr | None, info: Any) -> SecretStr | None:
        schemes = ("postgresql", "postgres") if info.field_name == "database_url" else ("redis", "rediss")
        if url and not re.match(rf"({'|'.join(schemes)})(\+\w+)?://", url.get_secret_value()):
            raise ValueError(f"must start with {schemes[0]}://")
        try:  # The drivers' own errors would quote a part of the password.
            _ = url and urlsplit(url.get_secret_value()).port
        except ValueError:
            hint = "In a password, write / # ? [ ] as %2F %23 %3F %5B %5D"
            raise ValueError(f"its host or port is malformed. {hint}") from None
        return url


def load(source: type[S], *more_files: Path) -> S:
    """Read a group of settings, naming the variable that is wrong. Later files override earlier ones."""
    files = (config_file(), *more_files)
    try:
        return source(_env_file=files)
    except UnicodeError:
        for file in files:
            read_file(file)  # Raises an error that names the file.
        raise
    except ValidationError as error:
        problem = error.errors()[0]
        name = f"{source.model_config['env_prefix']}{problem['loc'][0]}".upper()
        raise Invalid("invalid_setting", f"{name}: {problem['msg'].removeprefix('Value error, ')}") from None
