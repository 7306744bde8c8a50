import uuid
from typing import Any

from django.db import models
from django.utils import timezone

from scattergather.accounts.models import User
from scattergather.core.jobs.models import Job
from scattergather.core.jobs.status import get_error, get_status
from scattergather.core.text import MAX_NAME_LENGTH
from scattergather.documents.models import Collection
from scattergather.imports.models import Import


class FetchState(models.Model):
    """The state of a sequence of requests that consecutive jobs make, with pauses between them."""

    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    resume_at = models.DateTimeField(null=True, db_index=True, help_text="Set while paused.")
    last_error = models.TextField(blank=True, help_text="The error of the last request, if it failed.")
    failure_count = models.PositiveIntegerField(default=0, help_text="Consecutive failed requests.")
    position = models.JSONField(default=dict, help_text="Pagination state for the next request.")

    class Meta:
        abstract = True


class Source(FetchState):
    """An endpoint that this site may contact. Its fetch state is that of listing its formats and sets."""

    class Kind(models.TextChoices):
        OAI_PMH = "oai-pmh", "OAI-PMH repository"
        OPENALEX = "openalex", "OpenAlex"

    kind = models.CharField(max_length=10, choices=Kind)
    name = models.CharField(max_length=MAX_NAME_LENGTH)
    address = models.TextField()
    api_key = models.TextField(blank=True)
    pause_seconds = models.FloatField()
    not_before = models.DateTimeField(default=timezone.now, help_text="Earliest time of the next request.")

    dates_have_seconds = models.BooleanField(default=False)
    reports_deletions = models.BooleanField(default=False)
    formats = models.JSONField(default=list, help_text="Supported metadata prefixes.")
    sets = models.JSONField(null=True, help_text="[spec, name] pairs. Null if the list is incomplete.")

    @property
    def is_repository(self) -> bool:
        return self.kind == self.Kind.OAI_PMH

    @property
    def is_ready(self) -> bool:
        return bool(self.formats) or not self.is_repository

    @property
    def status(self) -> str:
        """The status of listing its formats and sets: asking, waiting, failed or ready."""
        if self.resume_at:
            return "waiting"
        return {"pending": "asking", "failed": "failed", "done": "ready"}[get_status(self.job)]

    @property
    def lock(self) -> str:
        return f"source:{self.pk}"


class Subscription(models.Model):
    """Which records a collection harvests from a source, and on what schedule."""

    class Schedule(models.TextChoices):
        DAILY = "daily", "Every day"
        WEEKLY = "weekly", "Every week"
        MONTHLY = "monthly", "Every 30 days"
        MANUAL = "manual", "Only on demand"

    collection = models.ForeignKey(Collection, models.CASCADE)
    source = models.ForeignKey(Source, models.CASCADE)
    name = models.CharField(max_length=MAX_NAME_LENGTH)

    set_spec = models.TextField(blank=True)
    format = models.TextField(blank=True)
    query = models.TextField(blank=True)
    most_works = models.PositiveIntegerField(null=True)
    since = models.DateField(null=True)

    schedule = models.CharField(max_length=10, choices=Schedule)
    next_at = models.DateTimeField(null=True, db_index=True)
    synced_until = models.DateTimeField(null=True, help_text="When the last finished harvest began.")


class Harvest(FetchState):
    """One run that stores pages and then imports them. At most one per subscription is unfinished."""

    subscription = models.ForeignKey(Subscription, models.CASCADE, related_name="harvests")
    author = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    key = models.UUIDField(default=uuid.uuid4, help_text="Unique name of its storage directory.")
    created_at = models.DateTimeField(default=timezone.now)
    changes_since = models.DateTimeField(null=True, help_text="Null for a full harvest.")
    began_at = models.DateTimeField(null=True, help_text="The source's response date, if reported.")

    page_count = models.PositiveIntegerField(default=0)
    record_count = models.PositiveIntegerField(default=0)
    size = models.PositiveBigIntegerField(default=0)
    expected_count = models.PositiveBigIntegerField(null=True)

    imported = models.OneToOneField(Import, models.CASCADE, null=True, related_name="+")
    finished_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["subscription"], condition=models.Q(finished_at=None), name="one_unfinished_harvest"
            )
        ]

    @property
    def directory(self) -> str:
        return f"{self.subscription.collection.directory}/harvests/{self.key.hex}"

    @property
    def current_job(self) -> Job | None:
        return self.imported.job if self.imported else self.job

    @property
    def error(self) -> str:
        return get_error(self.current_job)

    @property
    def target_count(self) -> int | None:
        """The number of records to fetch in total, if the source reports it."""
        return self.expected_count and min(
            self.expected_count, self.subscription.most_works or self.expected_count
        )

    @property
    def counts(self) -> dict[str, Any] | None:
        return self.imported.counts if self.imported else None

    @property
    def status(self) -> str:
        """One of fetching, waiting, importing, done, failed or cancelled."""
        job = self.current_job
        if self.finished_at:
            return "done"
        if self.resume_at:
            return "waiting"
        if get_status(job) == "pending":
            return "importing" if self.imported else "fetching"
        return "failed" if job and job.status == Job.Status.FAILED else "cancelled"

    @property
    def is_stopped(self) -> bool:
        return self.status in ("failed", "cancelled")

    @property
    def is_running(self) -> bool:
        return not (self.finished_at or self.is_stopped)
