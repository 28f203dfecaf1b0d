"""Full-text search of a job's results. Terms are made in Python, so both databases match alike."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import islice
from typing import Any

import orjson
import sqlalchemy as sa
from sqlalchemy import Connection

from common.compression import compress, decompress
from common.markdown.listings import is_listing
from common.markdown.passages import split, text_of
from common.phrases import Phrases
from common.words import keywords_of, terms_of, words_of
from models.db import upsert
from models.store import results
from models.tables import jobs, passages

_PASSAGE_CHARS = 1_500
_BATCH_CHARS = 150_000  # One transaction's worth: crawls wait for SQLite's only write lock meanwhile.
_LISTING_WEIGHT = 0.25  # A tag page or an index repeats the titles of the pages that a search is after.
_MAX_TERMS = 32
_ALL = 2**31 - 1
_READ_AT_ONCE = 200

_TARGET = re.compile(r"\]\(https?://(?:\\.|[^\s()\\])*+\)")

_words = sa.table("passage_words", sa.column("rowid"))
_INSERT_WORDS = {
    "sqlite": sa.text("INSERT INTO passage_words (rowid, head, body) VALUES (:id, :head, :words)"),
    "postgresql": sa.text(
        "INSERT INTO passage_words VALUES"
        " (:id, setweight(to_tsvector('simple', :head), 'A') || to_tsvector('simple', :words))"
    ),
}


@lru_cache(maxsize=50_000)
def _terms(word: str) -> str:
    # Spelled in ASCII, a term passes any database's own parser and locale whole.
    return " ".join(term if term.isascii() else f"u{term.encode('utf-16-be').hex()}" for term in terms_of(word))


def _prose(text: str) -> str:
    """Markdown without the addresses of its links."""
    return _TARGET.sub(" ", text).replace("\\_", "_")


def _indexed(text: str) -> str:
    return " ".join(map(_terms, words_of(_prose(text))))


def _query_terms(words: Iterable[str]) -> list[str]:
    """Only letters and digits get through, so no query is ever the database's syntax."""
    return list(dict.fromkeys(" ".join(map(_terms, words)).split()))[:_MAX_TERMS]


def _tag(job_id: str) -> str:
    """A word that all of a job's passages have, which keeps a search to that job's part of the index."""
    return f"job{job_id}"


@dataclass
class Batch:
    job_id: str
    upto: int  # With this batch stored, the results up to here are indexed.
    rows: list[dict[str, Any]] = field(default_factory=list)
    size: int = 0


def prepare(conn: Connection, job: sa.Row[Any]) -> list[Batch]:
    """The passages of the next results, a transaction's worth to a batch. This costs CPU, and takes no lock."""
    page = results.read(conn, job, results.Cursor(job.indexed_seq, 100, "ok"))
    batches = [Batch(job.id, job.indexed_seq)]
    for result in page["results"]:
        seq, title = result["seq"], result["title"] and result["title"][:_PASSAGE_CHARS]
        weight = _LISTING_WEIGHT if is_listing(text_of(result), result["url"]) else 1.0
        for number, (headings, text, start) in enumerate(split(text_of(result), _PASSAGE_CHARS)):
            if batches[-1].size >= _BATCH_CHARS:
                batches.append(Batch(job.id, seq - 1))
            shown = {"seq": seq, "url": result["url"], "title": title, "heading": " > ".join(headings), "text": text}
            body = orjson.dumps(shown | {"offset": start})
            row = {"job_id": job.id, "seq": seq, "number": number, "weight": weight, "body": compress(body)}
            head = _indexed(" ".join(dict.fromkeys([title or "", *headings])))
            batches[-1].rows.append(row | {"head": head, "words": f"{_indexed(text)} {_tag(job.id)}"})
            batches[-1].size += len(text) + len(head) + 500
        batches[-1].upto = seq
    batches[-1].upto = page["next"]
    return batches


def add(conn: Connection, batch: Batch) -> None:
    """Store what is new of a batch, as other processes may be at the same work. Nothing, if the job has gone."""
    if rows := {(row["seq"], row["number"]): row for row in batch.rows}:
        c = passages.c
        insert = upsert(conn, passages).on_conflict_do_nothing().returning(c.id, c.seq, c.number)
        if new := [rows[seq, number] | {"id": id_} for id_, seq, number in conn.execute(insert, batch.rows)]:
            conn.execute(_INSERT_WORDS[conn.dialect.name], new)
    # Last, as it takes the job's lock.
    further = sa.case((jobs.c.indexed_seq < batch.upto, batch.upto), else_=jobs.c.indexed_seq)
    kept = jobs.update().where(jobs.c.id == batch.job_id, jobs.c.gone.is_(None))
    if not conn.execute(kept.values(indexed_seq=further)).rowcount:
        conn.rollback()


