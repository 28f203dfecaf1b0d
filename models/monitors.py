"""Schedules and their runs in the shapes of Firecrawl's monitors, for its routes and for its webhooks.

A monitor is a group of schedules, one for each target or search query. A check is their runs for one due time.
"""

from dataclasses import dataclass

from models import Json
from models.firecrawl import present, shortfall
from models.status import ACTIVE

_CHANGES = ("same", "changed", "new", "removed")


@dataclass
class Check:
    monitor_id: str
    microseconds: int  # Its due time, since the epoch.
    manual: bool
    jobs: list[Json]  # As the API gives them, each with the `target_id` that it ran for.

    @property
    def id(self) -> str:
        return f"{self.monitor_id}-{self.microseconds}"

    @property
    def is_active(self) -> bool:
        return any(job["status"] in ACTIVE for job in self.jobs)

    @property
    def status(self) -> str:
        statuses = {job["status"] for job in self.jobs}
        if self.is_active:
            return "queued" if statuses == {"queued"} else "running"
        if statuses <= {"failed", "cancelled"}:
            return "failed"
        return "partial" if self.error or self.summary["error"] else "completed"

    @property
    def error(self) -> str | None:
        return next(filter(None, map(shortfall, self.jobs)), None)

    @property
    def summary(self) -> dict[str, int]:
        counts = {name: sum(job["summary"].get("changes", {}).get(name, 0) for job in self.jobs) for name in _CHANGES}
        counts["error"] = sum(job["counts"]["failed"] for job in self.jobs)
        return {"totalPages": sum(counts.values()), **counts}

    def times(self, name: str) -> list[str]:
        return [job[name] for job in self.jobs if job[name]]

    def describe(self) -> Json:
        created, started = min(self.times("created_at")), min(self.times("started_at"), default=None)
        finished = None if self.is_active else max(self.times("finished_at"))
        return {
            "id": self.id,
            "monitorId": self.monitor_id,
            "status": self.status,
            "trigger": "manual" if self.manual else "scheduled",
            "billingStatus": "not_applicable",
            "summary": self.summary,
            "targetResults": [
                {"targetId": job["target_id"], "type": job["kind"], "expectedJobs": [job["id"]]}
                | ({"crawlId": job["id"]} if job["kind"] == "crawl" else {})
                for job in self.jobs
            ],
            "createdAt": created,
            "updatedAt": finished or started or created,
        } | present(startedAt=started, finishedAt=finished, error=self.error)

    def webhook_body(self, job_id: str, result: Json | None, delivery_id: str, metadata: dict[str, str]) -> Json:
        """A `monitor.page` for this result of one of its jobs, or with none its `monitor.check.completed`."""
        if result:
            data = page(next(job for job in self.jobs if job["id"] == job_id), result)
            event, success, error = "page", data["status"] != "error", data.get("error")
        else:
            data = {"status": self.status, "summary": self.summary}
            event, success, error = "check.completed", self.status == "completed", self.error
        head = {"success": success, "type": f"monitor.{event}", "id": self.id, "webhookId": delivery_id}
        data |= {"monitorId": self.monitor_id, "checkId": self.id}
        return head | present(data=[data], metadata=metadata, error=error)


def page_status(result: Json) -> str | None:
    """None for a URL that was skipped, which is no page of a check."""
    return "error" if result["outcome"] == "failed" else result.get("change")


def page(job: Json, result: Json) -> Json:
    status = page_status(result)
    return present(
        id=f"{job['id']}-{result['seq']}",
        targetId=job["target_id"],
        url=result["url"],
        status=status,
        previousScrapeId=None if status == "new" else job["summary"].get("since"),
        currentScrapeId=job["id"],
        statusCode=result["status_code"],
        error=result["error"]["message"] if status == "error" else None,
        metadata=present(title=result["title"], description=result.get("snippet")),
        diff={"text": result["diff"]} if result.get("diff") else None,
        createdAt=result["fetched_at"],
    )
