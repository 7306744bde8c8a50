from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Self

from django.db import models
from django.utils import timezone
from pyroaring import BitMap

from scattergather.accounts.models import User
from scattergather.core.jobs.status import JobResult
from scattergather.core.text import MAX_NAME_LENGTH
from scattergather.documents.bitmaps import BitmapField, decode_bitmap
from scattergather.documents.models import Collection


class Session(models.Model):
    collection = models.ForeignKey(Collection, models.CASCADE)
    owner = models.ForeignKey(User, models.CASCADE)
    name = models.CharField(max_length=MAX_NAME_LENGTH, blank=True)
    changed_at = models.DateTimeField(default=timezone.now)
    shared_by_member = models.BooleanField(
        default=False, help_text="The collection's owners manage it if its owner is removed or demoted."
    )


class Scatter(models.Model):
    """Clusters computed once, and shared by all steps with the same members, index and settings."""

    collection = models.ForeignKey(Collection, models.CASCADE)
    key = models.CharField(max_length=32, unique=True)
    splits = models.JSONField(null=True, help_text="The hyperplanes' words, for the published PDDP.")
    provenance = models.JSONField(null=True, help_text="The versions of the collection and the engine.")
    outcome = models.JSONField(default=dict, help_text="What a steering action did, such as its moved_count.")
    ranking = models.BinaryField(default=b"", help_text="Numbers of similar documents, as 32-bit integers.")


@dataclass
class Subgroup:
    """One part of a dominant cluster."""

    cluster_index: int
    index: int
    label: str
    terms: list[str]
    members: BitMap
    size: int
    label_sources: BitMap  # As in `Cluster`.


class Cluster(models.Model):
    scatter = models.ForeignKey(Scatter, models.CASCADE, related_name="clusters")
    index = models.PositiveSmallIntegerField()
    label = models.TextField()
    size = models.PositiveIntegerField()
    wordless = models.BooleanField()
    terms = models.JSONField(help_text="The differential terms, each with its text and share.")
    frequent = models.JSONField(help_text="The most frequent terms, likewise.")
    typical = models.JSONField(help_text="Numbers of documents, most typical first.")
    members = BitmapField()
    fit = models.BinaryField(help_text="Each member's cosine to the centroid, from `encode_fits`.")
    is_remainder = models.BooleanField(default=False, help_text="Its documents fit no other cluster.")
    serialized_subgroups = models.JSONField(
        default=list, help_text="Each subgroup's label, terms and members (a bitmap in Base64)."
    )
    has_fixed_label = models.BooleanField(default=False, help_text="The label is not derived from the texts.")
    corrected = BitmapField(default=BitMap, help_text="The members that a user placed here.")
    departed = BitmapField(default=BitMap, help_text="The documents that earlier steps moved out of it.")

    class Meta:
        ordering = ["index"]

    @property
    def label_sources(self) -> BitMap:
        """The documents whose words the label may hold, since a cluster keeps its label when some leave."""
        return self.members | self.departed if self.departed else self.members

    @cached_property
    def subgroups(self) -> list[Subgroup]:
        """Empty, or a partition of `members`, largest first."""
        subgroups = []
        for index, entry in enumerate(self.serialized_subgroups):
            members = decode_bitmap(entry["members"])
            sources = members | self.departed
            subgroups.append(
                Subgroup(self.index, index, entry["label"], entry["terms"], members, len(members), sources)
            )
        return subgroups


class ActiveStepManager(models.Manager["Step"]):
    def get_queryset(self) -> models.QuerySet[Step]:
        return super().get_queryset().filter(deleted=False)


