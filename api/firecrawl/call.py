"""One request to `/v2`, with what is needed to answer it."""

from typing import NamedTuple, TypeVar

from starlette.requests import Request

from api.firecrawl.validation import Options
from api.service import Service
from models.store.callers.keys import Caller

T = TypeVar("T", bound=Options)


class Call(NamedTuple):
    http: Request
    service: Service
    caller: Caller

    @property
    def id(self) -> str:
        """The job or monitor that the path names."""
        return str(self.http.path_params["id"])

    async def body(self, schema: type[T]) -> T:
        return schema.model_validate_json(await self.http.body())

    def query(self, schema: type[T]) -> T:
        return schema.model_validate(dict(self.http.query_params))
