"""The flags that say where results go, and the sinks that they select."""

import os
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated

from cli.client import Json
from cli.options import OptionGroup, none_for_stdout, option
from cli.output.files import check_writable
from cli.output.folder import Folder
from cli.output.sinks import JsonLines, JsonObject, Sink
from cli.output.text import Text
from models.errors import Invalid

_option = partial(option, "Output")
_OUT = "Write a tree of Markdown files into this folder, or the records into a file that ends in .csv."
# A name with one of these suffixes is surely not meant for a folder.
_OTHER_FILES = {
    ".md": "redirect the output with >",
    ".txt": "redirect the output with >",
    ".json": "use --json and redirect the output with >",
    ".jsonl": "use --jsonl and redirect the output with >",
    ".zip": "use `longline export` once the job has ended",
}

Detach = Annotated[bool, _option("--detach", help="Print the job's id and leave it running. Needs a server.")]


@dataclass(frozen=True)
class Output(OptionGroup):
    """The flags of every command that gives results."""

    out: Annotated[Path | None, _option("--out", "-o", metavar="PATH", help=_OUT, callback=none_for_stdout)] = None
    json: Annotated[bool, _option("--json", help="Print one object: {job, results}.")] = False
    jsonl: Annotated[bool, _option("--jsonl", help="Print each result as a line of JSON, as it arrives.")] = False
    max_chars: Annotated[int | None, _option(min=0, metavar="N", help="Cut each page's text to this length.")] = None
    offset: Annotated[int | None, _option(min=0, metavar="N", help="Start each page's text at this character.")] = None
    quiet: Annotated[bool, _option("--quiet", "-q", help="Show no progress, only problems.")] = False

    def __post_init__(self) -> None:
        if self.json and self.jsonl:
            raise Invalid("invalid_request", "Give either --json or --jsonl")
        if max(self.max_chars or 0, self.offset or 0) >= 2**31:
            raise Invalid("invalid_request", f"--max-chars and --offset must be less than {2**31:,}")

    def refuse_result_flags(self, reason: str, commands: str = "`longline results`") -> None:
        """For a command that gives no results, and so would silently ignore the flags for them."""
        if self.out or self.jsonl or self.cursor:
            raise Invalid("invalid_request", f"{reason}, so pass -o, --jsonl, --max-chars and --offset to {commands}")

    @property
    def cursor(self) -> Json:
        return {name: value for name in ("max_chars", "offset") if (value := getattr(self, name)) is not None}

    @property
    def csv(self) -> Path | None:
        return self.out if self._file_suffix == ".csv" else None

    @property
    def _file_suffix(self) -> str:
        if not self.out or os.path.isdir(self.out.expanduser()):  # noqa: PTH112 - it never raises.
            return ""
        return self.out.suffix.lower()

    @property
    def is_text(self) -> bool:
        return not (self.out or self.json or self.jsonl)

    def sinks(self, several: bool = False) -> list[Sink]:
        if self.is_text:
            return [Text(several)]
        printed: list[Sink] = [JsonObject(several)] if self.json else [JsonLines(several)] if self.jsonl else []
        if self.csv:
            check_writable(self.csv)
            return printed
        if self._file_suffix in _OTHER_FILES:
            hint = _OTHER_FILES[self._file_suffix]
            raise Invalid("invalid_request", f"-o takes a folder or a .csv file. For {self.out}, {hint}")
        return [Folder(self.out, self.quiet), *printed] if self.out else printed
