"""One route for each kind of job."""

from typing import Annotated

from fastapi import APIRouter, Header, Response

from api.problems import reply
from api.routes import Jobs, Wait, Who
from models.requests import KINDS, JobRequest
from models.results import ACTIVE, FinishedJob, Job
from models.store.results import Cursor

router = APIRouter(prefix="/v1", tags=["submit"])
IdempotencyKey = Annotated[str | None, Header(max_length=256, description="The same key gives the same job again.")]


def _add(kind: str, schema: type[JobRequest]) -> None:
    async def submit(
        request: schema,  # type: ignore[valid-type]
        service: Jobs,
        caller: Who,
        wait: Wait = 0,
        idempotency_key: IdempotencyKey = None,
    ) -> Response:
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
