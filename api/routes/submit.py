"""One route for each kind of job."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, Header, Request, Response
from pydantic import SkipValidation, ValidationError

from api.problems import reply
from api.routes import CallerDep, ServiceDep, Wait
from models.requests import KINDS, JobRequest
from models.requests.explain import explain
from models.results import FinishedJob, Job
from models.status import ACTIVE
from models.store.results import Cursor

router = APIRouter(prefix="/v1", tags=["submit"])
IdempotencyKey = Annotated[str | None, Header(max_length=256, description="The same key gives the same job again.")]
_INLINE_BYTES = 32_768  # A larger body is validated in a thread, so that other requests do not wait for it.


def _validate(schema: type[JobRequest], body: object) -> JobRequest:
    try:
        return schema.model_validate(body)
    except ValidationError as error:
        raise explain(error.errors(include_url=False, include_context=False, include_input=False)) from None


def _add(kind: str, schema: type[JobRequest]) -> None:
    async def submit(
        body: Annotated[schema, SkipValidation],  # type: ignore[valid-type]
        http: Request,
        service: ServiceDep,
        caller: CallerDep,
        wait: Wait = 0,
        idempotency_key: IdempotencyKey = None,
    ) -> Response:
        is_large = len(await http.body()) > _INLINE_BYTES
        request = await asyncio.to_thread(_validate, schema, body) if is_large else _validate(schema, body)
        job = await service.submit(request, caller, idempotency_key)
        location = {"Location": f"/v1/jobs/{job['id']}"}
        if wait:
            job = await service.get(job["id"], caller, wait)
            if job["status"] not in ACTIVE:
                return reply(job | await service.results(job["id"], caller, Cursor()), 200, location)
        return reply(job, 202, location)

    responses = {202: {"model": Job}, 200: {"model": FinishedJob, "description": "It ended within `wait`"}}
    router.post(f"/{kind}", name=kind, status_code=202, responses=responses)(submit)  # type: ignore[arg-type]


for _kind, _schema in KINDS.items():
    _add(_kind, _schema)
