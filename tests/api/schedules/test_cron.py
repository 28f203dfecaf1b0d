"""Due times, above all where the clocks change."""

from datetime import datetime
from itertools import islice
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from common.cron import parse_cron, parse_timezone, times_after

ZONES = ["Europe/Berlin", "America/New_York", "America/Santiago", "Australia/Lord_Howe", "Asia/Kolkata", "UTC"]


def due_times(cron, zone, start, count):
    """As the workers find them: each from a moment just after the one before."""
    moment = datetime.fromisoformat(start).timestamp()
    for _ in range(count):
        moment = next(times_after(cron, zone, moment + 0.5))
        yield datetime.fromtimestamp(moment, ZoneInfo(zone))


@pytest.mark.parametrize(
    ("cron", "start", "expected"),
    [
        ("30 2 * * *", "2027-03-27T12:00+01:00", ["28 03:00+0200", "29 02:30+0200"]),  # 02:30 does not exist.
        ("30 2 * * *", "2027-10-30T12:00+02:00", ["31 02:30+0200", "01 02:30+0100"]),  # 02:30 comes twice.
        ("30 2 * * *", "2027-10-31T02:10+01:00", ["01 02:30+0100"]),
        ("0 * * * *", "2027-10-31T01:30+02:00", ["31 02:00+0200", "31 02:00+0100", "31 03:00+0100"]),
    ],
)
def test_daylight_saving(cron, start, expected):
    assert [f"{at:%d %H:%M%z}" for at in due_times(cron, "Europe/Berlin", start, len(expected))] == expected


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.sampled_from(ZONES), st.integers(0, 3), st.integers(0, 59))
def test_a_daily_schedule_runs_once_on_every_day_of_a_year(zone, hour, minute):
    days = [at.toordinal() for at in due_times(f"{minute} {hour} * * *", zone, "2027-01-01T12:00+00:00", 365)]
    assert days == list(range(days[0], days[0] + 365))


def test_spellings():
    assert [parse_cron(text) for text in (" 0\t3 * *\u00a0MON-fri\n", "@Daily")] == ["0 3 * * MON-fri", "0 0 * * *"]
    assert parse_cron("0 3 * * Sat-Sun") == "0 3 * * Sat-7"
    assert [parse_timezone(text) for text in ("utc", " america/new york")] == ["UTC", "America/New_York"]
    first, second = islice(times_after("0 0 29 2 *", "UTC", 0), 2)
    assert second - first == 1_461 * 86_400
