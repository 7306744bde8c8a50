import uuid
from hashlib import blake2b

from django.db import models
from pyroaring import BitMap

from scattergather.accounts.models import User
from scattergather.core.text import MAX_NAME_LENGTH
from scattergather.documents.bitmaps import BitmapField


class Collection(models.Model):
    """A set of documents with permanent numbers from 0. `version` is the published version."""

    slug = models.SlugField(max_length=80, unique=True)
    name = models.CharField(max_length=MAX_NAME_LENGTH)
    owner = models.ForeignKey(User, models.PROTECT)
    key = models.UUIDField(default=uuid.uuid4, help_text="The name of its directory. Never reused.")
    created_at = models.DateTimeField(auto_now_add=True)
    deleted = models.BooleanField(default=False, help_text="Hidden until a worker has removed it.")

    version = models.PositiveIntegerField(default=0)
    next_number = models.PositiveIntegerField(default=0)
    withdrawn = BitmapField(default=BitMap)
    withdrawn_copies = BitmapField(default=BitMap, help_text="Withdrawn along with their kept documents.")
    folded = BitmapField(default=BitMap)
    fold_revision = models.UUIDField(default=uuid.uuid4, help_text="Cache key of the folded groups.")
    outdated = BitmapField(default=BitMap, help_text="Rows superseded by another passage split.")
    has_passages = models.BooleanField(default=False)

    clustered_fields = models.JSONField(default=list, help_text="Empty means the title and the text.")
    stop_words = models.JSONField(default=list)
    keep_boilerplate = models.BooleanField(default=False)

    @property
    def members(self) -> BitMap:
        """The numbers of the documents that new steps and searches include."""
        return BitMap(range(self.next_number)) - self.withdrawn - self.folded - self.outdated

    @property
    def withdrawn_digest(self) -> str:
        """Identifies the set of withdrawn documents. Empty if there are none."""
        return blake2b(self.withdrawn.to_array(), digest_size=8).hexdigest() if self.withdrawn else ""

    @property
    def size(self) -> int:
        return len(self.members)

    @property
    def lock(self) -> str:
        return f"collection:{self.pk}"

    @property
    def directory(self) -> str:
        """The storage directory of the collection's uploads and reports."""
        return self.key.hex

    def get_documents(self, version: int | None = None) -> models.QuerySet[Document]:
        version = self.version if version is None else version
        is_current = models.Q(until=None) | models.Q(until__gt=version)
        return Document.objects.filter(is_current, collection=self, since__lte=version)


class Document(models.Model):
    """A document's content in the collection versions from `since` up to, but excluding, `until`."""

    collection = models.ForeignKey(Collection, models.CASCADE, db_index=False, related_name="+")
    number = models.PositiveIntegerField()
    since = models.PositiveIntegerField()
    until = models.PositiveIntegerField(null=True)
    fingerprint = models.BigIntegerField()
    source_id = models.TextField()
    title = models.TextField()
    metadata = models.JSONField()
    text = models.TextField()
    original = models.BinaryField(null=True, help_text="The original bytes of a catalogue record.")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["collection", "number", "since"], name="one_row_per_version")
        ]
        indexes = [
            models.Index(fields=["collection", "source_id"]),
            models.Index(fields=["collection", "until"], condition=~models.Q(until=None), name="superseded"),
        ]

    @property
    def heading(self) -> str:
        return self.title or self.text[:160].strip() or self.source_id


class Index(models.Model):
    """The manifest of one version's analysed text. The files it names can always be rebuilt."""

    collection = models.ForeignKey(Collection, models.CASCADE)
    version = models.PositiveIntegerField()
    name = models.CharField(max_length=40)
    segments = models.JSONField()
    clustered_fields = models.JSONField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["collection", "version"], name="one_index_per_version")
        ]


class PlannedSegment(models.Model):
    """Staged documents that any worker may analyse."""

    collection = models.ForeignKey(Collection, models.CASCADE)
    version = models.PositiveIntegerField()
    name = models.CharField(max_length=40)
    numbers = BitmapField()
    clustered_fields = models.JSONField()


class DuplicateGroup(models.Model):
    """Duplicates of one document. Folding hides `copies` and leaves `kept` visible."""

    collection = models.ForeignKey(Collection, models.CASCADE)
    kept = models.PositiveIntegerField()
    copies = BitmapField()
    folded = models.BooleanField(default=False)


class Membership(models.Model):
    """A user's role in a collection. `Collection.owner` needs no row."""

    collection = models.ForeignKey(Collection, models.CASCADE, db_index=False)
    user = models.ForeignKey(User, models.CASCADE)
    role = models.PositiveSmallIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["collection", "user"], name="one_role_per_member")]


class RoleRevocation(models.Model):
    """A user's latest removal or demotion, which no share link or earlier invitation may reverse."""

    collection = models.ForeignKey(Collection, models.CASCADE, db_index=False, related_name="+")
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    revoked_at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["collection", "user"], name="one_revocation_per_user")]


class Policy(models.Model):
    """The access that a collection grants to non-members. Without a row, there is none."""

    collection = models.OneToOneField(Collection, models.CASCADE, primary_key=True)
    is_open = models.BooleanField(default=False, help_text="Anyone may explore, without signing in.")
    shares_outside = models.BooleanField(default=False, help_text="Explorers' links may admit outsiders.")


class Invitation(models.Model):
    """A single-use link that creates an account or a membership. Only its secret's hash is stored."""

    digest = models.CharField(max_length=64, unique=True)
    sender = models.ForeignKey(User, models.CASCADE)
    collection = models.ForeignKey(Collection, models.CASCADE, null=True)
    role = models.PositiveSmallIntegerField(null=True)
    email = models.EmailField(blank=True)
    expires_at = models.DateTimeField()
