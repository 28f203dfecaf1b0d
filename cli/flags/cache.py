"""Keeps the derived flags in the user's cache folder, until a source file that they may depend on changes."""

import contextlib
import functools
import sys
import zlib
from collections.abc import Iterable
from pathlib import Path

import orjson
import platformdirs

from cli.flags.syntax import Flag, Syntax

_ROOT = Path(__file__).parents[2]
_DERIVED_FROM = ("cli.flags", "common", "models")


@functools.cache
def flags_by_schema() -> dict[str, list[Flag]]:
    path = platformdirs.user_cache_path("longline") / f"flags-{zlib.crc32(bytes(_ROOT)):08x}.json"  # Per install.
    with contextlib.suppress(OSError, ValueError, LookupError, TypeError):  # Missing or damaged: derive them again.
        saved = orjson.loads(path.read_bytes())
        if saved["sources"] == _versions(saved["sources"]):
            return {
                schema: [
                    Flag(field, names, text, section, Syntax(*syntax)) for field, names, text, section, syntax in rows
                ]
                for schema, rows in saved["flags"].items()
            }

    from cli.flags import derive

    flags = derive.flags_by_schema()
    modules = [module for name, module in sys.modules.items() if name.startswith(_DERIVED_FROM)]
    with contextlib.suppress(OSError):  # Without a writable cache folder, commands only start more slowly.
        sources = _versions(module.__file__ for module in modules if module.__file__)
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.write_bytes(orjson.dumps({"sources": sources, "flags": flags}, default=list))
    return flags


def _versions(files: Iterable[str]) -> dict[str, int]:
    """The status change time is used, as installers may give every release's files the same modification time."""
    return {file: Path(file).stat().st_ctime_ns for file in files}
