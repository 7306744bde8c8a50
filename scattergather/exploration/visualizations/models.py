from django.db import models

from scattergather.accounts.models import User
from scattergather.core.jobs.status import JobResult
from scattergather.documents.bitmaps import BitmapField
from scattergather.exploration.sessions.models import Scatter, Step


class Visualization(JobResult):
    """The cached result of computing one visualization of a scatter. It can always be recomputed."""

    class Kind(models.TextChoices):
        TREEMAP = "treemap"
        TREE = "tree"
        MAP = "map"

    result_field = "content"

    scatter = models.ForeignKey(Scatter, models.CASCADE, related_name="+")
    kind = models.CharField(max_length=10, choices=Kind)
    excluded_documents = BitmapField(
        help_text="Documents that were withdrawn or folded when it was computed."
    )
    content = models.JSONField(null=True)
    points = models.BinaryField(default=b"", help_text="Map points, packed as maps.POINT_DTYPE.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["scatter", "kind"], name="one_picture_of_a_kind")]


class DeletedBranch(models.Model):
    """The data needed to restore a deleted step and its descendants."""

    step = models.OneToOneField(Step, models.CASCADE, primary_key=True, related_name="+")
    author = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    deleted_at = models.DateTimeField(auto_now_add=True)
    step_ids = models.JSONField()
    moved_comments = models.JSONField(
        help_text="Each document comment's id, and its former step and cluster."
    )
