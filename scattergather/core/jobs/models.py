from django.db import models
from django.utils import timezone


class Queue(models.TextChoices):
    SCATTER = "scatter"  # Interactive jobs, for which a request waits.
    PREVIEW = "preview"  # Also interactive, but slow for some input files.
    BULK = "bulk"
    OWN_PROCESS = "own"  # Run by the command that enqueued it, and never sent to a worker.


class Job(models.Model):
    """pending → running → done, failed or cancelled. A lost worker's job goes back to pending.

    Jobs that share a lock run in id order, except that an interactive job overtakes those that are pending in
    the bulk queue. `after` also refers to a lower id, so waits form no cycle.
    """

    class Status(models.TextChoices):
        PENDING = "pending"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"
        CANCELLED = "cancelled"

    UNFINISHED = (Status.PENDING, Status.RUNNING)

    kind = models.CharField(max_length=40)
    subject = models.BigIntegerField(help_text="The id of the row that this kind of job works on.")
    queue = models.CharField(max_length=10, choices=Queue)
    lock = models.CharField(max_length=40, blank=True, help_text="Jobs that share it run one at a time.")
    after = models.ForeignKey("self", models.SET_NULL, null=True, related_name="followers")

    status = models.CharField(max_length=10, choices=Status, default=Status.PENDING)
    claim_count = models.PositiveIntegerField(default=0, help_text="Identifies the current run.")
    loss_count = models.PositiveIntegerField(default=0)
    process = models.CharField(max_length=300, blank=True)
    touched_at = models.DateTimeField(default=timezone.now)
    cancel_requested = models.BooleanField(default=False)

    fraction = models.FloatField(null=True)
    activity = models.TextField(blank=True)
    error = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [models.Index(fields=["status"]), models.Index(fields=["kind", "subject"])]
        constraints = [
            models.UniqueConstraint(
                fields=["lock"],
                condition=models.Q(status="running") & ~models.Q(lock=""),
                name="one_running_job_per_lock",
            )
        ]

    @property
    def is_unfinished(self) -> bool:
        return self.status in self.UNFINISHED

    @property
    def is_stopped(self) -> bool:
        return self.status in (self.Status.FAILED, self.Status.CANCELLED)


class Worker(models.Model):
    process = models.CharField(max_length=300, unique=True)
    queues = models.JSONField()
    touched_at = models.DateTimeField(default=timezone.now)
