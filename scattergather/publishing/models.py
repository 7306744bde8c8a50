from django.db import models

from scattergather.accounts.models import User
from scattergather.documents.bitmaps import BitmapField
from scattergather.publishing.estimates import AccuracyEstimate
from scattergather.topics.models import Tree


class Release(models.Model):
    """A numbered snapshot of a tree. Only `public` is mutable."""

    tree = models.ForeignKey(Tree, models.CASCADE, db_index=False, related_name="releases")
    number = models.PositiveIntegerField()
    author = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    note = models.TextField(blank=True)
    public = models.BooleanField(default=False)
    version = models.PositiveIntegerField(help_text="The tree's version at the time of release.")
    topic_count = models.PositiveIntegerField()
    base_path = models.TextField(help_text="The path of the URI base, used to route requests.")
    checked_count = models.PositiveIntegerField(
        default=0, help_text="The number of placements in the accuracy checks of exactly these placements."
    )
    right_count = models.PositiveIntegerField(default=0, help_text="How many of those were marked right.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["tree", "number"], name="one_release_per_number")]

    @property
    def accuracy(self) -> AccuracyEstimate | None:
        return AccuracyEstimate(self.checked_count, self.right_count) if self.checked_count else None


class ReleasedTree(models.Model):
    """The snapshot of a release, in a separate table so that listing releases does not load it."""

    release = models.OneToOneField(Release, models.CASCADE, primary_key=True, related_name="+")
    snapshot = models.JSONField()


class ReleasedPlacements(models.Model):
    release = models.ForeignKey(Release, models.CASCADE, related_name="+")
    topic = models.PositiveIntegerField()
    automatic = BitmapField()
    pinned = BitmapField()


class AccuracyCheck(models.Model):
    """A random sample of a tree's placements. Prefetch `placements` before reading its counts."""

    tree = models.ForeignKey(Tree, models.CASCADE, related_name="+")
    author = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    digest = models.CharField(max_length=32, help_text="Identifies the placements that it was drawn from.")
    population_size = models.PositiveIntegerField()

    @property
    def sample_size(self) -> int:
        return len(self.placements.all())

    @property
    def checked_count(self) -> int:
        return sum(placement.is_right is not None for placement in self.placements.all())

    @property
    def right_count(self) -> int:
        return sum(placement.is_right is True for placement in self.placements.all())

    @property
    def is_complete(self) -> bool:
        return self.checked_count == self.sample_size


class SampledPlacement(models.Model):
    sample = models.ForeignKey(AccuracyCheck, models.CASCADE, db_index=False, related_name="placements")
    index = models.PositiveIntegerField()
    document = models.PositiveIntegerField()
    topic = models.PositiveIntegerField()
    is_right = models.BooleanField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["sample", "index"], name="one_placement_per_index")]
