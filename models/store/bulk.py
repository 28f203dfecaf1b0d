"""Statements for many rows at once, in the form that is cheapest on each database.

A checkpoint runs these for every page and link. With a parameter for each value, SQLAlchemy and psycopg would spend
more time on them than the database does, and PostgreSQL could not reuse a plan.
"""

from functools import cache
from operator import itemgetter
from typing import Any

import orjson
import sqlalchemy as sa
from sqlalchemy import Connection, bindparam

Rows = list[dict[str, Any]]  # All with the same names, of which there are several. No column may be JSON.


def insert(conn: Connection, table: sa.Table, rows: Rows) -> None:
    if not rows:
        return
    given, defaults = itemgetter(*rows[0]), _defaults(table, *rows[0])
    names, rest = [*rows[0], *defaults], tuple(defaults.values())
    values, target = [given(row) + rest for row in rows], f"{table.name} ({', '.join(names)})"
    if conn.dialect.name == "sqlite":
        conn.exec_driver_sql(f"INSERT INTO {target} VALUES ({', '.join('?' * len(names))})", values)
        return
    driver: Any = conn.connection.driver_connection
    with driver.cursor() as cursor, cursor.copy(f"COPY {target} FROM STDIN (FORMAT BINARY)") as copy:
        copy.set_types(_type_names(conn.dialect, table, *names))
        for row in values:
            copy.write_row(row)


def update(conn: Connection, table: sa.Table, changes: dict[int, dict[str, Any]]) -> None:
    """Change rows by their `id`. All get the same columns."""
    if not changes:
        return
    names = tuple(next(iter(changes.values())))
    if conn.dialect.name == "sqlite":
        statement = f"UPDATE {table.name} SET {', '.join(f'{name} = ?' for name in names)} WHERE id = ?"
        conn.exec_driver_sql(statement, [(*map(values.get, names), row) for row, values in changes.items()])
    else:
        rows = [{"id": row, **values} for row, values in changes.items()]
        conn.execute(_update(table, *names), {"rows": _json(rows), "ids": _json(list(changes))})


def among(
    conn: Connection, statement: sa.Select[Any] | sa.Update, column: sa.Column[Any], values: list[Any], **more: Any
) -> sa.CursorResult[Any]:
    """Run a statement on the rows whose `column` has one of the `values`. It is cached, so it must be a constant."""
    if conn.dialect.name == "sqlite":
        return conn.execute(_in_list(statement, column), {"among": values, **more})
    return conn.execute(_in_array(statement, column), {"among": _json(values), **more})


def _json(values: list[Any]) -> str:
    return orjson.dumps(values, default=lambda data: "\\x" + data.hex()).decode()


@cache
def _defaults(table: sa.Table, *names: str) -> dict[str, Any]:
    absent = (column for column in table.c if column.name not in names)
    return {column.name: column.default.arg for column in absent if isinstance(column.default, sa.ColumnDefault)}


@cache
def _type_names(dialect: sa.Dialect, table: sa.Table, *names: str) -> list[str]:
    return [table.c[name].type.compile(dialect).lower() for name in names]


def _from_json(parameter: str) -> sa.Cast[Any]:
    return sa.cast(bindparam(parameter, type_=sa.Text), sa.JSON)


def _is_one_of(column: sa.Column[Any], parameter: str) -> sa.ColumnElement[bool]:
    """PostgreSQL looks up an array's values in an index, whatever it guesses about their number."""
    texts = sa.func.json_array_elements_text(_from_json(parameter))
    return column == sa.any_(sa.func.array(sa.select(sa.cast(texts, column.type)).scalar_subquery()))


@cache
def _in_list(statement: sa.Select[Any] | sa.Update, column: sa.Column[Any]) -> sa.Executable:
    return statement.where(column.in_(bindparam("among", expanding=True)))


@cache
def _in_array(statement: sa.Select[Any] | sa.Update, column: sa.Column[Any]) -> sa.Executable:
    return statement.where(_is_one_of(column, "among"))


@cache
def _update(table: sa.Table, *names: str) -> sa.Update:
    columns = (sa.column(name, table.c[name].type) for name in ("id", *names))
    records = sa.func.json_to_recordset(_from_json("rows")).table_valued(*columns).render_derived(with_types=True)
    values = {name: records.c[name] for name in names}
    return table.update().where(_is_one_of(table.c.id, "ids"), table.c.id == records.c.id).values(values)
