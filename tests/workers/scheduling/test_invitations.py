import pytest

from models.store.reports import monitoring
from workers.scheduling import invitations as module
from workers.scheduling.invitations import Invitations


@pytest.fixture
async def context(worker_context, monkeypatch):
    context = worker_context()
    for name, jobs in (("worker", 1), ("idle", 0), ("crowded", 20)):
        await context.db.write(monitoring.beat, name, "idle", {"jobs": jobs}, {})
    context.invited = []
    monkeypatch.setattr(context.queue, "send", lambda kind, job_id, worker: context.invited.append(worker))
    monkeypatch.setattr(module, "_JOIN_SECONDS", 1_000)
    return context


async def test_slots_are_kept_free_only_from_an_invitation_until_a_worker_joins(context):
    invitations = Invitations(context, "job", "crawl", 32)
    await invitations.expect()
    for present, has_surplus, free in (
        (["worker"], False, 0),
        (["worker"], True, 16),
        (["worker", "idle"], True, 0),
    ):
        await invitations.update(present, has_surplus=has_surplus, is_spaced=False)
        assert (invitations.workers, invitations.kept_free) == (2, free)
    assert context.invited == ["idle"]


async def test_a_worker_that_does_not_come_gets_no_slots(context, monkeypatch):
    monkeypatch.setattr(module, "_JOIN_SECONDS", -1)
    invitations = Invitations(context, "job", "crawl", 32)
    await invitations.expect()
    await invitations.update(["worker"], has_surplus=True, is_spaced=False)
    assert (invitations.workers, invitations.kept_free) == (1, 0)
