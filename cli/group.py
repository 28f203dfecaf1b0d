"""Typer's classes, changed to import a command only when it runs, and to give help in sections."""

from collections import defaultdict
from collections.abc import Callable
from importlib import import_module
from typing import Any, TypeVar

import typer
from typer.core import TyperCommand, TyperGroup

F = TypeVar("F", bound=Callable[..., None])

# Section, then command, then its function or Typer app as `module:name` within `cli.commands`, and its summary.
Commands = dict[str, dict[str, tuple[str, str]]]


def new_app(**options: Any) -> typer.Typer:
    """Plain help, since Rich's takes longer to import than all the rest."""
    settings = {"help_option_names": ["-h", "--help"], "max_content_width": 120}
    return typer.Typer(add_completion=False, rich_markup_mode=None, context_settings=settings, **options)


def default_of(app: typer.Typer) -> Callable[[F], F]:
    """Also run the decorated subcommand when `app` is given none."""

    def decorate(command: F) -> F:
        @app.callback(invoke_without_command=True)
        def run(ctx: typer.Context) -> None:
            if not ctx.invoked_subcommand:
                command()

        return command

    return decorate


class Command(TyperCommand):
    def format_options(self, ctx: Any, formatter: Any) -> None:
        sections = defaultdict(list)
        for param in self.get_params(ctx):
            if record := param.get_help_record(ctx):
                sections[getattr(param, "rich_help_panel", None) or f"{param.param_type_name.title()}s"].append(record)
        for title, records in sections.items():
            with formatter.section(title):
                formatter.write_dl(records, col_max=36)


def lazy_group(sections: Commands) -> type[TyperGroup]:
    targets = {name: target for commands in sections.values() for name, (target, _) in commands.items()}

    class Group(TyperGroup):
        def __init__(self, **options: Any) -> None:
            options["commands"] = dict.fromkeys(targets)  # The names serve "Did you mean".
            super().__init__(**options)

        def get_command(self, ctx: Any, cmd_name: str) -> Any:
            if cmd_name not in targets:
                return None
            module, _, name = targets[cmd_name].partition(":")
            found = getattr(import_module(f"cli.commands.{module}"), name)
            if isinstance(found, typer.Typer):
                return typer.main.get_group(found)
            app = new_app()
            app.command(cmd_name, cls=Command)(found)
            return typer.main.get_command(app)

        def format_commands(self, ctx: Any, formatter: Any) -> None:
            for title, commands in sections.items():
                with formatter.section(title):
                    formatter.write_dl([(name.ljust(8), summary) for name, (_, summary) in commands.items()])

    return Group
