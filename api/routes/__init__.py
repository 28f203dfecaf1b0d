"""The routes of `/v1`, and the dependencies that they share."""

from typing import Annotated

from fastapi import Depends, Query
from starlette.requests import HTTPConnection

from api.service import Service
from models.store.callers.keys import Caller


async def _service(connection: HTTPConnection) -> Service:
    return connection.app.state.service  # type: ignore[no-any-return]


async def _caller(connection: HTTPConnection) -> Caller:
    return connection.state.caller  # type: ignore[no-any-return]


ServiceDep = Annotated[Service, Depends(_service)]
CallerDep = Annotated[Caller, Depends(_caller)]
Wait = Annotated[
    float, Query(ge=0, le=3_600, allow_inf_nan=False, description="The most seconds to wait before replying.")
]
