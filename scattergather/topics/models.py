from django.db import models
from pyroaring import BitMap

from scattergather.accounts.models import User
from scattergather.core.jobs.status import JobResult
from scattergather.core.text import MAX_NAME_LENGTH
from scattergather.documents.bitmaps import BitmapField
from scattergather.documents.models import Collection


class ActiveTreeManager(models.Manager["Tree"]):
    def get_queryset(self) -> models.QuerySet[Tree]:
        return super().get_queryset().filter(deleted=False)


class Tree(models.Model):
    collection = models.ForeignKey(Collection, models.CASCADE, related_name="trees")
    name = models.CharField(max_length=MAX_NAME_LENGTH)
    slug = models.SlugField(max_length=80, db_index=False)
    language = models.CharField(max_length=35)
    uri_base = models.TextField()
    own_uri = models.TextField(blank=True)
    statements = models.JSONField(default=list)
    created_at = models.DateTimeField(auto_now_add=True)

    version = models.PositiveIntegerField(default=0, help_text="The number of its latest operation.")
    stamp = models.BigIntegerField(
        default=0, help_text="Random cache key, since a rolled-back version number is reused."
    )
    left_unfiled = BitmapField(default=BitMap)
    released = models.BooleanField(default=False, help_text="If true, uri_base can no longer change.")
    released_topics = BitmapField(default=BitMap)
    deleted = models.BooleanField(
        default=False, help_text="Only its releases can be read until it is restored."
    )

    objects = ActiveTreeManager()
    all_objects = models.Manager["Tree"]()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["collection", "slug"], name="one_tree_per_slug")]

    @property
    def channel(self) -> str:
        return f"tree:{self.pk}"


class Topic(models.Model):
    """The stored form of a TopicState. Only the operation log writes it, and it is never deleted."""

    tree = models.ForeignKey(Tree, models.CASCADE, db_index=False, related_name="+")
    number = models.PositiveIntegerField(help_text="Its id within the tree.")
    stamp = models.BigIntegerField(help_text="The tree's stamp when this topic was last changed.")

    parent = models.PositiveIntegerField(null=True)
    position = models.FloatField()
    status = models.CharField(max_length=10)
    successor = models.PositiveIntegerField(null=True)
    merged = models.BooleanField(null=True)
    named_by_person = models.BooleanField()
    own_uri = models.TextField(blank=True)
    notation = models.TextField(blank=True)
    labels = models.JSONField()
    alt_labels = models.JSONField()
    scope_notes = models.JSONField()
    extra_parents = models.JSONField()
    related = models.JSONField()
    matches = models.JSONField()
    statements = models.JSONField()
    automatic = BitmapField()
    pinned = BitmapField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["tree", "number"], name="one_topic_per_number")]


class Operation(models.Model):
    """One entry of a tree's log, with the `changes` that are needed to revert it."""

    tree = models.ForeignKey(Tree, models.CASCADE, db_index=False, related_name="operations")
    number = models.PositiveIntegerField()
    author = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    automatic = models.BooleanField()
    kind = models.CharField(max_length=20)
    summary = models.TextField()
    reverted = models.BooleanField(default=False)
    target = models.PositiveIntegerField(
        null=True, help_text="The operation that an undo or redo reverted, or the version that was restored."
    )
    topics = BitmapField(help_text="The ids of the topics that it changed.")
    documents = models.PositiveIntegerField(help_text="The number of documents that it assigned or removed.")
    changes = models.JSONField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["tree", "number"], name="one_operation_per_number")]


class Proposal(models.Model):
    """An edit that an explorer asks a curator to make."""

    class Status(models.TextChoices):
        OPEN = "open"
        ACCEPTED = "accepted"
        REJECTED = "rejected"

    tree = models.ForeignKey(Tree, models.CASCADE, related_name="proposals")
    author = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    action = models.JSONField()
    summary = models.TextField()
    reason = models.TextField(blank=True)

    status = models.CharField(max_length=10, choices=Status, default=Status.OPEN)
    reviewer = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    reviewed_at = models.DateTimeField(null=True)
    comment = models.TextField(blank=True)


class TreeTask(JobResult):
    """A background task of a tree: a draft, a split preview, document suggestions or a health check."""

    class Kind(models.TextChoices):
        DRAFT = "draft"
        FIELD = "field"
        SPLIT = "split"
        SUGGEST = "suggest"
        CHECK = "check"
        OUTLINE = "outline"

    result_field = "result"

    tree = models.ForeignKey(Tree, models.CASCADE, related_name="tasks")
    author = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    kind = models.CharField(max_length=40)
    parameters = models.JSONField()
    documents = BitmapField(default=BitMap)
    result = models.JSONField(null=True)
