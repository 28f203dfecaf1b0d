"""A search that has `since`: which of its hits are new, and which of the earlier search's are gone.

Such a job holds the hits that are known so far in its `recrawl` column. So the earlier job may be deleted, and a
search that fails passes them on to the next one.
"""

from typing import Any

import orjson
import sqlalchemy as sa
from sqlalchemy import Connection

from common.compression import decompress
from common.urls import folded
from common.urls.identity import identity
from models import Json
from models.status import CHANGES
from models.store import results
from models.store.locking import LockedJob

_GONE = {"code": "not_a_hit", "message": "The search no longer finds it"}


def _key(hit: Json) -> str:
    """Providers spell one page's URL in several ways, and one page may have several images."""
    return f"{folded(identity(hit['url']))} {hit['metadata'].get('image_url', '')}"


def _by_key(hits: list[Json]) -> dict[str, Json]:
    return {_key(hit): {name: hit[name] for name in ("url", "title", "bucket")} for hit in hits}


def columns(conn: Connection, earlier: sa.Row[Any] | None) -> Json:
    """The columns of a new search that has `since`."""
    summary: Json = {"changes": dict.fromkeys(CHANGES, 0)}
    if not earlier:
        return {"recrawl": {"hits": {}}, "summary": summary}
    all_hits = results.Cursor(limit=earlier.last_seq, max_chars=0)
    recrawl = earlier.recrawl or {"hits": _by_key(results.read(conn, earlier, all_hits)["results"])}
    return {"recrawl": recrawl, "summary": summary | {"since": earlier.id}}


def compare(job: LockedJob, packed: list[Json], *, is_whole: bool) -> list[Json]:
    """Mark each packed result, and add one for each hit that is gone. Only a search that `is_whole` can tell that."""
    assert job.recrawl
    known, hits = job.recrawl["hits"], [orjson.loads(decompress(row["body"])) for row in packed]
    found = _by_key(hits)
    marked = [hit | {"change": "same" if _key(hit) in known else "new"} for hit in hits]
    if is_whole:
        gone = (hit for key, hit in known.items() if key not in found)
        marked += [hit | {"outcome": "skipped", "change": "removed", "error": _GONE} for hit in gone]
    job.recrawl = {"hits": found if is_whole else known | found}
    job.set_summary("changes", {change: sum(hit["change"] == change for hit in marked) for change in CHANGES})
    return list(map(results.pack, marked))