def search(conn: Connection, job_id: str, query: str, limit: int) -> list[dict[str, Any]]:
    """Passages with every quoted phrase and any other word, best first. Rare words and headings count most."""
    phrases = Phrases(query)
    if not (terms := _query_terms(phrases.words + keywords_of(query))):
        return []
    # The index finds the passages that have a phrase's words. Whether they stand in a row is checked in the text.
    required = " ".join([_tag(job_id), *_query_terms(phrases.words)])
    rank = _rank_sqlite if conn.dialect.name == "sqlite" else _rank_postgres
    candidates = _load(conn, job_id, rank(conn, required, terms, _ALL if phrases.words else limit))
    found = list(islice((passage for passage in candidates if phrases.are_in(_prose(passage["text"]))), limit))
    return [passage | {"score": round(passage["score"] / found[0]["score"], 4)} for passage in found]


def _load(conn: Connection, job_id: str, ranked: list[sa.Row[int, float]]) -> Iterator[dict[str, Any]]:
    query = sa.select(passages.c.id, passages.c.body).where(passages.c.job_id == job_id)
    for start in range(0, len(ranked), _READ_AT_ONCE):
        scores = {row[0]: row[1] for row in ranked[start : start + _READ_AT_ONCE]}
        bodies = {row.id: row.body for row in conn.execute(query.where(passages.c.id.in_(scores)))}
        yield from (orjson.loads(decompress(bodies[id_])) | {"score": scores[id_]} for id_ in scores if id_ in bodies)


def _rank_sqlite(conn: Connection, required: str, terms: list[str], limit: int) -> list[sa.Row[int, float]]:
    query = sa.text(
        "SELECT id, -bm25(passage_words, 3, 1) * weight AS score"
        " FROM passage_words CROSS JOIN passages ON id = passage_words.rowid WHERE passage_words MATCH :match"
        " ORDER BY score DESC, id LIMIT :limit"
    )
    return list(conn.execute(query, {"match": f"({required}) AND ({' OR '.join(terms)})", "limit": limit}))


def _rank_postgres(conn: Connection, required: str, terms: list[str], limit: int) -> list[sa.Row[int, float]]:
    """`ts_rank` knows nothing of how rare a word is, so each word is ranked alone and weighted as BM25 would."""
    names = [f"t{number}" for number in range(len(terms))]
    word = "plainto_tsquery('simple', :{})".format
    ranks = ", ".join(f"ts_rank('{{0.1, 0, 0, 0.2}}', words, {word(name)}, 1) AS {name}" for name in names)
    weights = ", ".join(f"ln(1 + (count(*) + 10.0) / (count(*) FILTER (WHERE {n} > 0) + 1)) AS {n}" for n in names)
    score = " + ".join(f"found.{name} * weight.{name}" for name in names)
    query = sa.text(
        f"WITH found AS MATERIALIZED (SELECT rowid, {ranks} FROM passage_words"
        f" WHERE words @@ ({word('required')} && ({' || '.join(map(word, names))}))),"
        f" weight AS (SELECT {weights} FROM found)"
        f" SELECT rowid, ({score}) * (SELECT passages.weight FROM passages WHERE id = found.rowid) AS score"
        " FROM found, weight ORDER BY score DESC, rowid LIMIT :limit"
    )
    conn.exec_driver_sql("SET LOCAL enable_bitmapscan = on")  # The only way to read a GIN index.
    return list(conn.execute(query, {"required": required, "limit": limit, **dict(zip(names, terms, strict=True))}))


def forget(conn: Connection, job_id: str, seq: int) -> None:
    """Take a result that was withdrawn out of the index."""
    _delete(
        conn, conn.scalars(sa.select(passages.c.id).where(passages.c.job_id == job_id, passages.c.seq == seq)).all()
    )


def _delete(conn: Connection, ids: Sequence[int]) -> None:
    conn.execute(_words.delete().where(_words.c.rowid.in_(ids)))
    conn.execute(passages.delete().where(passages.c.id.in_(ids)))


def delete_some(conn: Connection, job_id: str) -> bool:
    """Delete a batch of a job's passages. True if there may be more to do."""
    batch = conn.scalars(sa.select(passages.c.id).where(passages.c.job_id == job_id).limit(300)).all()
    if batch:
        _delete(conn, batch)
    elif conn.dialect.name == "sqlite" and conn.scalar(sa.select(jobs.c.indexed_seq).where(jobs.c.id == job_id)):
        # FTS5 keeps deleted words until its segments are merged. A merge with nothing to do counts as one change.
        changes = sa.select(sa.func.total_changes())
        before = conn.execute(changes).scalar_one()
        conn.exec_driver_sql("INSERT INTO passage_words (passage_words, rank) VALUES ('merge', -200)")
        return bool(conn.execute(changes).scalar_one() - before > 1)
    return bool(batch)
