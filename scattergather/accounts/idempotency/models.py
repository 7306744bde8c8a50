from django.db import models
from django.utils import timezone

from scattergather.accounts.models import User


class IdempotencyRecord(models.Model):
    """A POST with an Idempotency-Key, and its response once that is complete."""

    user = models.ForeignKey(User, models.CASCADE)
    key = models.CharField(max_length=64)
    request = models.CharField(max_length=64)
    process = models.CharField(max_length=300, help_text="The process that handles the request.")
    touched_at = models.DateTimeField(default=timezone.now)
    has_written = models.BooleanField(default=False, help_text="Committed with the request's first write.")
    status = models.PositiveSmallIntegerField(null=True)
    headers = models.JSONField(default=dict)
    body = models.BinaryField()
    created_at = models.DateTimeField(auto_now_add=True, db_index=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "key"], name="one_request_per_key")]
