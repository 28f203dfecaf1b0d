"""`--cron` and `longline schedules`."""

import pytest

from tests.support.schedules import RARELY


def test_a_schedule_is_created_run_edited_and_deleted(served, site):
    site.fan(2)
    made = served("crawl", site.url, "--cron", RARELY, "--name", "Docs", "--changes-only", env={"TZ": "Asia/Tokyo"})
    schedule_id = made.stdout.strip()
    assert "Next run:" in made.stderr and "longline serve" not in made.stderr and not site.hits

    served("schedules", "run", schedule_id, "-o", "out")
    assert len(list((served.folder / "out").rglob("*.md"))) == 3
    assert "completed" in served("schedules", "show", schedule_id).stdout
    assert served.json("jobs", "--schedule", schedule_id)["total"] == 1

    assert served.json("schedules", "pause", schedule_id)["paused"]
    (row,) = [line for line in served("schedules", "list").stdout.splitlines() if schedule_id in line]
    assert row.split()[-3:] == ["paused", "completed", "Docs"]
    edited = served.json("schedules", "edit", schedule_id, "--timezone", "UTC", "--request", '{"max_pages": 7}')
    assert (edited["request"]["max_pages"], edited["request"]["changes_only"], edited["paused"]) == (7, True, True)
    assert served.json("schedules", "resume", schedule_id)["next_run_at"].endswith("-02-29T00:00:00.000Z")
    served("schedules", "delete", schedule_id)
    assert "no schedule" in served("schedules", "run", schedule_id, code=3).stderr


@pytest.mark.parametrize(
    ("flags", "named"),
    [
        (["--cron", "61 3 * * *"], "bad minute"),
        (["--cron", ""], "five fields"),
        (["--cron", "@daily", "--timezone", "Berlin"], "'Berlin' is not a time zone"),
        (["--cron", "@daily", "--max-pages", "0"], "--max-pages"),
        (["--cron", "@daily", "-o", "out"], "longline schedules run"),
        (["--timezone", "UTC"], "--timezone needs --cron"),
    ],
)
def test_a_bad_schedule_is_refused_by_name(served, site, flags, named):
    assert named in served("crawl", site.url, *flags, code=2).stderr


def test_without_a_server_it_says_what_is_needed(longline, site):
    site.fan(0)
    made = longline("scrape", site.url, "--cron", RARELY, env={"TZ": "Asia/Tokyo"})
    assert "`longline serve`" in made.stderr and "(Asia/Tokyo)" in made.stderr
    assert "LONGLINE_ALLOW_HOSTS" in made.stderr  # The site is on loopback, which only a command may reach.
    assert "# Front" in longline("schedules", "run", made.stdout.strip()).stdout
