"""One user's or one action's jobs do not crowd out the others."""

from datetime import timedelta

import pytest
from django.utils import timezone

from scattergather.core.jobs.models import Job, Queue
from scattergather.core.jobs.services import fairness, liveness, queueing, recovery
from scattergather.documents.services.withdrawal import set_withdrawn_with_copies
from tests.app.factories import run_jobs


@pytest.mark.parametrize(("size", "other_size"), [(50_000, 100), (100, 50_000)])
def test_a_users_backlog_leaves_a_worker_free(size, other_size):
    liveness.register_worker([Queue.SCATTER])
    [lock] = {fairness.choose_user_lock(1, step_id, size) for step_id in range(8)}
    assert lock not in (
        "",
        fairness.choose_user_lock(2, 0, size),
        fairness.choose_user_lock(1, 0, other_size),
    )


def test_an_interactive_job_overtakes_only_pending_bulk_jobs(monkeypatch):
    running, pending, first, second = (
        queueing.enqueue_job("test", 0, queue, lock="shared")
        for queue in (Queue.BULK, Queue.BULK, Queue.PREVIEW, Queue.PREVIEW)
    )
    Job.objects.filter(pk=running.pk).update(status=Job.Status.RUNNING)
    assert list(queueing.get_predecessors(first)) == [running]

    Job.objects.filter(pk=running.pk).update(status=Job.Status.DONE)
    sent_jobs = []
    monkeypatch.setattr(queueing, "send_job", sent_jobs.append)
    queueing.send_successors(running)
    assert sent_jobs == [pending, first]
    assert not queueing.get_predecessors(first) and list(queueing.get_predecessors(second)) == [first]


def test_many_withdrawals_share_one_search_for_duplicates(collection):
    run_jobs()
    for number in range(50):
        set_withdrawn_with_copies(collection, [number], True)
    [job] = Job.objects.filter(status__in=Job.UNFINISHED)
    Job.objects.filter(pk=job.pk).update(status=Job.Status.RUNNING)
    set_withdrawn_with_copies(collection, [50], True)
    assert Job.objects.filter(status=Job.Status.PENDING).count() == 1


def test_the_sweep_resends_only_jobs_that_can_start(monkeypatch):
    jobs, sent_jobs = [queueing.enqueue_job("test", 0, Queue.BULK, lock="shared") for _ in range(3)], []
    Job.objects.update(touched_at=timezone.now() - timedelta(minutes=1))
    monkeypatch.setattr(recovery, "send_job", sent_jobs.append)
    recovery.sweep_jobs()
    assert sent_jobs == jobs[:1]
