import errno
from datetime import timedelta

import pytest
from django.utils import timezone

from scattergather.core.jobs.models import Job, Queue
from scattergather.core.jobs.services import queueing, runner
from scattergather.core.jobs.services.recovery import LOSS_LIMIT, sweep_jobs
from scattergather.errors import UserError

HANDLERS = {}


def enqueue_handler(handler, **options):
    HANDLERS[handler.__qualname__[-40:]] = handler
    return queueing.enqueue_job(handler.__qualname__[-40:], 0, Queue.BULK, **options)


def run_and_reload(job):
    runner.try_run_job(job.pk, HANDLERS)
    job.refresh_from_db()
    return job


def expire_heartbeat(job):
    expired_at = timezone.now() - timedelta(hours=1)
    Job.objects.filter(pk=job.pk).update(status="running", process="elsewhere:1", touched_at=expired_at)


def test_a_message_delivered_twice_runs_its_job_once():
    runs = []
    job = enqueue_handler(lambda subject_id, context: runs.append(subject_id))
    assert [runner.try_run_job(job.pk, HANDLERS), runner.try_run_job(job.pk, HANDLERS)] == [True, False]
    assert runs == [0]


@pytest.mark.parametrize(
    ("error", "expected_message"),
    [
        (UserError("Choose a column."), "Choose a column."),
        (OSError(errno.ENOSPC, "No space"), "disk is full"),
        (KeyError("a secret"), "An unexpected KeyError"),
    ],
)
def test_a_failed_job_stores_its_error_and_can_be_retried(error, expected_message):
    errors = [error]

    def fail_once(subject_id, context):
        if errors:
            raise errors.pop()

    job = run_and_reload(enqueue_handler(fail_once))
    assert job.status == "failed" and expected_message in job.error and "secret" not in job.error
    queueing.retry_job(job)
    assert (run_and_reload(job).status, job.error) == ("done", "")


def test_a_cancelled_job_stops_at_its_next_progress_report():
    def cancel_own_job(subject_id, context):
        queueing.cancel_job(context.job)
        context.report_progress("Going on")
        pytest.fail("The job continued after it was cancelled.")

    assert run_and_reload(enqueue_handler(cancel_own_job)).status == "cancelled"


def test_a_job_waits_for_its_lock_and_its_dependency():
    def do_nothing(subject_id, context):
        pass

    lock_holder = enqueue_handler(do_nothing, lock="collection:1")
    contender, dependent = (
        enqueue_handler(do_nothing, lock="collection:1"),
        enqueue_handler(do_nothing, after=lock_holder),
    )
    Job.objects.filter(pk=lock_holder.pk).update(status="running")
    assert [runner.try_run_job(contender.pk, HANDLERS), runner.try_run_job(dependent.pk, HANDLERS)] == [
        False,
        False,
    ]
    Job.objects.filter(pk=lock_holder.pk).update(status="done")
    assert [runner.try_run_job(contender.pk, HANDLERS), runner.try_run_job(dependent.pk, HANDLERS)] == [
        True,
        True,
    ]


def test_a_job_that_repeatedly_crashes_its_worker_fails_at_the_limit():
    job = enqueue_handler(lambda subject_id, context: None)
    statuses = []
    for _ in range(LOSS_LIMIT):
        expire_heartbeat(job)
        sweep_jobs()
        job.refresh_from_db()
        statuses.append(job.status)
    assert statuses == ["pending"] * (LOSS_LIMIT - 1) + ["failed"]
    assert "died" in job.error


def test_a_run_with_an_expired_heartbeat_cannot_store_its_result():
    def finish_after_timeout(subject_id, context):
        expire_heartbeat(context.job)
        sweep_jobs()
        with context.open_final_transaction():
            pytest.fail("The job stored a result after its heartbeat expired.")

    assert run_and_reload(enqueue_handler(finish_after_timeout)).status == "pending"


@pytest.fixture
def execution_order():
    return []


@pytest.fixture
def enqueue_recorded(execution_order):
    """Return a function that enqueues a job which appends its id to `execution_order`."""
    HANDLERS["record"] = lambda subject_id, context: execution_order.append(context.job.pk)

    def enqueue(queue=Queue.BULK, lock="collection:1", after=None):
        return queueing.enqueue_job("record", 0, queue, lock=lock, after=after)

    return enqueue


def test_a_lost_job_runs_before_later_jobs_with_its_lock(enqueue_recorded, execution_order):
    first, second, unrelated = enqueue_recorded(), enqueue_recorded(), enqueue_recorded(lock="collection:2")
    expire_heartbeat(first)
    sweep_jobs()
    for job in (second, unrelated, first, second):
        runner.try_run_job(job.pk, HANDLERS)
    assert execution_order == [unrelated.pk, first.pk, second.pk]


def test_a_cancelled_job_blocks_nothing_and_a_retried_one_keeps_its_position(enqueue_recorded, monkeypatch):
    first, second = enqueue_recorded(), enqueue_recorded()
    sent_jobs = []
    monkeypatch.setattr(queueing, "send_job", sent_jobs.append)
    queueing.cancel_job(first)
    assert sent_jobs == [second]
    queueing.retry_job(first)
    assert [runner.try_run_job(job.pk, HANDLERS) for job in (second, first, second)] == [False, True, True]


def test_a_command_runs_its_predecessors_when_there_is_no_worker(enqueue_recorded, execution_order):
    dependency = enqueue_recorded(lock="embedding:1")
    jobs = [dependency, enqueue_recorded(after=dependency)]
    jobs += [enqueue_recorded(Queue.OWN_PROCESS), enqueue_recorded(Queue.OWN_PROCESS)]
    unrelated = enqueue_recorded(lock="collection:2")
    runner.run_job_inline(jobs[-1], HANDLERS)
    runner.run_job_inline(jobs[-2], HANDLERS)
    assert execution_order == [job.pk for job in jobs] and unrelated.pk not in execution_order


def test_the_pending_job_of_a_dead_command_does_not_block_its_lock(enqueue_recorded, execution_order):
    abandoned, job = enqueue_recorded(Queue.OWN_PROCESS), enqueue_recorded(Queue.OWN_PROCESS)
    expire_heartbeat(abandoned)
    Job.objects.filter(pk=abandoned.pk).update(status="pending")
    runner.run_job_inline(job, HANDLERS)
    assert execution_order == [job.pk]
