"""The status of work that a job performs, as pages and the API report it."""

from typing import ClassVar, Literal

from django.db import models

from scattergather.core.jobs.models import Job

type WorkStatus = Literal["pending", "done", "failed"]


def get_status(job: Job | None) -> WorkStatus:
    """A cancelled job counts as failed. No job means that no work is outstanding."""
    if job and job.is_unfinished:
        return "pending"
    return "failed" if job and job.is_stopped else "done"


def get_error(job: Job | None) -> str:
    return job.error if job else ""


class JobResult(models.Model):
    """A row whose `job` stores its result in the field named by `result_field`, which is null until then."""

    result_field: ClassVar[str]
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")

    class Meta:
        abstract = True

    @property
    def status(self) -> WorkStatus:
        if getattr(self, self.result_field) is not None:
            return "done"
        return "failed" if self.job is None or self.job.is_stopped else "pending"

    @property
    def error(self) -> str:
        return get_error(self.job)
