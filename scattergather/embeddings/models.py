import uuid

from django.db import models
from pyroaring import BitMap

from scattergather.core.jobs.models import Job
from scattergather.documents.bitmaps import BitmapField
from scattergather.documents.models import Collection

CHUNK_DOCUMENTS = 256  # At most about 15 seconds on one core.


class Embedding(models.Model):
    """A collection's embedding model and its progress. Selecting another model replaces the row."""

    collection = models.OneToOneField(Collection, models.CASCADE)
    key = models.UUIDField(default=uuid.uuid4, help_text="The name of its directory. Never reused.")
    model = models.TextField(help_text="A Hugging Face model name or a directory path.")
    revision = models.CharField(max_length=64, blank=True, help_text="The hub commit first downloaded.")
    identity = models.CharField(max_length=16, blank=True, help_text="A digest of the model's files.")
    width = models.PositiveIntegerField(default=0)
    paused = models.BooleanField(default=False)

    version = models.PositiveIntegerField(default=0, help_text="The collection version `done` is valid for.")
    clustered_fields = models.JSONField(default=list)
    done = BitmapField(default=BitMap, help_text="The documents whose vectors are up to date.")
    changes = models.PositiveIntegerField(default=0, help_text="Incremented when a vector changes.")

    sample = BitmapField(default=BitMap, help_text="The documents that a scatter of all is fitted to.")
    gathered_sample = BitmapField(default=BitMap, help_text="The documents that the last step is fitted to.")
    gathered = BitmapField(default=BitMap, help_text="The documents of the last step that lacked vectors.")

    @property
    def directory(self) -> str:
        return f"{self.collection.directory}/meaning/{self.key.hex}"

    @property
    def state(self) -> str:
        """A cache key that changes whenever any vector changes."""
        return f"{self.key.hex}:{self.changes}"

    @property
    def missing(self) -> BitMap:
        return BitMap(range(self.collection.next_number)) - self.done

    @property
    def missing_by_priority(self) -> list[BitMap]:
        """Overlapping subsets of `missing`, the most urgent first. The last is all of `missing`."""
        missing = self.missing
        return [missing & self.sample, missing & self.gathered_sample, missing & self.gathered, missing]


class Chunk(models.Model):
    """CHUNK_DOCUMENTS documents from number `start`: one immutable file, and one job at a time."""

    embedding = models.ForeignKey(Embedding, models.CASCADE, related_name="chunks")
    start = models.PositiveIntegerField()
    file = models.TextField(blank=True)
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+", help_text="Null once done.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["embedding", "start"], name="one_chunk_per_start")]

    @property
    def numbers(self) -> BitMap:
        return BitMap(range(self.start, self.start + CHUNK_DOCUMENTS))
