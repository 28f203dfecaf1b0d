"""Flags made from the fields of a request schema, so that the command can take whatever the API can."""

import inspect
import json
import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from datetime import date
from typing import Annotated, Any, Literal, TypeVar, get_args, get_origin

import typer
from pydantic import BaseModel, ValidationError
from pydantic.fields import FieldInfo

from models.errors import Invalid
from models.requests import KINDS
from models.requests.crawl import ResumeRequest
from models.requests.explain import explain
from models.requests.job import JobRequest
from models.requests.pages import PageRequest, ReadOptions

F = TypeVar("F", bound=Callable[..., None])
M = TypeVar("M", bound=BaseModel)

_FIELDS = {*ResumeRequest.model_fields, *(name for schema in KINDS.values() for name in schema.model_fields)}
_SECTIONS: dict[str, type[BaseModel]] = {"Job": JobRequest, "Reading pages": ReadOptions, "Fetching pages": PageRequest}
_SHORT = {"headers": "-H", "limit": "-n"}
# For the fields whose schema says nothing, or speaks of JSON.
_HELP = {
    "actions": """Render, and do this first, as in '{"type": "click", "selector": "#more"}'.""",
    "code_style": "How code blocks are written.",
    "cookies": "'name=value; other=value' for the start origin, or JSON keyed by origin.",
    "drop_selectors": "Leave out the elements that these CSS selectors match.",
    "exclude_keywords": "Words or phrases that a hit must not have.",
    "exclude_sites": "Host names to leave out.",
    "headers": "'Name: value' for the start origin, or JSON keyed by origin.",
    "heading_style": "How headings are written.",
    "images": "Keep images.",
    "language": "Only code in this programming language.",
    "limit": "The most hits to give.",
    "links": "Keep the addresses of links, and not only their text.",
    "page_timeout": "Seconds for each page.",
    "proxy": "As in http://user:password@host:port.",
    "respect_robots": "Obey robots.txt.",
    "webhook": "A URL to tell when the job ends, or the webhook as JSON.",
    "workflow": "What to search for.",
}


def flag(field: str) -> str:
    return f"--{field.replace('_', '-')}"


def in_flags(message: str) -> str:
    """A message of the API, which names fields, as one that names flags."""
    return re.sub(r"`(\w+)`", lambda found: flag(found[1]) if found[1] in _FIELDS else found[0], message)


def _json(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"not valid JSON: {error}") from None


def _pairs(texts: list[str], sign: str, between: str | None = None) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for text in map(str.strip, texts):
        if text.startswith("{"):
            found |= _json(text)
            continue
        for pair in filter(str.strip, text.split(between) if between else [text]):
            name, has_sign, value = pair.partition(sign)
            if not has_sign:
                raise ValueError(f"give name{sign}value, or a JSON object")
            found[name.strip()] = value.strip()
    return found


def _actions(texts: list[str]) -> list[Any]:
    return [step for given in map(_json, texts) for step in (given if isinstance(given, list) else [given])]


@dataclass(frozen=True)
class _Syntax:
    metavar: str
    repeats: bool = False
    parse: Callable[[Any], Any] = lambda given: given  # The schema turns text into numbers and dates itself.


_SYNTAXES = {
    "headers": _Syntax("HEADER", True, lambda texts: _pairs(texts, ":")),
    "cookies": _Syntax("COOKIE", True, lambda texts: _pairs(texts, "=", ";")),
    "actions": _Syntax("JSON", True, _actions),
    "webhook": _Syntax("URL", parse=lambda text: _json(text) if text.lstrip().startswith("{") else {"url": text}),
}


def _types(annotation: Any) -> Iterator[Any]:
    """The annotation, and all that is inside it."""
    yield annotation
    for inner in get_args(annotation):
        yield from _types(inner)


def _syntax(name: str, field: FieldInfo) -> _Syntax:
    types = list(_types(field.annotation))
    repeats = any(get_origin(kind) is list for kind in types)
    if name in _SYNTAXES:
        return _SYNTAXES[name]
    if choices := next((get_args(kind) for kind in types if get_origin(kind) is Literal), None):
        if repeats:
            return _Syntax("|".join(choices), True, lambda texts: re.findall(r"[^,\s]+", " ".join(texts)))
        return _Syntax("|".join(choices))
    return _Syntax("N" if int in types or float in types else "YYYY-MM-DD" if date in types else "TEXT", repeats)


def _description(name: str, field: FieldInfo) -> str:
    """A resume repeats fields of a crawl without describing them again."""
    return field.description or getattr(KINDS["crawl"].model_fields.get(name), "description", None) or ""


def _parameter(schema: type[BaseModel], name: str, field: FieldInfo) -> inspect.Parameter:
    text, names = in_flags(_HELP.get(name) or _description(name, field)), [flag(name)]
    section = next((title for title, base in _SECTIONS.items() if name in base.model_fields), None)
    kind: Any
    if bool in _types(field.annotation):
        kind, metavar = bool, None
        if field.default is not False:
            names = [f"{flag(name)}/{flag(f'no_{name}')}"]
        default = "on" if field.default else None
    else:
        syntax = _syntax(name, field)
        kind, metavar = list[str] if syntax.repeats else str, syntax.metavar
        default = ",".join(field.default) if isinstance(field.default, list) else field.default or None
        if syntax.repeats:
            text += " Repeatable."
            names = list(dict.fromkeys([flag(name).removesuffix("s"), *names]))
    text += f"  [default: {default}]" if default else ""
    names += [_SHORT[name]] if name in _SHORT else []
    option = typer.Option(*names, help=text, metavar=metavar, rich_help_panel=section, show_default=False)
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[kind | None, option]
    )


def takes(*groups: type, without: Collection[str] = ()) -> Callable[[F], F]:
    """Give a command's `**options` a flag for each field of these request schemas and dataclasses."""

    def decorate(command: F) -> F:
        parameters = [p for p in inspect.signature(command).parameters.values() if p.kind != p.VAR_KEYWORD]
        for group in groups:
            if issubclass(group, BaseModel):
                fields = sorted(group.model_fields.items(), key=lambda item: item[0] in PageRequest.model_fields)
                parameters += [_parameter(group, name, field) for name, field in fields if name not in without]
            else:
                parameters += [p.replace(kind=p.KEYWORD_ONLY) for p in inspect.signature(group).parameters.values()]
        command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return command

    return decorate


def build(schema: type[M], options: dict[str, Any], **arguments: Any) -> M:
    """The request that the flags and arguments make, or an error that names what is wrong as the user typed it."""
    fields = dict(arguments)
    for name, field in schema.model_fields.items():
        if (given := options.get(name)) is not None:
            try:
                fields[name] = _syntax(name, field).parse(given)
            except ValueError as error:
                raise Invalid("invalid_request", f"{flag(name)}: {error}") from None
    try:
        return schema.model_validate(fields)
    except ValidationError as error:
        problems = [problem | {"loc": _place(problem["loc"], arguments)} for problem in error.errors()]
        raise Invalid("invalid_request", in_flags(explain(problems).message)) from None


def _place(location: tuple[int | str, ...], arguments: Collection[str]) -> list[int | str]:
    if not location:
        return []
    name = str(location[0])
    inner = [part for part in location[1:] if isinstance(part, str)]
    return [name.upper() if name in arguments else flag(name), *inner]
