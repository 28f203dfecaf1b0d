"""What the pages of each URL shape have turned out to be, in one job."""

from dataclasses import asdict, dataclass, field, fields

import sqlalchemy as sa
from sqlalchemy import Connection

from models.db import upsert
from models.store.locking import LockedJob
from models.tables import State, frontier, shapes


@dataclass
class Shape:
    name: str
    pages: int = 0  # Samples that had content of their own.
    junk: int = 0
    views: int = 0  # Junk that only filtered or sorted a listing.
    archives: int = 0  # Kept, although they only repeat other pages.
    noindexed: int = 0  # Kept, although they are marked noindex.
    junk_in_a_row: int = 0  # Samples since the last one that was kept or led to a page.
    is_useful: bool = False  # Any sample was kept or led to a page.
    is_trusted: bool = False  # Its links are no longer sampled.
    covered: list[str] = field(default_factory=list)  # The paths and parameter values that samples have had.


_COLUMNS = [shapes.c[each.name] for each in fields(Shape)]


class Shapes:
    """A job's shapes by name. `save` stores those that were changed."""

    def __init__(self, conn: Connection, job: LockedJob) -> None:
        self._conn, self._job = conn, job
        self._stored = {row.name: row for row in conn.execute(sa.select(*_COLUMNS).where(shapes.c.job_id == job.id))}
        self._used: dict[str, Shape] = {}
        self._real: dict[str, bool] = {}

    def __getitem__(self, name: str) -> Shape:
        if name not in self._used:
            self._used[name] = Shape(*self._stored.get(name, [name]))
        return self._used[name]

    def archives(self) -> int:
        return sum(shape.archives for shape in (self._stored | self._used).values())

    def is_filtered(self, name: str) -> bool:
        """Whether this shape has given views of a listing, or a simpler one has: one parameter, or a shorter path."""
        path, _, query = name.partition("?")
        simpler = [f"{path}?{parameter}" for parameter in query.split("&")]
        if not query:
            simpler = [path.rsplit("/", cut)[0] for cut in (1, 2)]
        return any(self[each].views for each in [name, *simpler])

    def has_real_pages(self, name: str) -> bool:
        """Whether the job has saved a page of this shape that is not marked noindex."""
        if name not in self._real:
            c = frontier.c
            saved = sa.select(c.id).where(c.job_id == self._job.id, c.shape == name, c.state == State.DONE)
            self._real[name] = self._conn.scalar(saved.limit(1)) is not None
        return self._real[name]

    def save(self) -> None:
        changed = [shape for name, shape in self._used.items() if shape != Shape(*self._stored.get(name, [name]))]
        if changed:
            insert = upsert(self._conn, shapes)
            update = {column.name: insert.excluded[column.name] for column in _COLUMNS}
            statement = insert.on_conflict_do_update(index_elements=["job_id", "name"], set_=update)
            self._conn.execute(statement, [asdict(shape) | {"job_id": self._job.id} for shape in changed])
