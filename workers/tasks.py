"""The Celery tasks: one for each kind of job. A task lasts for one worker's lease on its job."""

from collections.abc import Callable
from functools import partial
from importlib import import_module

from celery import Task, shared_task
from celery.worker.control import control_command

from common.queue import task_name
from workers.crawl.work import FrontierWork
from workers.query_work import QueryWork
from workers.scheduling.runner import JobRunner, Work

# A job has many tasks in its life, and the first to end would show it as done. `workers.events` speaks for them all.
task = partial(shared_task, bind=True, send_events=False)


def _query(package: str, function: str) -> Callable[[JobRunner], Work]:
    """The package is imported on first use, so that a worker that only crawls starts sooner."""
    return lambda runner: QueryWork(runner, getattr(import_module(package), function))


_WORK: dict[str, Callable[[JobRunner], Work]] = {
    "crawl": FrontierWork,
    "map": FrontierWork,
    "scrape": FrontierWork,
    "search": _query("workers.search", "run_search"),
    "code": _query("workers.search", "look_up"),
    "docs": _query("workers.search", "look_up"),
    "research": _query("workers.research", "run_research"),
}


def run_job(self: Task, job_id: str) -> None:
    self.app.engine.run_job(job_id, self.work)


for kind, work in _WORK.items():
    task(name=task_name(kind), work=staticmethod(work))(run_job)


def revoke(state: Task, task_id: str | list[str], **_: object) -> dict[str, str]:
    """Cancel the jobs with these ids."""
    job_ids = [task_id] if isinstance(task_id, str) else task_id
    state.app.engine.cancel_jobs(job_ids)
    return {"ok": f"jobs {', '.join(job_ids)} cancelled"}


def replay_events(state: Task) -> dict[str, str]:
    """Send the state of the latest jobs again, for a monitor that has just started."""
    state.app.engine.maintenance.events.replay()
    return {"ok": "replaying"}


# Celery's own commands cannot stop a thread, and would make workers refuse the job after a resume.
control_command(name="revoke", variadic="task_id", signature="[id1 [id2 [... [idN]]]]")(revoke)
control_command(name="terminate", variadic="task_id", args=[("signal", str)], signature="<signal> [id1 [...]]")(revoke)
control_command()(replay_events)
