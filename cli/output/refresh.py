"""Works out what a job with `since` changes in a folder that earlier jobs wrote."""

import re
import tempfile
from collections import Counter
from collections.abc import Iterator

import orjson

from cli.client import Json
from cli.output.manifest import Written
from common.markdown.tree import Tree
from common.urls.identity import identity
from models.errors import GONE_CODES

_HASHED_NAME = re.compile(r"-[0-9a-f]{6}\.md$")


class Refresh:
    """Holds the results in a temporary file until all have come, since any page may link to one that has moved."""

    def __init__(self, written: dict[str, Written], source: str) -> None:
        self.written, self._source = written, source
        self._spool = tempfile.TemporaryFile()  # noqa: SIM115
        self._outcomes = Counter[str]()
        self._read: set[str] = set()
        self._removed: set[str] = set()
        self._failed: set[str] = set()

    def add(self, results: list[Json]) -> None:
        for result in results:
            self._spool.write(orjson.dumps(result, option=orjson.OPT_APPEND_NEWLINE))
            self._outcomes[result["outcome"]] += 1
            if result["outcome"] == "ok":
                self._read.add(result["url"])
            elif result.get("change") == "removed" or result.get("duplicate_of"):
                self._removed.add(result["url"])
            elif result["outcome"] == "failed" and result["error"]["code"] not in GONE_CODES:
                self._failed.add(identity(result["requested_url"]))

    def results(self) -> Iterator[Json]:
        self._spool.seek(0)
        return map(orjson.loads, self._spool)

    def is_obsolete(self, entry: Written, job: Json) -> bool:
        """Whether a file that this job did not give should go."""
        if entry.url in self._removed or entry.url in self._read:
            return True
        # The folder may have missed the job that removed the page. A job that saw the whole site makes up for that.
        is_unfiltered = all(self._outcomes[outcome] >= job["counts"][outcome] for outcome in ("ok", "failed"))
        is_whole = job["status"] == "completed" and is_unfiltered
        has_failed = identity(entry.url) in self._failed or identity(entry.requested_url) in self._failed
        # With no earlier job to compare with, a page may be missing only because the page that links to it failed.
        may_be_behind_failure = self._failed and "since" not in job["summary"]
        return is_whole and entry.source == self._source and not (has_failed or may_be_behind_failure)

    def place(self, tree: Tree, job: Json) -> None:
        """Give each page its path. Where URLs compete for a name, the page that has it keeps it."""
        pages = [entry for entry in self.written.values() if entry.path.endswith(".md")]
        for entry in pages:
            if entry.source == self._source and not self.is_obsolete(entry, job):  # It failed, or was not reached.
                tree.reserve(entry.path, entry.url, entry.requested_url)
        owners = {entry.url for entry in pages if not _HASHED_NAME.search(entry.path)}
        for is_owner in (True, False):
            for result in self.results():
                if (result["url"] in owners) == is_owner:
                    tree.note(result)

    def close(self) -> None:
        self._spool.close()
