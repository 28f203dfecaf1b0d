"""Showing settings, and saving them in the user's config folder."""

import codecs
import os
import sys
from collections.abc import Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any

import dotenv
import typer
from pydantic import ValidationError

from cli.group import new_app
from cli.options import AsJson
from cli.output.terminal import say, show_json, show_table
from cli.settings import settings
from common.config import config_file, read_file
from common.providers import ProviderKeys, Providers, ProviderSettings
from common.settings import Settings, SettingsGroup
from common.urls import mask
from models.errors import Invalid

_PREFIX = "LONGLINE_"
_INTERNAL = ("stack", "stack_dir", "trust_command")
# Each variable's group and field.
VARIABLES: dict[str, tuple[type[SettingsGroup], str]] = {
    f"{group.model_config['env_prefix']}{field}".upper(): (group, field)
    for group in (Settings, ProviderSettings, ProviderKeys)
    for field in group.model_fields
    if field not in _INTERNAL
}

app = new_app(name="config", help="Show each setting and where it comes from. Secrets are never shown.")
Name = Annotated[str, typer.Argument(metavar="NAME", help="Such as allow_hosts or BRAVE_API_KEY.")]


@app.callback(invoke_without_command=True)
def show(ctx: typer.Context, json: AsJson = False) -> None:
    if ctx.invoked_subcommand:
        return
    found = Providers()
    loaded: dict[type[SettingsGroup], SettingsGroup] = {
        type(group): group for group in (settings(), found.settings, found.keys)
    }
    layers: dict[str, Mapping[str, str | None]] = {
        "environment": os.environ,
        "./.env": read_file(Path(".env")),
        "config": read_file(config_file()),
    }
    rows = {}
    for name, (group, field) in VARIABLES.items():
        sources = [
            source
            for source, values in layers.items()
            if any(key.upper() == name and value for key, value in values.items())
            and (source != "./.env" or group is ProviderKeys)
        ]
        rows[name] = {"value": _text(getattr(loaded[group], field)), "source": next(iter(sources), "default")}
    for name, value in layers["config"].items():
        if value and name.upper() not in VARIABLES:  # A line without a value may be a pasted secret.
            say(f"{config_file()}: {name[:40]} is not one of the settings, so it is ignored.")
    if json:
        return show_json({"file": str(config_file()), "settings": rows})
    show_table([("NAME", "FROM", "VALUE"), *((name, row["source"], row["value"] or "") for name, row in rows.items())])
    say(f"\n`longline config set NAME VALUE` writes to {config_file()}")


def _text(value: Any) -> str | None:
    return None if value is None else mask(",".join(value) if isinstance(value, list) else str(value))


@app.command("set")
def set_(
    name: Name,
    value: Annotated[
        str | None, typer.Argument(metavar="[VALUE]", help="Leave it out to type a secret unseen, or to pipe it in.")
    ] = None,
) -> None:
    """Check a setting and save it, readable only by you."""
    if value is None and "=" in name:
        name, _, value = name.partition("=")
    name = _variable(name)
    if value is None:
        value = typer.prompt(name, hide_input=True, err=True) if sys.stdin.isatty() else sys.stdin.read()
    value = _checked(name, value.strip())
    path = _own_file()
    dotenv.set_key(path, name, value)
    path.chmod(0o600)
    outranked = " The environment's value outranks it." if os.environ.get(name) else ""
    say(f"Saved {name} in {path}. A running server sees it after a restart.{outranked}")


@app.command()
def unset(name: Name) -> None:
    """Remove a saved setting."""
    name, path = _variable(name), _own_file()
    if name not in read_file(path):
        return say(f"{name} is not in {path}.")
    dotenv.unset_key(path, name)
    say(f"Removed {name} from {path}.")


def _variable(given: str) -> str:
    name = given.strip().upper().replace("-", "_")
    if found := next((known for known in (name, _PREFIX + name) if known in VARIABLES), None):
        return found
    short = {known.removeprefix(_PREFIX): known for known in VARIABLES}
    close = get_close_matches(name.removeprefix(_PREFIX), short, 1)
    hint = f"Did you mean {short[close[0]]}?" if close else "`longline config` lists them."
    raise Invalid("invalid_setting", f"There is no setting {given[:20]!r}. {hint}")


def _checked(name: str, value: str) -> str:
    group, field = VARIABLES[name]
    if not value or not value.isprintable():
        raise Invalid("invalid_setting", f"{name}: give one line of text, or use `longline config unset {name}`")
    if "${" in value:
        raise Invalid("invalid_setting", f"{name}: a .env file cannot hold `${{`; set it in the environment")
    try:  # Validate this field alone, so that another invalid setting does not block the change.
        checked = getattr(
            group.__pydantic_validator__.validate_assignment(group.model_construct(), field, value), field
        )
    except ValidationError as error:
        raise Invalid("invalid_setting", f"{name}: {error.errors()[0]['msg'].removeprefix('Value error, ')}") from None
    return str(checked) if isinstance(checked, Path) else value


def _own_file() -> Path:
    path = config_file()
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    path.touch(mode=0o600)
    read_file(path)
    if (data := path.read_bytes()).startswith(codecs.BOM_UTF8):  # It would hide the first name from `set_key`.
        path.write_bytes(data.removeprefix(codecs.BOM_UTF8))
    return path.resolve()
