from typing import Any

from django.db.models import Count, Min, Q

from scattergather.accounts.models import User
from scattergather.accounts.services.users import require_administrator
from scattergather.core.jobs.models import Job, Queue
from scattergather.core.jobs.services import queueing
from scattergather.core.jobs.services.liveness import list_live_workers
from scattergather.errors import NotFoundError

FAILED_JOB_LIMIT = 50


def get_site_status(user: User) -> dict[str, Any]:
    require_administrator(user)
    workers, is_pending = list_live_workers(), Q(status=Job.Status.PENDING)
    unfinished_jobs = Job.objects.filter(status__in=Job.UNFINISHED)
    kinds_by_process = dict(unfinished_jobs.exclude(is_pending).values_list("process", "kind"))
    failed_jobs = Job.objects.filter(status=Job.Status.FAILED).order_by("-pk")[:FAILED_JOB_LIMIT]
    return {
        "workers": [
            {
                "process": live_worker.process,
                "queues": live_worker.queues,
                "doing": kinds_by_process.get(live_worker.process, ""),
                "seen_at": live_worker.touched_at,
            }
            for live_worker in workers
        ],
        "queues": [
            {
                "name": str(queue),
                "workers": sum(queue in worker.queues for worker in workers),
                **unfinished_jobs.filter(queue=queue).aggregate(
                    waiting=Count("pk", filter=is_pending),
                    running=Count("pk", filter=~is_pending),
                    waiting_since=Min("created_at", filter=is_pending),
                ),
            }
            for queue in (Queue.SCATTER, Queue.PREVIEW, Queue.BULK)
        ],
        "failed": list(failed_jobs.values("id", "kind", "queue", "error", "touched_at")),
    }


def retry_job(user: User, job_id: int) -> None:
    queueing.retry_job(_get_authorized_job(user, job_id))


def dismiss_job(user: User, job_id: int) -> None:
    """Take a failed job off the status page. Its own page still shows its error and can retry it."""
    job = _get_authorized_job(user, job_id)
    Job.objects.filter(pk=job.pk, status=Job.Status.FAILED).update(status=Job.Status.CANCELLED)


def _get_authorized_job(user: User, job_id: int) -> Job:
    require_administrator(user)
    job = Job.objects.filter(pk=job_id).first()
    if job is None:
        raise NotFoundError(f"Job {job_id} does not exist.")
    return job
