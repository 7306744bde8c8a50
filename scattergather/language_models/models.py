from django.db import models
from pyroaring import BitMap

from scattergather.core.jobs.models import Job
from scattergather.core.text import MAX_NAME_LENGTH
from scattergather.documents.bitmaps import BitmapField
from scattergather.documents.models import Collection
from scattergather.exploration.sessions.models import Step
from scattergather.topics.models import Tree

DEFAULT_DAILY_REQUEST_LIMIT = 200
DEFAULT_TIMEOUT_SECONDS = 120


class Endpoint(models.Model):
    """An OpenAI-compatible API. `address` never changes, because owners consent to that address."""

    address = models.TextField()
    model = models.CharField(max_length=MAX_NAME_LENGTH)
    api_key = models.TextField(blank=True)
    daily_request_limit = models.PositiveIntegerField(
        default=DEFAULT_DAILY_REQUEST_LIMIT, help_text="For each collection."
    )
    timeout_seconds = models.PositiveIntegerField(default=DEFAULT_TIMEOUT_SECONDS)

    class Meta:
        ordering = ["model", "pk"]


class Consent(models.Model):
    """An owner's permission to send a collection's text to `endpoint`. Deleting it deletes all results."""

    collection = models.OneToOneField(Collection, models.CASCADE, related_name="+")
    endpoint = models.ForeignKey(Endpoint, models.CASCADE)


class CachedAnswer(models.Model):
    """A validated answer, by the digest of its model and prompt."""

    consent = models.ForeignKey(Consent, models.CASCADE, db_index=False, related_name="+")
    digest = models.CharField(max_length=64)
    proposals = models.JSONField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["consent", "digest"], name="one_answer_per_prompt")]


class NamingTask(models.Model):
    """The latest request to name the clusters of `step` or the topics of `tree`."""

    consent = models.ForeignKey(Consent, models.CASCADE, related_name="+")
    step = models.OneToOneField(Step, models.CASCADE, null=True, related_name="+")
    tree = models.OneToOneField(Tree, models.CASCADE, null=True, related_name="+")
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    finished_keys = BitmapField(default=BitMap, help_text="The groups that `job` has processed.")


class Suggestion(models.Model):
    """A model's name and summary for one group."""

    task = models.ForeignKey(NamingTask, models.CASCADE, db_index=False, related_name="suggestions")
    key = models.PositiveIntegerField(help_text="The cluster's index or the topic's id.")
    model = models.CharField(max_length=MAX_NAME_LENGTH)
    name = models.CharField(max_length=MAX_NAME_LENGTH)
    summary = models.TextField()
    is_verified = models.BooleanField(help_text="Whether `name`, as a heading, retrieves the group.")
    members = BitmapField(help_text="The group's documents when it was named.")
    prompt_documents = BitmapField(help_text="The documents quoted in the prompt, including its siblings'.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["task", "key"], name="one_suggestion_per_group")]

    @property
    def sources(self) -> BitMap:
        """The documents from which the summary was written."""
        return self.members & self.prompt_documents
