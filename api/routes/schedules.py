"""Schedules. A schedule's history is `GET /v1/jobs?schedule=ID`."""

from typing import Annotated

from fastapi import APIRouter, Query, Response
from pydantic import Field

from api.problems import reply
from api.routes import CallerDep, ServiceDep
from models.requests.fields import Position, Schema
from models.requests.schedules import NewSchedule, ScheduleChanges
from models.results import Job, Schedule, ScheduleList

router = APIRouter(prefix="/v1/schedules", tags=["schedules"])


class SchedulesQuery(Schema):
    limit: int = Field(default=100, ge=1, le=1_000)
    offset: Position = 0


@router.post("", status_code=201, responses={201: {"model": Schedule}})
async def create_schedule(body: NewSchedule, service: ServiceDep, caller: CallerDep) -> Response:
    schedule = await service.schedules.create(body, caller)
    return reply(schedule, 201, {"Location": f"/v1/schedules/{schedule['id']}"})


@router.get("", responses={200: {"model": ScheduleList}})
async def list_schedules(query: Annotated[SchedulesQuery, Query()], service: ServiceDep, caller: CallerDep) -> Response:
    return reply(await service.schedules.listing(caller, query.limit, query.offset))


@router.get("/{schedule_id}", responses={200: {"model": Schedule}})
async def get_schedule(schedule_id: str, service: ServiceDep, caller: CallerDep) -> Response:
    return reply(await service.schedules.get(schedule_id, caller))


@router.patch("/{schedule_id}", responses={200: {"model": Schedule}})
async def update_schedule(
    schedule_id: str, changes: ScheduleChanges, service: ServiceDep, caller: CallerDep
) -> Response:
    return reply(await service.schedules.update(schedule_id, changes, caller))


@router.post("/{schedule_id}/run", status_code=202, responses={202: {"model": Job}})
async def run_schedule(schedule_id: str, service: ServiceDep, caller: CallerDep) -> Response:
    job = await service.schedules.run(schedule_id, caller)
    return reply(job, 202, {"Location": f"/v1/jobs/{job['id']}"})


@router.delete("/{schedule_id}", status_code=204)
async def delete_schedule(schedule_id: str, service: ServiceDep, caller: CallerDep) -> Response:
    await service.schedules.delete(schedule_id, caller)
    return Response(status_code=204)
