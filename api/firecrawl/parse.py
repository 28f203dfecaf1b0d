"""`/v2/parse`: a scrape of a file that comes with the request."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from itertools import groupby
from typing import Self

from pydantic import model_validator
from starlette.datastructures import UploadFile
from starlette.exceptions import HTTPException
from starlette.formparsers import MultiPartException

from api.firecrawl.call import Call
from api.firecrawl.scrape_options import ScrapeOptions, Screenshot
from api.firecrawl.validation import refuse
from common.filetypes import MEDIA_TYPES
from models import Json
from models.errors import Invalid
from models.requests.crawl import ScrapeRequest

_SECONDS = 300  # Unless the caller gives a `timeout`. A scan takes seconds for each page.
_USAGE = "Send multipart/form-data, with the document as `file` and any options as JSON in `options`"


class ParseOptions(ScrapeOptions):
    @model_validator(mode="after")
    def _needs_no_browser(self) -> Self:
        if self.actions or self.wait_for or self.mobile or any(isinstance(item, Screenshot) for item in self.formats):
            refuse("`actions`, `waitFor`, `mobile` or screenshots for a file", "files are not opened in a browser")
        return self

    def request(self, url: str) -> ScrapeRequest:
        fields = self.page_fields([url], self.origin, meta_tags=True)
        return ScrapeRequest(urls=[url], timeout=self.seconds if self.timeout else _SECONDS, **fields)


@asynccontextmanager
async def uploaded(call: Call) -> AsyncIterator[tuple[ScrapeRequest, str]]:
    """The request that reads the file, and the file's name. The file is kept until the block ends."""
    try:
        async with call.http.form(max_files=2, max_fields=20) as form:
            file, given = form.get("file"), form.get("options") or "{}"
            if not isinstance(file, UploadFile):
                raise Invalid("invalid_request", _USAGE)
            body, text = await file.read(), await given.read() if isinstance(given, UploadFile) else given
    except (HTTPException, MultiPartException):
        raise Invalid("invalid_request", _USAGE) from None
    options, name = ParseOptions.model_validate_json(text), file.filename or "file"
    async with call.service.uploads.temporary(name, file.content_type or "", body, call.caller) as url:
        yield options.request(url), name


def formats() -> list[Json]:
    found = []
    for media_type, group in groupby(MEDIA_TYPES, MEDIA_TYPES.__getitem__):
        names = list(group)
        spellings = {"extensions": [f".{name}" for name in names], "mimeTypes": [media_type]}
        found.append({"format": names[0], "kind": "document", "available": True, **spellings})
    return found
