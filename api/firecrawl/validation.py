"""The base of Firecrawl's request bodies, and how an option that we do not offer is refused."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, NoReturn

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, ValidationError, model_validator
from pydantic.alias_generators import to_camel

from api.firecrawl.errors import BadRequest
from common.urls import parse_url
from models.requests.fields import Schema

MODEL = "it uses its language model only for the formats `json` and `summary`"
OTHER_MODEL = "it needs a model that this server does not run"
CLOUD = "it needs Firecrawl's cloud"

# For each field of our requests, the Firecrawl option that it is made from.
_NAMES = {
    "include": "includePaths",
    "exclude": "excludePaths",
    "keep_selectors": "includeTags",
    "drop_selectors": "excludeTags",
    "extractor": "onlyMainContent",
    "page_timeout": "timeout",
    "concurrency": "maxConcurrency",
    "max_age": "maxAge",
    "full_page": "fullPage",
    "note": "formats",
    "include_sites": "includeDomains",
    "exclude_sites": "excludeDomains",
    "region": "country",
}


def refuse(what: str, why: str) -> NoReturn:
    raise ValueError(f"this server does not offer {what}: {why}")


def refused(why: str) -> Any:
    """Marks an option that may be sent only with a false or empty value, as the SDKs send many unasked."""

    def check(value: Any) -> None:
        if value:
            refuse("this option", why)

    return BeforeValidator(check)


def only(*values: Any, why: str) -> Any:
    """Marks an option of which we offer only some values."""

    def check(value: Any) -> Any:
        return value if value in values else refuse(f"the value {str(value)[:40]!r}", why)

    return AfterValidator(check)


def typed(refusals: Mapping[str, str]) -> Any:
    """Marks an item that is `{"type": NAME, ...}` or just the name. Some names are refused."""

    def check(item: Any) -> Any:
        item = {"type": item} if isinstance(item, str) else item
        if isinstance(item, dict) and (name := str(item.get("type"))) in refusals:
            refuse(f"`{name}`", refusals[name])
        return item

    return BeforeValidator(check)


def web_url(text: str) -> str:
    """Firecrawl reads a URL with no scheme as http."""
    url = parse_url(text)
    return url if re.match(r"\s*https?:", text, re.I) else parse_url(f"http://{text.strip()}")


Url = Annotated[str, AfterValidator(web_url)]
NeedsModel = Annotated[None, refused(MODEL)]
NeedsCloud = Annotated[None, refused(CLOUD)]
Milliseconds = Annotated[float, Field(ge=0)]


class Options(Schema):
    model_config = ConfigDict(alias_generator=to_camel, defer_build=True, use_attribute_docstrings=False)

    @model_validator(mode="before")
    @classmethod
    def _null_is_absent(cls, given: Any) -> Any:
        return {name: value for name, value in given.items() if value is not None} if isinstance(given, dict) else given


class Body(Options):
    # These only say which program is calling.
    origin: str = ""
    integration: str = ""

    zero_data_retention: NeedsCloud = None
    threat_protection: NeedsCloud = None
    audit_metadata: NeedsCloud = None
    use_mock: NeedsCloud = None
    domain_tools: NeedsCloud = None
    tool_detail: NeedsCloud = None


def firecrawl_name(field: str) -> str:
    return _NAMES.get(field, field)


def bad_request(error: ValidationError) -> BadRequest:
    """What is wrong with a body, or with the request that is made from it, by Firecrawl's names."""
    problems = error.errors(include_url=False, include_input=False)
    for problem in problems if error.title.endswith("Request") else ():
        problem["loc"] = tuple(firecrawl_name(str(part)) for part in problem["loc"][:1]) + problem["loc"][1:]
    return BadRequest(problems)
