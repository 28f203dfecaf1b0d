"""Cron lines and time zones. cronsim follows Debian's cron, including its rules for daylight saving."""

import re
from collections.abc import Iterator
from datetime import datetime
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from cronsim import CronSim, CronSimError

_NICKNAMES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}
_UP_TO_SUNDAY = re.compile(r"(?<!SUN)-SUN", re.I)  # As in SAT-SUN. By name, Sunday is day 0, before the range's start.


def parse_cron(text: str) -> str:
    """The line as five fields. Raises `ValueError`."""
    fields = _NICKNAMES.get(text.strip().lower(), text).split()
    if len(fields) != 5:  # Programs disagree on whether a sixth field is seconds or years, and on where it stands.
        example = "'0 3 * * *' for 03:00 every day"
        raise ValueError(f"{text!r} must have five fields (minute, hour, day, month, weekday), such as {example}")
    line = _UP_TO_SUNDAY.sub("-7", " ".join(fields))
    try:
        first = next(CronSim(line, datetime.now()), None)
    except CronSimError as error:
        raise ValueError(f"{text!r} has a {str(error).lower()} field") from None
    if not first:
        raise ValueError(f"{text!r} names a day that never comes")
    return line


def parse_timezone(text: str) -> str:
    """The zone's name as the IANA database spells it. Raises `ValueError`."""
    if name := _zones().get(text.strip().lower().replace(" ", "_")):
        return name
    raise ValueError(f"{text!r} is not a time zone; give an IANA name such as Europe/Berlin or UTC")


@cache
def _zones() -> dict[str, str]:
    # "localtime" would mean a different zone on each worker's machine.
    return {name.lower(): name for name in available_timezones() - {"localtime"}}


def times_after(cron: str, timezone: str, after: float) -> Iterator[float]:
    """The due times later than `after`, in seconds since the epoch."""
    for moment in CronSim(cron, datetime.fromtimestamp(after, ZoneInfo(timezone))):
        # In the hour that repeats when clocks go back, cronsim may give a time from that hour's first pass.
        if moment.timestamp() > after:
            yield moment.timestamp()


def in_words(cron: str) -> str:
    """Such as "At 03:00 every day"."""
    return CronSim(cron, datetime.now()).explain()
