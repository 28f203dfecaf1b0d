"""Records: the values to take from each page, by CSS selector or with a language model."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

import orjson
from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    Field,
    SerializerFunctionWrapHandler,
    StringConstraints,
    model_serializer,
    model_validator,
)

from common import limits
from models.requests.fields import Schema, Selector, ShortText
from models.requests.pages import Format, ReadOptions

if TYPE_CHECKING:
    from jsonschema_rs import Validator

_TEXT_FORMATS = frozenset({"markdown", "text", "html"})
# No CSS selector ends in one of these suffixes, unless a backslash escapes it. The `::` forms are Scrapy's.
_SHORTHAND = re.compile(
    r"(?P<css>.*?)(?<!\\)(?:@(?P<attribute>[\w-]+)|::attr\((?P<scrapy>[\w:-]+)\)|::text)?"
    r"(?::(?P<type>text|number|date|markdown))?(?P<all>:all)?",
    re.S,
)


class FieldSelector(Schema):
    css: Selector = ":scope"
    """Looked for inside the match of `each`, or in the whole page. Without it, that match itself."""
    attribute: ShortText | None = None
    """Read this attribute, and not the text."""
    type: Literal["text", "number", "date", "markdown"] = "text"
    all: bool = False
    """Give a list of every match, and not the first."""
    locale: Annotated[str, StringConstraints(pattern=r"^[A-Za-z]{2,3}([_-][A-Za-z0-9]{2,8}){0,2}$")] | None = None
    """How numbers and dates are written, such as `de` or `en-GB`. Without it, the page's language."""

    @model_serializer(mode="wrap")
    def _without_defaults(self, serialize: SerializerFunctionWrapHandler) -> dict[str, Any]:
        return {name: value for name, value in serialize(self).items() if value and (name, value) != ("type", "text")}

    @model_validator(mode="after")
    def _markdown_needs_an_element(self) -> Self:
        if self.attribute and self.type == "markdown":
            raise ValueError("an attribute is plain text, so its type cannot be markdown")
        return self


def _expand_shorthand(given: Any) -> Any:
    """`SELECTOR[@ATTRIBUTE][:TYPE][:all]` as an object."""
    if not isinstance(given, str):
        return given
    parts = _SHORTHAND.fullmatch(given.strip()) if len(given) <= limits.PATTERN_LENGTH and given.strip() else None
    if not parts:
        return {"css": given}
    return {
        "css": parts["css"].strip() or ":scope",
        "attribute": parts["attribute"] or parts["scrapy"],
        "type": parts["type"] or "text",
        "all": bool(parts["all"]),
    }


def schema_validator(schema: dict[str, Any]) -> "Validator":
    import jsonschema_rs  # Most jobs never need it.

    return jsonschema_rs.validator_for(schema, offline=True)


def _references(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        yield from (value[name] for name in ("$ref", "$dynamicRef") if isinstance(value.get(name), str))
        value = list(value.values())
    for inner in value if isinstance(value, list) else ():
        yield from _references(inner)


def _json_schema(schema: dict[str, Any]) -> dict[str, Any]:
    try:
        size = len(orjson.dumps(schema))
    except orjson.JSONEncodeError as error:
        raise ValueError(f"not a JSON Schema: {error}") from None
    if size > limits.SCHEMA_BYTES:
        raise ValueError(f"a schema may have at most {limits.SCHEMA_BYTES:,} bytes")
    # The model's server gets the schema too, and might fetch what it refers to.
    if outside := next((target for target in _references(schema) if not target.startswith("#")), None):
        raise ValueError(f"$ref {outside[:100]!r} leads outside the schema; copy its target into $defs")
    try:
        schema_validator(schema)
    except ValueError as error:
        place = "/".join(map(str, getattr(error, "instance_path", ())))
        cause = str(error).partition("\n")[0][:300]
        raise ValueError(f"not a JSON Schema{f' at {place}' if place else ''}: {cause}") from None
    if schema.get("type", "object") not in ("object", "array"):
        raise ValueError("its type must be object, for a record a page, or array, for several")
    if "type" not in schema and not schema.keys() & {"properties", "$ref", "allOf", "anyOf", "oneOf"}:
        raise ValueError('it describes no value; write {"type": "object", "properties": {"NAME": {"type": "string"}}}')
    return schema


JsonSchema = Annotated[dict[str, Any], AfterValidator(_json_schema)]
Prompt = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=20_000, pattern=r"^[^\x00]*$")
]
FieldName = Annotated[str, StringConstraints(min_length=1, max_length=200, pattern=r"^[^\x00-\x1f]*$")]
AnyField = Annotated[FieldSelector, BeforeValidator(_expand_shorthand, json_schema_input_type=str | FieldSelector)]


class Extract(Schema):
    model_config = ConfigDict(serialize_by_alias=True)

    json_schema: JsonSchema | None = Field(default=None, alias="schema")
    """What the model's reply must match: an object for one record a page, or an array for several."""
    prompt: Prompt | None = None
    """What to take from each page, in plain words."""

    @model_validator(mode="after")
    def _asks_something(self) -> Self:
        if not (self.json_schema or self.prompt):
            raise ValueError("give a schema, a prompt or both")
        return self


class RecordOptions(ReadOptions):
    """The read options of crawls and scrapes, which can also give records."""

    formats: list[Literal[Format, "data", "summary"]] = Field(default=["markdown"], max_length=20)  # type: ignore[assignment]
    """What to store of each page. With `fields`, the default is the records alone."""
    fields: dict[FieldName, AnyField] = Field(default={}, max_length=limits.RECORD_FIELDS)
    """The values of a record, by name. Each is a CSS selector, which may end in `@ATTRIBUTE`, `:TYPE` and `:all`."""
    each: Selector | None = None
    """Make a record of `fields` for each match of this CSS selector, and not one for the page."""
    extract: Extract | None = None
    """Have the server's language model fill the records, given a JSON Schema, a prompt or both."""

    @property
    def uses_model(self) -> bool:
        return bool(self.extract or "summary" in self.formats)

    @property
    def is_records_only(self) -> bool:
        """Whether the page's content need not be chosen and written."""
        return bool(self.fields or "data" in self.formats) and _TEXT_FORMATS.isdisjoint(self.formats)

    @model_validator(mode="after")
    def _check_records(self) -> Self:
        if self.each and not self.fields:
            raise ValueError("`each` needs `fields`, which say what to read from each match")
        if self.fields and self.extract:
            raise ValueError("give either `fields` or `extract`, since both fill the records")
        if self.fields and "formats" not in self.model_fields_set:
            self.formats = []
        if self.uses_model and "markdown" not in self.formats:  # The model reads it, and it stays if the model fails.
            self.formats = [*self.formats, "markdown"]
        if not (self.formats or self.fields):
            raise ValueError("`formats` is empty and there are no `fields`, so nothing would be stored")
        return self


class RecordRequest(RecordOptions):
    max_tokens: int | None = Field(default=None, ge=1, le=10**12)
    """The most tokens that the language model may read and write for the whole job."""

    @model_validator(mode="after")
    def _cap_needs_a_model(self) -> Self:
        if self.max_tokens and not self.uses_model:
            raise ValueError("`max_tokens` needs `extract` or the format summary")
        return self
