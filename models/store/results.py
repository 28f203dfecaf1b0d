"""A job's results: appended under the job's lock, read by cursor."""

import json
import time
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import orjson
import sqlalchemy as sa
from sqlalchemy import Connection

from common.compression import compress, compress_against, decompress, decompress_against
from common.times import timestamp
from models import records
from models.status import ACTIVE
from models.store import bulk, tallies
from models.store.locking import LockedJob
from models.tables import results, versions

PAGE_BYTES = 16 << 20  # A read stops early past this, so that `limit` huge pages never sit in memory together.
_CHUNK = 25
_CUT = ("markdown", "text", "html", "raw_html")
_BLANK = dict.fromkeys(("error", "status_code", "depth", "referrer", "title", "markdown")) | {
    "rendered": False,
    "truncated": False,
}
_PACKED = [column.name for column in results.c if not column.primary_key]
_URL = sa.func.coalesce(sa.func.nullif(results.c.url, ""), versions.c.url, "")
# Select from this to read results: an unchanged page has its text in the version that it shares, which is its `base`.
ROWS: sa.Select[Any] = sa.select(
    *(column for column in results.c if column.name != "url"), _URL.label("url"), versions.c.body.label("base")
).outerjoin_from(results, versions, versions.c.id == results.c.version_id)


def pack(fields: dict[str, Any]) -> dict[str, Any]:
    """The row for a result. This costs CPU, so do it before taking any lock.

    The field `private` is kept for later crawls, and callers never see it.
    """
    error = fields.get("error")
    has_records = "records" in fields or "record_errors" in fields
    return ({"tally": records.tally(fields)} if has_records else {}) | {
        "url": (fields.get("url") or "").replace("\0", ""),
        "outcome": fields.get("outcome", "ok"),
        "error_code": error["code"] if error else None,
        "change": fields.get("change"),
        "fetched_at": time.time(),
        "body": compress(_encoded(fields)),
    }


def pack_shared(fields: dict[str, Any], version_id: int, base: bytes) -> dict[str, Any]:
    """The row for a result that is like a stored version, whose body is `base`. Only the difference will be stored."""
    plain = decompress(base)
    stored = orjson.loads(plain)
    is_equal = stored | {"change": fields["change"]} == fields  # `change` is read from its column.
    delta = b"" if is_equal else compress_against(_encoded(fields), plain)
    return pack(fields) | {"version_id": version_id, "delta": delta, "shares_url": stored["url"] == fields["url"]}


def _columns(row: dict[str, Any]) -> dict[str, Any]:
    """What is stored of a packed row."""
    columns = {name: row.get(name) for name in _PACKED}
    if "delta" in row:
        columns |= {"body": row["delta"], "url": "" if row["shares_url"] else row["url"]}
    return columns


def _encoded(fields: dict[str, Any]) -> bytes:
    try:
        return orjson.dumps(fields)
    except orjson.JSONEncodeError:  # A header's bytes that are not UTF-8 arrive as lone surrogates.
        return json.dumps(fields, ensure_ascii=False).encode(errors="replace")


def append(conn: Connection, job: LockedJob, rows: list[dict[str, Any]]) -> list[int]:
    """Store packed results, count them, and give each its `seq`."""
    seqs = list(range(job.last_seq + 1, job.last_seq + 1 + len(rows)))
    if rows:
        tallies.add(job, [row["tally"] for row in rows if "tally" in row])
        stored = [_columns(row) | {"job_id": job.id, "seq": seq} for row, seq in zip(rows, seqs, strict=True)]
        bulk.insert(conn, results, stored)
    job.last_seq += len(rows)
    for row in rows:
        setattr(job, row["outcome"], getattr(job, row["outcome"]) + 1)
    return seqs


def stored_fields(row: sa.Row[Any]) -> dict[str, Any]:
    """The fields as `pack` was given them."""
    fields: dict[str, Any] = orjson.loads(_json_of(row))
    return fields


def decode(body: bytes) -> dict[str, Any]:
    """The fields in the body of a packed row or a version."""
    fields: dict[str, Any] = orjson.loads(decompress(body))
    return fields


def _json_of(row: sa.Row[Any]) -> bytes:
    if not row.version_id:
        return decompress(row.body)
    base = decompress(row.base)
    return decompress_against(row.body, base) if row.body else base


def fields_of(conn: Connection, job: LockedJob, seq: int | None) -> dict[str, Any] | None:
    row = conn.execute(ROWS.where(results.c.job_id == job.id, results.c.seq == seq)).first()
    return stored_fields(row) if row else None


def amend(conn: Connection, job: LockedJob, seq: int, fields: dict[str, Any]) -> None:
    """Replace a stored result's fields. Those that have a column must stay as they are."""
    its = (results.c.job_id == job.id, results.c.seq == seq)
    base, encoded = conn.execute(ROWS.where(*its)).one().base, _encoded(fields)
    body = compress_against(encoded, decompress(base)) if base else compress(encoded)
    conn.execute(results.update().where(*its).values(body=body))


