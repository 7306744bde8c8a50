from django.db import models

from scattergather.accounts.models import User
from scattergather.core.text import MAX_NAME_LENGTH
from scattergather.exploration.sessions.models import Session, Step


class FindingsPage(models.Model):
    """The opening of a session's page of findings. Without a row, both values are empty."""

    session = models.OneToOneField(Session, models.CASCADE, primary_key=True, related_name="+")
    title = models.CharField(max_length=MAX_NAME_LENGTH, blank=True)
    introduction = models.TextField(blank=True)


class Pin(models.Model):
    """One part of a page of findings. It stores no result, so it cannot outlive a withdrawal."""

    session = models.ForeignKey(Session, models.CASCADE, related_name="+")
    position = models.PositiveIntegerField()
    author = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    step = models.ForeignKey(Step, models.SET_NULL, null=True, related_name="+")
    analysis = models.JSONField(null=True, help_text="A serialized AnalysisSpec, or null for text alone.")
    heading = models.CharField(max_length=MAX_NAME_LENGTH, blank=True)
    text = models.TextField(blank=True)

    class Meta:
        ordering = ["position", "pk"]
