from django.db import models
from django.utils import timezone
from pyroaring import BitMap

from scattergather.accounts.models import User
from scattergather.documents.bitmaps import BitmapField
from scattergather.documents.models import Collection
from scattergather.exploration.sessions.models import Session


class Tag(models.Model):
    """A named set of documents. A user's read marks are stored as a personal tag with an empty name."""

    collection = models.ForeignKey(Collection, models.CASCADE)
    owner = models.ForeignKey(User, models.CASCADE, null=True, related_name="+", help_text="None if shared.")
    name = models.TextField()
    key = models.TextField(help_text="The case-folded name.")
    members = BitmapField(default=BitMap)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["collection", "owner", "key"], name="one_personal_tag_per_name"),
            models.UniqueConstraint(
                fields=["collection", "key"], condition=models.Q(owner=None), name="one_shared_tag_per_name"
            ),
        ]

    @property
    def shared(self) -> bool:
        return self.owner_id is None


class Note(models.Model):
    collection = models.ForeignKey(Collection, models.CASCADE)
    author = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    owner = models.ForeignKey(User, models.CASCADE, null=True, related_name="+", help_text="None if shared.")
    created_at = models.DateTimeField(auto_now_add=True)
    text = models.TextField()
    members = BitmapField()
    number = models.PositiveIntegerField(null=True, help_text="The document number, if there is only one.")
    erased = models.BooleanField(default=False, help_text="Soft-deleted, so that it can be restored.")

    class Meta:
        indexes = [models.Index(fields=["collection", "number"])]

    @property
    def shared(self) -> bool:
        return self.owner_id is None


class AnnotationChange(models.Model):
    """One user's change to tags or notes, with the data needed to undo it."""

    collection = models.ForeignKey(Collection, models.CASCADE)
    author = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    session = models.ForeignKey(Session, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    summary = models.TextField()
    shared = models.BooleanField()
    undone = models.BooleanField(default=False)
    automatic = models.BooleanField(default=False, help_text="A read mark set by opening. Not undoable.")

    tag = models.ForeignKey(Tag, models.CASCADE, null=True)
    added = models.BooleanField(default=True)
    requested = BitmapField(default=BitMap)
    changed = BitmapField(default=BitMap, help_text="The requested documents whose state changed.")

    written = models.ForeignKey(Note, models.CASCADE, null=True, related_name="+")
    erased = models.ForeignKey(Note, models.CASCADE, null=True, related_name="+")