class Step(JobResult):
    """An immutable set of documents, the action that created it, and its scatter once that is computed."""

    REDACTED_NAME = "Withdrawn documents"

    class Action(models.TextChoices):
        START = "start"
        GATHER = "gather"
        SEARCH = "search"
        JOIN = "join"
        REGROUP = "regroup"
        FILTER = "filter"
        ASIDE = "aside"
        MERGE = "merge"
        SPLIT = "split"
        MOVE = "move"
        REFINE = "refine"
        HEADINGS = "headings"
        SIMILAR = "similar"
        TOP = "top"
        WORDS = "words"
        LOOK_PAST = "look-past"

    # These change the clusters of the parent step instead of scattering again.
    EDIT_ACTIONS = frozenset({Action.MERGE, Action.SPLIT, Action.MOVE, Action.REFINE})

    result_field = "scatter_id"

    session = models.ForeignKey(Session, models.CASCADE, related_name="steps")
    parent = models.ForeignKey("self", models.CASCADE, null=True, related_name="children")
    author = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    action = models.CharField(max_length=10, choices=Action)
    detail = models.JSONField(help_text="The action's parameters: clusters, a query, k and l.")
    personal = models.JSONField(null=True, help_text="Parameters with personal marks, for the author only.")
    settings = models.JSONField(help_text="The serialized ScatterSettings.")
    inputs = models.JSONField(default=dict, help_text="A steering action's bitmaps and inherited card names.")
    removed_scatters = models.JSONField(default=list, help_text="The ids of the scatters that it looks past.")
    name = models.TextField()
    original_name = models.TextField(default="", help_text="Set while `name` is redacted for a withdrawal.")
    withdrawn_digest = models.CharField(max_length=16, default="", help_text="The digest `name` reflects.")
    size = models.PositiveIntegerField()
    members = BitmapField()

    scatter = models.ForeignKey(Scatter, models.RESTRICT, null=True)
    deleted = models.BooleanField(default=False, help_text="Hidden until its branch is restored.")

    objects = ActiveStepManager()
    all_objects = models.Manager["Step"]()

    @property
    def has_redacted_criteria(self) -> bool:
        """Whether it is a search or filter whose documents have all been withdrawn."""
        return bool(self.original_name) and self.name == self.REDACTED_NAME


class ShareLink(models.Model):
    """Grants `role` in one session to users who join through it. Deleting it revokes their access."""

    class Audience(models.TextChoices):
        MEMBERS = "members", "Members of the collection"
        ACCOUNTS = "accounts", "Anyone with an account here"
        GUESTS = "guests", "Anyone, even a guest who only gives a name"

    session = models.ForeignKey(Session, models.CASCADE)
    key = models.CharField(
        max_length=32, unique=True, help_text="Signed with SECRET_KEY to form the link's secret."
    )
    role = models.PositiveSmallIntegerField()
    audience = models.CharField(max_length=10, choices=Audience)
    expires_at = models.DateTimeField(null=True)
    users = models.ManyToManyField(User, related_name="share_links")
    blocked_users = models.ManyToManyField(User, related_name="+")
    created_by = models.ForeignKey(
        User, models.CASCADE, null=True, related_name="+", help_text="None for the session's owner."
    )


class Presence(models.Model):
    """A user's current or last position in a session."""

    session = models.ForeignKey(Session, models.CASCADE, db_index=False)
    user = models.ForeignKey(User, models.CASCADE)
    colour = models.PositiveSmallIntegerField()
    seen_at = models.DateTimeField(null=True, help_text="Null after the user has left.")
    read_at = models.DateTimeField(null=True, help_text="Later activity events are unread.")
    tab = models.CharField(max_length=40, blank=True)
    step = models.ForeignKey(Step, models.SET_NULL, null=True, related_name="+")
    ticks = models.JSONField(default=list)
    subgroup_ticks = models.JSONField(
        default=list, help_text="Pairs of a cluster index and a subgroup index."
    )
    following = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    presenting_since = models.DateTimeField(null=True)
    view = models.TextField(blank=True, help_text="The query string of a presenter's page.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["session", "user"], name="one_presence_per_person")]


class ActiveContributionManager[Row: models.Model](models.Manager[Row]):
    def get_queryset(self) -> models.QuerySet[Row]:
        return super().get_queryset().filter(step__deleted=False)


class Contribution(models.Model):
    session = models.ForeignKey(Session, models.CASCADE, related_name="+")
    step = models.ForeignKey(Step, models.CASCADE, related_name="+")
    author = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    subject = models.TextField(default="", help_text="The target's name at creation time.")

    objects: ClassVar[ActiveContributionManager[Self]] = ActiveContributionManager()

    class Meta:
        abstract = True


class Comment(Contribution):
    """A comment on a step, on one of its clusters, or on a document throughout the session."""

    cluster = models.PositiveSmallIntegerField(
        null=True, help_text="For a document, the index of its cluster."
    )
    document = models.PositiveIntegerField(null=True)
    text = models.TextField()


class CardName(Contribution):
    """One renaming of a card. The latest row applies, so deleting a row undoes only that renaming."""

    cluster = models.PositiveSmallIntegerField()
    name = models.CharField(max_length=MAX_NAME_LENGTH)


class StepNote(models.Model):
    """The user-defined name and note of a step."""

    step = models.OneToOneField(Step, models.CASCADE, primary_key=True, related_name="+")
    name = models.CharField(max_length=MAX_NAME_LENGTH, blank=True)
    note = models.TextField(blank=True)
    version = models.PositiveIntegerField(default=0)
