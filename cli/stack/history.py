"""Keeps Flower's list of jobs and its counts correct when Flower or a worker restarts."""

from collections import Counter, defaultdict
from typing import Any

STOPPED = "stopped workers"

_COUNTED = {"SUCCESS": "task-succeeded", "FAILURE": "task-failed", "REVOKED": "task-revoked"}


class JobHistory:
    def __init__(self, flower: Any) -> None:
        self._flower = flower
        self._has_asked = False

    def update(self) -> None:
        state = self._flower.events.state
        live = {name for name, worker in state.workers.items() if worker.alive and worker.sw_ident}
        if live and not self._has_asked:  # Events are arriving, so a replay will too.
            self._flower.executor.submit(self._flower.capp.control.broadcast, "replay_events")
        self._has_asked = bool(live)

        # Flower counts events by worker. That would count a replayed job again, and list every worker there ever was.
        counts = defaultdict[str, Counter[str]](Counter, {name: Counter() for name in live})
        for task in state.tasks.values():
            worker = task.worker.hostname if task.worker.hostname in live else STOPPED
            counts[worker].update(["task-received", _COUNTED.get(task.state, "task-started")])
        state.get_or_create_worker(STOPPED)
        state.counter = counts
