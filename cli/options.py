"""What the commands' options share."""

import os
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Annotated, Any, Self

import typer

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def option(section: str, *names: str, **more: Any) -> Any:
    """An option that the help lists under `section`."""
    return typer.Option(*names, rich_help_panel=section, show_default=False, **more)


def none_for_stdout(path: Path | None) -> Path | None:
    """The callback of `-o`, where `-` means standard output."""
    return None if path == Path("-") else path


def is_file(argument: str) -> bool:
    """Whether an argument names a file or a pipe that exists. Any text may be given, even one too long for a name."""
    path = os.path.expanduser(argument)  # noqa: PTH111
    return os.access(path, os.F_OK) and not Path(path).is_dir()


@dataclass(frozen=True)
class OptionGroup:
    """A subclass's fields are options, which `cli.flags.takes` adds to a command."""

    @classmethod
    def of(cls, options: dict[str, Any]) -> Self:
        return cls(**{field.name: options.get(field.name) for field in fields(cls)})
