"""Writing many small rows at once.

PostgreSQL gets them as one JSON value. Sent one by one, each would wait for the interpreter lock.
"""

from functools import cache
from typing import Any

import orjson
import sqlalchemy as sa
from sqlalchemy import Connection, bindparam

Rows = list[dict[str, Any]]  # All with the same names.


def insert(conn: Connection, table: sa.Table, rows: Rows) -> None:
    if rows and conn.dialect.name == "sqlite":
        conn.execute(table.insert(), rows)
    elif rows:
        conn.execute(_insert(table, *rows[0]), {"rows": _json(rows)})


def update(conn: Connection, table: sa.Table, changes: dict[int, dict[str, Any]]) -> None:
    """Change rows by their `id`."""
    if changes and conn.dialect.name == "sqlite":
        conn.execute(_update_one(table), [{"row": row, **values} for row, values in changes.items()])
    elif changes:
        rows = [{"id": row, **values} for row, values in changes.items()]
        conn.execute(_update(table, *rows[0]), {"rows": _json(rows), "ids": list(changes)})


def _json(rows: Rows) -> str:
    return orjson.dumps(rows, default=lambda data: "\\x" + data.hex()).decode()


def _records(table: sa.Table, names: tuple[str, ...]) -> sa.TableValuedAlias:
    records = sa.func.json_to_recordset(sa.cast(bindparam("rows", type_=sa.Text), sa.JSON))
    return records.table_valued(*(sa.column(name, table.c[name].type) for name in names)).render_derived(
        with_types=True
    )


@cache
def _insert(table: sa.Table, *names: str) -> sa.Insert:
    return table.insert().from_select(names, sa.select(_records(table, names)))


@cache
def _update(table: sa.Table, *names: str) -> sa.Update:
    records, named = _records(table, names), table.c.id == sa.any_(bindparam("ids", type_=sa.ARRAY(sa.BigInteger)))
    values = {name: records.c[name] for name in names if name != "id"}
    return table.update().where(named, table.c.id == records.c.id).values(values)  # `named` keeps any plan short.


@cache
def _update_one(table: sa.Table) -> sa.Update:
    return table.update().where(table.c.id == bindparam("row"))
