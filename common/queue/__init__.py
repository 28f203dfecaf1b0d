"""The Celery queue. A message only says "look at job X", and may be lost or doubled.

Every task of a job has the job's id as its own.
"""

import logging
import ssl
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from celery import Celery
from kombu.exceptions import KombuError
from kombu.utils.url import parse_url

from common.settings import Settings
from models.errors import Invalid, Precondition

log = logging.getLogger(__name__)


def task_name(kind: str) -> str:
    return f"longline.{kind}"


def celery_app(settings: Settings) -> Celery:
    app = Celery("longline", fixups=[])
    app.conf.update(
        task_default_queue=f"longline.{settings.stack}",
        # Leases do all recovery. An unacknowledged message would also crash a worker when Redis restarts.
        task_acks_late=False,
        worker_prefetch_multiplier=1,
        task_ignore_result=True,
        task_publish_retry=False,
        worker_send_task_events=True,
        worker_hijack_root_logger=False,
        worker_redirect_stdouts=False,
        worker_cancel_long_running_tasks_on_connection_loss=False,
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
    )
    if settings.broker_url:
        options = {
            "socket_timeout": 5,
            "socket_connect_timeout": 2,
            "socket_keepalive": True,
            "health_check_interval": 5,
        }
        url, tls = _split_tls_options(settings.broker_url.get_secret_value())
        app.conf.update(
            broker_read_url=url,
            broker_write_url=url,
            broker_url=url,
            broker_use_ssl=tls,
            broker_transport_options=options,
            worker_disable_prefetch=True,
        )
    elif settings.stack_dir:
        folder = settings.stack_dir / "broker"
        folder.mkdir(mode=0o700, exist_ok=True)
        app.conf.update(
            broker_read_url="filesystem://localhost",
            broker_write_url="filesystem://localhost",
            broker_url="filesystem://localhost",
            broker_transport="common.queue.filebroker:Transport",
            broker_transport_options={"folder": str(folder)},
        )
    else:
        raise Precondition(
            "no_broker", "A part that runs alone needs Redis: set LONGLINE_BROKER_URL, or use `longline serve`"
        )
    return app


def _split_tls_options(url: str) -> tuple[str, dict[str, Any] | bool]:
    """The URL without its `ssl_*` parameters, and Celery's TLS options. kombu's default is to verify nothing.

    The parameters become options because Flower does not read them from a URL, and kombu would let them replace ours.
    """
    if not url.startswith("rediss:"):
        return url, False
    try:
        tls = {"ssl_cert_reqs": ssl.CERT_REQUIRED, **parse_url(url).get("ssl", {})}
    except KeyError:
        raise Invalid("invalid_setting", "LONGLINE_BROKER_URL: ssl_cert_reqs is required, optional or none") from None
    tls.setdefault("ssl_check_hostname", tls["ssl_cert_reqs"] != ssl.CERT_NONE)
    address, _, query = url.partition("?")
    others = "&".join(part for part in query.split("&") if not part.startswith("ssl_"))
    return f"{address}?{others}".removesuffix("?"), tls


class Queue:
    def __init__(self, settings: Settings) -> None:
        self.app = celery_app(settings)
        self.shared: str = self.app.conf.task_default_queue
        self._sender = ThreadPoolExecutor(1, "send")

    def of(self, worker: str) -> str:
        """The queue that only this worker reads."""
        return f"{self.shared}.{worker}"

    def send(self, kind: str, job_id: str, worker: str | None = None) -> None:
        """Ask any worker, or the one named, to look at a job. It never waits or fails: the sweep backs it up."""
        self._sender.submit(self._send, kind, job_id, self.of(worker) if worker else self.shared)

    def _send(self, kind: str, job_id: str, queue: str) -> None:
        try:
            self.app.send_task(task_name(kind), (job_id,), queue=queue, task_id=job_id, ignore_result=True)
        except (KombuError, OSError) as error:
            log.warning("The broker did not take a message: %s", error, extra={"job_id": job_id})

    def forget(self, worker: str) -> None:
        """Drop the messages that a dead worker left unread."""
        self._sender.submit(self._purge, self.of(worker))

    def _purge(self, queue: str) -> None:
        with self.app.connection_for_write() as connection:
            connection.default_channel.queue_purge(queue)

    def warm_up(self) -> None:
        """Connect and load Celery's lazy parts now, so that the first job does not wait for them."""
        self._sender.submit(self._warm_up)

    def _warm_up(self) -> None:
        _ = self.app.backend, self.app.amqp.router, self.app.amqp.send_task_message
        with self.app.producer_or_acquire() as producer:
            producer.connection.ensure_connection(max_retries=0)

    def depth(self) -> int | None:
        """The messages in the shared queue. None if the broker is down. This blocks."""
        with self.app.connection_for_write() as connection:
            try:
                connection.ensure_connection(max_retries=0)
                return int(connection.default_channel._size(self.shared))
            except (KombuError, *connection.connection_errors):
                return None

    def close(self) -> None:
        self._sender.shutdown(wait=False, cancel_futures=True)
