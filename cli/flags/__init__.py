"""Flags made from the fields of the request schemas, so that the command can take whatever the API can.

Importing the schemas would take most of a command's time. So `derive` turns them into plain data, `cache` keeps that on
disk, and a running server validates the request. The schemas are imported only to explain an error or to start a stack.
"""

import inspect
import re
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Self, TypeVar

import orjson
import typer

from cli.flags.cache import flags_by_schema
from cli.flags.syntax import PARSERS, Flag, flag
from cli.options import is_file
from models.errors import Invalid, LonglineError

if TYPE_CHECKING:
    from pydantic import BaseModel

__all__ = ["Request", "flag", "in_flags", "takes"]

F = TypeVar("F", bound=Callable[..., None])


def in_flags(message: str) -> str:
    """A message of the API, with the names of fields replaced by those of their flags."""
    fields = {spec.field for specs in flags_by_schema().values() for spec in specs}
    return re.sub(r"`(\w+)`", lambda found: flag(found[1]) if found[1] in fields else found[0], message)


def takes(*groups: str | type, without: Collection[str] = ()) -> Callable[[F], F]:
    """Give a command's `**options` a flag for each field of these request schemas (by name) and dataclasses."""

    def decorate(command: F) -> F:
        parameters = [p for p in inspect.signature(command).parameters.values() if p.kind != p.VAR_KEYWORD]
        for group in groups:
            if isinstance(group, str):
                parameters += [_parameter(spec) for spec in flags_by_schema()[group] if spec.field not in without]
            else:
                parameters += [p.replace(kind=p.KEYWORD_ONLY) for p in inspect.signature(group).parameters.values()]
        command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return command

    return decorate


def _parameter(spec: Flag) -> inspect.Parameter:
    kind: Any = bool if spec.syntax.metavar is None else list[str] if spec.syntax.repeats else str
    option = typer.Option(
        *spec.names, help=spec.help, metavar=spec.syntax.metavar, rich_help_panel=spec.section, show_default=False
    )
    annotation = Annotated[kind | None, option]
    return inspect.Parameter(spec.field, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)


def _names_a_file(text: str) -> bool:
    return is_file(text) or ("=" not in text and not text.lstrip().startswith("{") and bool(text.strip()))


def _saved_cookies(given: list[str], request: dict[str, Any]) -> dict[str, dict[str, str]]:
    from cli.flags import cookies

    if len(given) > 1:
        raise ValueError("a file of cookies must be the only one given")
    if not (urls := [request["url"]] if request.get("url") else request.get("urls") or request.get("seeds")):
        raise ValueError("a file of cookies needs a start URL, which picks the cookies to use")
    return cookies.for_urls(Path(given[0]).expanduser(), urls)


@dataclass(frozen=True)
class Request:
    """A request's body as the user typed it. Numbers and dates are still text, which the schema converts."""

    schema: str  # A key of `derive.SCHEMAS`.
    body: dict[str, Any]
    arguments: Collection[str]  # The fields that were given as arguments, and not as flags.

    @classmethod
    def of(cls, schema: str, options: dict[str, Any], job: Callable[[], Any] | None = None, **arguments: Any) -> Self:
        """`job` gives the request of the job that this one amends."""
        body = dict(arguments)
        for spec in flags_by_schema()[schema]:
            if (given := options.get(spec.field)) is not None:
                try:
                    if spec.field == "cookies" and any(map(_names_a_file, given)):
                        body["cookies"] = _saved_cookies(given, job() if job else options | arguments)
                    else:
                        body[spec.field] = PARSERS[spec.syntax.parser](given)
                except ValueError as error:
                    raise Invalid("invalid_request", f"{flag(spec.field)}: {error}") from None
        return cls(schema, body, list(arguments))

    def validate(self) -> "BaseModel":
        """The request as its schema reads it, or an error that names what is wrong as the user typed it."""
        from pydantic import ValidationError

        from cli.flags.derive import SCHEMAS
        from models.requests.explain import explain

        try:
            return SCHEMAS[self.schema].model_validate(self.body)
        except ValidationError as error:
            problems = [problem | {"loc": self._as_typed(problem["loc"])} for problem in error.errors()]
            raise Invalid("invalid_request", in_flags(explain(problems).message)) from None

    @contextmanager
    def explaining_errors(self) -> Iterator[None]:
        """If the block cannot send the request or the server refuses it, report a bad flag in preference."""
        try:
            yield
        except (LonglineError, orjson.JSONEncodeError, UnicodeError):
            self.validate()
            raise

    def _as_typed(self, location: tuple[int | str, ...]) -> list[str]:
        if not location:
            return []
        name = str(location[0])
        inner = [part for part in location[1:] if isinstance(part, str)]
        return [name.upper() if name in self.arguments else flag(name), *inner]