def replace(conn: Connection, job: LockedJob, seq: int, row: dict[str, Any]) -> None:
    """Put another packed row in place of a stored one. The job's counts stay as they are."""
    conn.execute(results.update().where(results.c.job_id == job.id, results.c.seq == seq).values(_columns(row)))


def withdraw(conn: Connection, job: LockedJob, seq: int, row: dict[str, Any]) -> None:
    """Drop a saved page, and append a packed row for it, so that a reader who has the page learns of that."""
    if "records" in job.summary:
        tallies.add(job, [records.tally(fields_of(conn, job, seq) or {})], sign=-1)
    dropped = results.delete().where(results.c.job_id == job.id, results.c.seq == seq)
    change = conn.scalar(dropped.returning(results.c.change))
    job.ok -= 1
    append(conn, job, [row])
    if change and (changes := job.summary.get("changes")):
        job.set_summary("changes", changes | {change: changes[change] - 1})


def unpack(row: sa.Row[Any], body: bytes | None = None) -> dict[str, Any]:
    fields: dict[str, Any] = orjson.loads(body or _json_of(row))
    if row.change:
        fields["change"] = row.change
    head = {"seq": row.seq, "url": row.url, "requested_url": row.url, "outcome": row.outcome}
    return {**head, **_BLANK, "metadata": {}, "fetched_at": timestamp(row.fetched_at), **fields}


@dataclass(frozen=True)
class Cursor:
    after: int = 0
    limit: int = 100
    outcome: str | None = None
    error_code: str | None = None
    url_contains: str | None = None
    max_chars: int | None = None
    offset: int = 0
    changes_only: bool | None = None  # In place of the job's own.


def read(conn: Connection, job: sa.Row[Any], cursor: Cursor) -> dict[str, Any]:
    """The one cursor reader: `{results, next, done}`. `job` was read first, so all up to its `last_seq` is there."""
    query = ROWS.where(results.c.job_id == job.id, results.c.seq <= job.last_seq).order_by(results.c.seq)
    if cursor.outcome:
        query = query.where(results.c.outcome == cursor.outcome)
    if cursor.error_code:
        query = query.where(results.c.error_code == cursor.error_code)
    if cursor.url_contains:
        query = query.where(_URL.icontains(cursor.url_contains, autoescape=True))
    if job.request.get("changes_only") if cursor.changes_only is None else cursor.changes_only:
        query = query.where(results.c.change.is_distinct_from("same"))

    found: list[dict[str, Any]] = []
    after, size = cursor.after, 0
    while after < job.last_seq and len(found) < cursor.limit and size < PAGE_BYTES:
        count = min(_CHUNK, cursor.limit - len(found))
        rows = conn.execute(query.where(results.c.seq > after).limit(count)).all()
        for row in rows:
            body = _json_of(row)
            found.append(_cut(unpack(row, body), cursor))
            after, size = row.seq, size + len(body)
            if size >= PAGE_BYTES:
                break
        else:
            if len(rows) < count:
                after = job.last_seq
    return {"results": found, "next": after, "done": job.status not in ACTIVE and after >= job.last_seq}


def _cut(result: dict[str, Any], cursor: Cursor) -> dict[str, Any]:
    result.pop("private", None)
    end = None if cursor.max_chars is None else cursor.offset + cursor.max_chars
    if end is not None or cursor.offset:
        for name in _CUT:
            if text := result.get(name):
                result[name] = text[cursor.offset : end]
                result.setdefault("total_chars", len(text))
                if end is not None and len(text) > end:
                    result |= {"truncated": True, "next_offset": end}
    return result


def first_error(conn: Connection, job_id: str) -> dict[str, Any] | None:
    """The result that best explains a job with no page: the first failure, or else the first skip."""
    query = sa.select(results).where(results.c.job_id == job_id, results.c.error_code.is_not(None))
    row = conn.execute(query.order_by(results.c.outcome, results.c.seq).limit(1)).first()
    return unpack(row) if row else None


def first_skipped(conn: Connection, job_id: str, codes: Collection[str]) -> dict[str, Any] | None:
    c = results.c
    query = sa.select(results).where(c.job_id == job_id, c.error_code.is_not(None), c.error_code.in_(codes))
    row = conn.execute(query.where(c.outcome == "skipped").limit(1)).first()
    return unpack(row) if row else None


def previous_versions(conn: Connection, job: sa.Row[Any], seqs: Collection[int]) -> dict[int, dict[str, Any]]:
    """What these changed or removed pages were before, by `seq`."""
    query = sa.select(results.c.seq, versions.c.body).join_from(
        results, versions, versions.c.id == results.c.previous_id
    )
    rows = conn.execute(query.where(results.c.job_id == job.id, results.c.seq.in_(seqs)))
    return {row.seq: decode(row.body) for row in rows}
