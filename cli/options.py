"""What the commands' options share."""

from dataclasses import dataclass, fields
from typing import Annotated, Any, Self

import typer

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def option(section: str, *names: str, **more: Any) -> Any:
    """An option that the help lists under `section`."""
    return typer.Option(*names, rich_help_panel=section, show_default=False, **more)


@dataclass(frozen=True)
class OptionGroup:
    """A subclass's fields are options, which `cli.flags.takes` adds to a command."""

    @classmethod
    def of(cls, options: dict[str, Any]) -> Self:
        return cls(**{field.name: options.get(field.name) for field in fields(cls)})
