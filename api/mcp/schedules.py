"""The tools that create, list and change schedules."""

from api.mcp.arguments import ChangeSchedule, Schedule, Schedules
from api.mcp.entries import Entry, problem
from api.mcp.reply import Reply, call_of
from api.mcp.text import line
from api.service import Service
from models import Json
from models.requests.listing import JobFilter
from models.requests.schedules import NewSchedule, ScheduleChanges
from models.store.callers.keys import Caller

_PAGE = 50


async def create(service: Service, caller: Caller, asked: Schedule) -> Reply:
    return _about(await service.schedules.create(NewSchedule.model_validate(asked.fields()), caller), "created")


async def change(service: Service, caller: Caller, asked: ChangeSchedule) -> Reply:
    if asked.action == "delete":
        await service.schedules.delete(asked.schedule_id, caller)
        return Reply(f"Schedule {asked.schedule_id} deleted. Its past runs stay as jobs.")
    changes = ScheduleChanges.model_validate(asked.fields())
    return _about(await service.schedules.update(asked.schedule_id, changes, caller), "changed")


async def show(service: Service, caller: Caller, asked: Schedules) -> Reply:
    """All schedules, or one with its runs."""
    if asked.schedule_id:
        reply = _about(await service.schedules.get(asked.schedule_id, caller), "found")
        page = await service.listing(caller, _PAGE, JobFilter(schedule=asked.schedule_id), offset=asked.after)
        entries = [_run(number, job) for number, job in enumerate(page["jobs"], asked.after + 1)]
        reply.note(f"It has {page['total']:,} run(s), newest first. Read one with `results` and its job_id.")
    else:
        page = await service.schedules.listing(caller, _PAGE, asked.after)
        entries = [Entry(number, _facts(found)) for number, found in enumerate(page["schedules"], asked.after + 1)]
        reply = Reply(f"You have {page['total']:,} schedule(s).")
        if page["warning"] and entries:
            reply.note(f"Tell the user: {page['warning']}.")
    shown = asked.after
    for entry in entries:
        if reply.add(entry, 0, 0, {}) is None:
            break
        shown = entry.seq
    if shown < page["total"]:
        reply.overflow(call_of("schedules", **asked.fields() | {"after": shown}))
    return reply


def _about(schedule: Json, verb: str) -> Reply:
    state = "It is paused" if schedule["paused"] else f"Its next run is at {schedule['next_run_at']}"
    summary = f"Schedule {schedule['id']} {verb}: `{schedule['cron']}` in {schedule['timezone']}. {state}."
    reply = Reply(summary, schedule=_facts(schedule))
    if schedule["warning"] and not schedule["paused"]:
        reply.note(f"Tell the user: {schedule['warning']}.")
    return reply


def _facts(schedule: Json) -> Json:
    request, last = schedule["request"], schedule["last_run"]
    return {
        "schedule_id": schedule["id"],
        "name": line(schedule["name"]),
        "kind": schedule["kind"],
        "subject": line(request.get("query") or request.get("url") or " ".join(request["urls"][:5])),
        "cron": schedule["cron"],
        "timezone": schedule["timezone"],
        "next_run_at": schedule["next_run_at"] or "paused",
    } | ({"last_job_id": last["id"], "last_status": last["status"]} if last else {})


def _run(number: int, job: Json) -> Entry:
    facts = {"job_id": job["id"], "created_at": job["created_at"], "status": job["status"]}
    facts |= {"stop_reason": job["stop_reason"]} if job["stop_reason"] else {}
    facts |= {"ok": job["counts"]["ok"], "failed": job["counts"]["failed"], **job["summary"].get("changes", {})}
    return Entry(number, facts, error=job["error"] and problem(job["error"]))
