"""Recovering from lost workers and lost messages."""

from datetime import timedelta

from django.utils import timezone

from scattergather.core.jobs.models import Job, Queue, Worker
from scattergather.core.jobs.services.liveness import is_process_lost
from scattergather.core.jobs.services.queueing import get_predecessors, send_job

LOSS_LIMIT = 3
RESEND_AFTER = timedelta(seconds=10)


def sweep_jobs() -> None:
    now = timezone.now()
    for job in Job.objects.filter(status__in=Job.UNFINISHED).order_by("pk"):
        # Compare-and-set: a job that was updated concurrently matches no row.
        unchanged_job = Job.objects.filter(pk=job.pk, status=job.status, touched_at=job.touched_at)
        if job.status == Job.Status.PENDING and job.queue != Queue.OWN_PROCESS:
            # A job that waits for another is sent when that one ends, so its message cannot be missing.
            is_overdue = now - job.touched_at > RESEND_AFTER and not get_predecessors(job).exists()
            if is_overdue and unchanged_job.update(touched_at=now):
                send_job(job)
        elif not is_process_lost(job.process, job.touched_at):
            continue
        elif job.cancel_requested:
            unchanged_job.update(status=Job.Status.CANCELLED)
        elif job.queue == Queue.OWN_PROCESS:
            unchanged_job.update(
                status=Job.Status.FAILED, error=f"The command that ran job {job.pk} was stopped."
            )
        elif job.loss_count + 1 >= LOSS_LIMIT:
            error = f"The worker died {LOSS_LIMIT} times on job {job.pk}, perhaps for lack of memory."
            unchanged_job.update(status=Job.Status.FAILED, error=error)
        elif unchanged_job.update(status=Job.Status.PENDING, loss_count=job.loss_count + 1, touched_at=now):
            send_job(job)

    for worker in Worker.objects.all():
        if is_process_lost(worker.process, worker.touched_at):
            worker.delete()
