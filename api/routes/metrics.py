"""Prometheus metrics. All come from the database and the broker, so every API process gives the same."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate
from typing import get_args

from fastapi import APIRouter, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.registry import Collector
from prometheus_client.utils import floatToGoString

from api.routes import CallerDep, ServiceDep
from models.status import Outcome, Status
from models.store.reports import monitoring

router = APIRouter(tags=["health"])

_STAGES = {"fetch": "fetch a page over HTTP", "render": "render a page in the browser", "extract": "extract a page"}
# For each counter that workers keep: its label, the label values that are shown even at zero, and its help text.
_COUNTERS = {
    "pages": ("outcome", get_args(Outcome), "Pages that crawls, maps and scrapes have finished."),
    "provider_errors": ("provider", (), "Calls to search, code and docs providers that failed."),
    "webhooks": ("outcome", ("delivered", "failed"), "Attempts to deliver a webhook's event."),
}


@router.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
async def metrics(service: ServiceDep, caller: CallerDep) -> Response:
    census, depth = await service.monitoring.metrics(caller)
    return Response(generate_latest(_Report(census, depth)), media_type=CONTENT_TYPE_PLAIN_0_0_4)


@dataclass
class _Report(Collector):
    census: monitoring.Census
    depth: int | None

    def collect(self) -> Iterator[Metric]:
        yield from self._gauges()
        totals = self.census.totals
        for name, (label, always, about) in _COUNTERS.items():
            counter = CounterMetricFamily(f"longline_{name}", about, labels=[label])
            seen = [key.partition(" ")[2] for key in totals if key.startswith(f"{name} ")]
            for value in sorted({*always, *seen}):
                counter.add_metric([value], totals.get(f"{name} {value}", 0))
            yield counter
        recovered = totals.get("recovered", 0)
        yield CounterMetricFamily("longline_recovered_leases", "Leases taken back from silent workers.", recovered)
        for stage, what in _STAGES.items():
            counts = accumulate(totals.get(f"{stage} {bound}", 0) for bound in monitoring.BUCKETS)
            buckets = list(zip(map(floatToGoString, monitoring.BUCKETS), counts, strict=True))
            seconds = totals.get(f"{stage} sum", 0)
            yield HistogramMetricFamily(f"longline_{stage}_seconds", f"Time to {what}.", buckets, seconds)

    def _gauges(self) -> Iterator[Metric]:
        census = self.census
        jobs = GaugeMetricFamily("longline_jobs", "Jobs that are stored.", labels=["status"])
        for status in get_args(Status):
            jobs.add_metric([status], census.jobs.get(status, 0))
        yield jobs
        waiting = GaugeMetricFamily("longline_jobs_waiting", "Jobs that wait for a host.", labels=["host", "reason"])
        for labels, count in census.waiting.items():
            waiting.add_metric(labels, count)
        yield waiting
        for name, about, value in (
            ("workers", "Workers that are alive.", census.workers),
            ("broker_up", "Whether the broker answers.", int(self.depth is not None)),
            ("queue_depth", "Messages that wait for a worker.", self.depth),
            ("queue_age_seconds", "How long the oldest job that has yet to start has waited.", census.queue_age),
            ("queued_pages", "Pages that unfinished jobs know of and have yet to read.", census.queued_pages),
            ("job_silence_seconds", "The longest that a running job has gone without a result.", census.silence),
        ):
            if value is not None:
                yield GaugeMetricFamily(f"longline_{name}", about, value)
