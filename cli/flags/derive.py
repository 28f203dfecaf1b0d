"""Derives each flag's names, help and syntax from its field in a request schema."""

import re
from collections.abc import Iterator
from datetime import date
from typing import Any, Literal, get_args, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from cli.flags.syntax import Flag, Syntax, flag
from models.requests import KINDS
from models.requests.crawl import ResumeRequest
from models.requests.job import JobRequest
from models.requests.pages import PageRequest, ReadOptions
from models.requests.records import RecordRequest

SCHEMAS: dict[str, type[BaseModel]] = {**KINDS, "resume": ResumeRequest}

_SECTIONS: dict[str, type[BaseModel]] = {
    "Job": JobRequest,
    "Reading pages": ReadOptions,
    "Fetching pages": PageRequest,
    "Records": RecordRequest,
}
_SHORT = {"headers": "-H", "limit": "-n"}
# Objects that have a shorter spelling than JSON.
_SYNTAXES = {
    "headers": Syntax("HEADER", True, "headers"),
    "cookies": Syntax("COOKIE", True, "cookies"),
    "fields": Syntax("NAME=SELECTOR", True, "fields"),
    "extract": Syntax("PROMPT|JSON|FILE", False, "extract"),
    "login": Syntax("JSON|FILE", False, "json_or_file"),
    "webhook": Syntax("URL", False, "webhook"),
}
# Help for the fields whose schema has no description, or one that is about their JSON.
_HELP = {
    "actions": """Render, and do this first, as in '{"type": "click", "selector": "#more"}'.""",
    "code_style": "How code blocks are written.",
    "cookies": "'name=value; other=value' for the start origin, JSON keyed by origin, or a file: a browser's "
    "cookies.txt or a Playwright storage state.",
    "drop_selectors": "Leave out the elements that these CSS selectors match.",
    "exclude_keywords": "Words or phrases that a hit must not have.",
    "exclude_sites": "Host names to leave out.",
    "extract": "Have the server's language model fill the records: a prompt, a JSON Schema, or {schema, prompt}.",
    "fields": "A value of each record, such as price=.price:number or link=a@href.",
    "headers": "'Name: value' for the start origin, or JSON keyed by origin.",
    "heading_style": "How headings are written.",
    "images": "Keep images.",
    "language": "Only code in this programming language.",
    "limit": "The most hits to give.",
    "links": "Keep the addresses of links, and not only their text.",
    "login": """Sign in first, and again when the session ends: '{"url": …, "actions": […], "success": SELECTOR}'.""",
    "page_timeout": "Seconds for each page.",
    "proxy": "As in http://user:password@host:port.",
    "respect_robots": "Obey robots.txt.",
    "webhook": "A URL to tell when the job ends, or the webhook as JSON.",
    "workflow": "What to search for.",
}


def flags_by_schema() -> dict[str, list[Flag]]:
    """Each schema's flags, those for its own fields first."""
    return {
        name: [_flag(field, schema) for field in sorted(schema.model_fields, key=PageRequest.model_fields.__contains__)]
        for name, schema in SCHEMAS.items()
    }


def _flag(name: str, schema: type[BaseModel]) -> Flag:
    field = schema.model_fields[name]
    syntax, text, names = _SYNTAXES.get(name) or _syntax(field), _help(name, schema), [flag(name)]
    default = ",".join(field.default) if isinstance(field.default, list) else field.default
    if syntax.metavar is None and default is not False:
        names = [f"{flag(name)}/{flag(f'no_{name}')}"]
    if syntax.repeats:
        text += " Repeatable."
        names = list(dict.fromkeys([flag(name).removesuffix("s"), *names]))
    if default:
        text += f"  [default: {'on' if default is True else default}]"
    if name in _SHORT:
        names.append(_SHORT[name])
    section = next((title for title, base in _SECTIONS.items() if name in base.model_fields), None)
    return Flag(name, names, text, section, syntax)


def _help(name: str, schema: type[BaseModel]) -> str:
    same_in_crawl = KINDS["crawl"].model_fields.get(name)  # A resume does not describe these fields again.
    text = _HELP.get(name) or schema.model_fields[name].description or getattr(same_in_crawl, "description", None)
    return re.sub(r"`(\w+)`", lambda found: flag(found[1]) if found[1] in schema.model_fields else found[0], text or "")


def _syntax(field: FieldInfo) -> Syntax:
    types = list(_types(field.annotation))
    repeats = any(get_origin(kind) is list for kind in types)
    if any(get_origin(kind) is dict or hasattr(kind, "model_fields") for kind in types):
        return Syntax("JSON", repeats, "json_items" if repeats else "json")
    if bool in types:
        return Syntax(None)
    if choices := next((get_args(kind) for kind in types if get_origin(kind) is Literal), None):
        return Syntax("|".join(choices), repeats, "words" if repeats else "text")
    return Syntax("N" if int in types or float in types else "YYYY-MM-DD" if date in types else "TEXT", repeats)


def _types(annotation: Any) -> Iterator[Any]:
    """The annotation, and all that is inside it."""
    yield annotation
    for inner in get_args(annotation):
        yield from _types(inner)
