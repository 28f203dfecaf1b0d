"""Alembic migrations of the job database."""

from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy import Connection

from models.errors import Precondition


def config(conn: Connection) -> Config:
    settings = Config(attributes={"connection": conn})
    settings.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    return settings


def is_described(name: str | None, kind: str, _: object) -> bool:
    """Whether `models.tables` describes this part of a database. The full-text tables differ between databases."""
    return not (kind == "table" and name and name.startswith("passage_words"))


def upgrade(conn: Connection) -> None:
    try:
        command.upgrade(config(conn), "head")
    except CommandError as error:
        raise Precondition("newer_database", f"The database is from a newer Longline: {error}") from error
