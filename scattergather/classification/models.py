import uuid

from django.db import models
from pyroaring import BitMap

from scattergather.core.jobs.models import Job
from scattergather.documents.bitmaps import BitmapField
from scattergather.topics.models import Operation, Tree


class Inbox(models.Model):
    """The classification state of a tree.

    Pending documents are derived from this row and the tree, so an undo does not need to update it.
    """

    tree = models.OneToOneField(Tree, models.CASCADE, primary_key=True, related_name="+")
    classified_version = models.PositiveIntegerField(
        help_text="The collection version of the last classification run."
    )
    round = models.PositiveIntegerField(default=0, help_text="Incremented when the suggestions change.")
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    reclassify_requested = models.BooleanField(
        default=False, help_text="Reclassify all pending documents in the next run."
    )
    outdated = models.BooleanField(default=False, help_text="The suggestions must be recomputed.")

    arrived = BitmapField(default=BitMap)
    filed = BitmapField(
        default=BitMap, help_text="Documents ever filed automatically; each is filed only once."
    )
    possibly_misfiled = BitmapField(
        default=BitMap, help_text="Filed documents whose updated text fits another topic."
    )
    dismissed = BitmapField(
        default=BitMap, help_text="Documents of proposed topics that a curator dismissed."
    )


class Suggestion(models.Model):
    """Candidate topics for a pending document. Each choice has a `topic`, a `confidence` and `words`."""

    inbox = models.ForeignKey(Inbox, models.CASCADE, db_index=False, related_name="suggestions")
    number = models.PositiveIntegerField()
    topic = models.PositiveIntegerField(
        null=True, help_text="The first choice's topic, if it is eligible for bulk acceptance."
    )
    confidence = models.FloatField()
    unfamiliar = models.BooleanField()
    near_subject = models.BooleanField(help_text="Borderline member of a proposed topic.")
    choices = models.JSONField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["inbox", "number"], name="one_suggestion_each")]


class ClassificationBatch(models.Model):
    """One classification run. `operation` is the log entry that filed its documents."""

    inbox = models.ForeignKey(Inbox, models.CASCADE, related_name="batches")
    operation = models.ForeignKey(Operation, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    filed = BitmapField()
    waiting = models.PositiveIntegerField()

    @property
    def undone(self) -> bool:
        return bool(self.operation and self.operation.reverted)


class Referral(models.Model):
    """Documents that `operation` left to a curator. They are pending only while it is not reverted."""

    inbox = models.ForeignKey(Inbox, models.CASCADE, related_name="referrals")
    operation = models.ForeignKey(Operation, models.CASCADE, related_name="+")
    documents = BitmapField()


class ProposedTopic(models.Model):
    """A topic proposed for a cluster of new documents, which stay pending until a curator decides."""

    inbox = models.ForeignKey(Inbox, models.CASCADE, related_name="subjects")
    label = models.TextField()
    terms = models.JSONField()
    parent = models.PositiveIntegerField(null=True)
    typical = models.JSONField()
    documents = BitmapField()


class ClassificationRequest(models.Model):
    """Files for a worker to classify. The row and the files are deleted when the HTTP request ends."""

    tree = models.ForeignKey(Tree, models.CASCADE, related_name="+")
    key = models.UUIDField(default=uuid.uuid4)
    created_at = models.DateTimeField(auto_now_add=True)
    names = models.JSONField(help_text="File names. An empty name denotes pasted text.")
    result = models.JSONField(null=True)

    @property
    def directory(self) -> str:
        return f"{self.tree.collection.directory}/enquiries/{self.key.hex}"
