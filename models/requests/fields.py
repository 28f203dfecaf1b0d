"""The base of all request schemas, and the checked field types they share."""

from typing import Annotated

import turbohtml
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StringConstraints

from common import limits
from common.urls import origin_of, parse_url
from common.urls.patterns import Matcher

MAX_INT = 2**31 - 1  # The most that PostgreSQL's integer columns can be compared with.


class Schema(BaseModel):
    model_config = ConfigDict(
        extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True, hide_input_in_errors=True
    )


def _selector(text: str) -> str:
    try:
        turbohtml.Element("p").matches(text)
    except turbohtml.SelectorSyntaxError as error:
        raise ValueError(f"{text!r} is not a CSS selector: {error}") from None
    return text


def _pattern(text: str) -> str:
    Matcher([text])
    return text


def _origin(text: str) -> str:
    return origin_of(parse_url(text))


ShortText = Annotated[str, StringConstraints(min_length=1, max_length=limits.PATTERN_LENGTH, pattern=r"^[^\x00]*$")]
Query = Annotated[ShortText, StringConstraints(strip_whitespace=True)]
Url = Annotated[str, AfterValidator(parse_url), Field(examples=["https://example.org/"])]
Origin = Annotated[str, StringConstraints(pattern="://"), AfterValidator(_origin)]
Selector = Annotated[ShortText, AfterValidator(_selector)]
Pattern = Annotated[ShortText, AfterValidator(_pattern)]
JobId = Annotated[str, StringConstraints(pattern=r"^[\w-]{1,64}$")]
Position = Annotated[int, Field(ge=0, le=MAX_INT)]  # A `seq`, an offset or a length.
Seconds = Annotated[float, Field(gt=0, le=limits.JOB_SECONDS)]
HeaderName = Annotated[str, StringConstraints(pattern=r"^[!#$%&'*+.^_`|~0-9A-Za-z-]+$", max_length=256)]
HeaderValue = Annotated[str, StringConstraints(pattern=r"^[^\x00-\x08\x0a-\x1f\x7f]*$", max_length=16_384)]
Headers = Annotated[dict[HeaderName, HeaderValue], Field(max_length=200)]
