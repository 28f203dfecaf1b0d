"""Logs: one line for each event on standard error, with the job's id and without secrets from URLs."""

import logging
from contextvars import ContextVar

import orjson

from common.settings import Settings
from common.times import timestamp
from common.urls import mask

job_id: ContextVar[str | None] = ContextVar("job_id", default=None)


class Formatter(logging.Formatter):
    def __init__(self, part: str, as_json: bool) -> None:
        super().__init__()
        self.part, self.as_json = part, as_json

    def format(self, record: logging.LogRecord) -> str:
        job = getattr(record, "job_id", None) or job_id.get()
        message = mask(record.getMessage())
        trace = mask(self.formatException(record.exc_info)) if record.exc_info else None
        time = timestamp(record.created)
        if self.as_json:
            fields = {"time": time, "level": record.levelname.lower(), "part": self.part, "logger": record.name}
            fields |= {"job_id": job, "message": message, "trace": trace}
            return orjson.dumps({name: value for name, value in fields.items() if value}).decode()
        printable = "".join(char if char.isprintable() else ascii(char)[1:-1] for char in message)
        line = " ".join(filter(None, (time, record.levelname, self.part, job, printable)))
        return f"{line}\n{trace}" if trace else line


def configure(settings: Settings, part: str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(Formatter(part, settings.log_format == "json"))
    logging.basicConfig(level=settings.log_level, handlers=[handler], force=True)
    logging.captureWarnings(True)
    for chatty in ("alembic", "celery", "httpx", "kombu", "mcp", "readability", "uvicorn"):
        logging.getLogger(chatty).setLevel(max(logging.WARNING, logging.root.level))
