"""The flags that say where results go, and the sinks that they select."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Annotated, Any, Self

import typer

from cli.client import Json
from cli.output.folder import Folder
from cli.output.records import check_writable, is_csv
from cli.output.sinks import JsonLines, JsonObject, Sink
from cli.output.text import Text
from models.errors import Invalid


def _option(*names: str, **more: Any) -> Any:
    return typer.Option(*names, rich_help_panel="Output", show_default=False, **more)


_OUT = "Write a tree of Markdown files into this folder, or the records into a file that ends in .csv."

Detach = Annotated[bool, _option("--detach", help="Print the job's id and leave it running. Needs a server.")]


@dataclass(frozen=True)
class Output:
    """The flags of every command that gives results."""

    out: Annotated[Path | None, _option("--out", "-o", metavar="PATH", help=_OUT)] = None
    json: Annotated[bool, _option("--json", help="Print one object: {job, results}.")] = False
    jsonl: Annotated[bool, _option("--jsonl", help="Print each result as a line of JSON, as it arrives.")] = False
    max_chars: Annotated[int | None, _option(min=0, metavar="N", help="Cut each page's text to this length.")] = None
    offset: Annotated[int | None, _option(min=0, metavar="N", help="Start each page's text at this character.")] = None
    quiet: Annotated[bool, _option("--quiet", "-q", help="Show no progress, only problems.")] = False

    @classmethod
    def of(cls, options: dict[str, Any]) -> Self:
        output = cls(**{field.name: options[field.name] for field in fields(cls)})
        if output.json and output.jsonl:
            raise Invalid("invalid_request", "Give either --json or --jsonl")
        if max(output.max_chars or 0, output.offset or 0) >= 2**31:
            raise Invalid("invalid_request", f"--max-chars and --offset must be less than {2**31:,}")
        if options.get("detach") and (output.out or output.jsonl or output.cursor):
            message = "--detach gives no results, so pass -o, --jsonl, --max-chars and --offset to `longline results`"
            raise Invalid("invalid_request", message)
        return output

    @property
    def cursor(self) -> Json:
        return {name: value for name in ("max_chars", "offset") if (value := getattr(self, name)) is not None}

    @property
    def csv(self) -> Path | None:
        return self.out if is_csv(self.out) else None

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
        return [Folder(self.out, self.quiet), *printed] if self.out else printed
