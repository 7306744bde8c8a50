from urllib.parse import unquote

from django.db import models
from pyroaring import BitMap

from scattergather.accounts.models import User
from scattergather.core.jobs.models import Job
from scattergather.documents.bitmaps import BitmapField
from scattergather.documents.models import Collection

OUTCOMES = ("added", "updated", "unchanged", "duplicate", "rejected")


class Import(models.Model):
    """One import of files into a collection: first a previewed draft, then a job, then a report."""

    collection = models.ForeignKey(Collection, models.CASCADE)
    author = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    names = models.JSONField(default=list, help_text="Upload filenames, by storage index.")
    # As file: URIs, because a path need not be valid Unicode.
    paths = models.JSONField(default=list, help_text="Paths given on the command line.")
    origin = models.TextField(blank=True, help_text="The name of the harvest that fetched the files, if any.")
    directory = models.TextField(blank=True, help_text="The storage directory of the harvested files.")
    options = models.JSONField(default=dict)
    corrections = models.JSONField(default=dict, help_text="Column options by the key of a file or sheet.")
    preview = models.JSONField(null=True)

    started = models.BooleanField(default=False)
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    counts = models.JSONField(null=True)
    rejections = models.JSONField(default=list, help_text="Truncated. The report lists all.")
    notices = models.JSONField(default=list)
    withdrawn = BitmapField(default=BitMap, help_text="Documents deleted by the source, until restored.")

    version = models.PositiveIntegerField(null=True, help_text="The collection's version that it published.")
    outdated_change = BitmapField(default=BitMap, help_text="The numbers it toggled in `outdated`.")
    undo_job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    undone = models.BooleanField(default=False)

    @property
    def title(self) -> str:
        if self.origin:
            return self.origin
        first, *others = self.names or [unquote(path.rpartition("/")[2]) for path in self.paths]
        return f"{first} and {len(others):,} more" if others else str(first)

    @property
    def status(self) -> str:
        if self.undone:
            return "undone"
        return self.job.status if self.started and self.job else "draft"

    @property
    def upload_directory(self) -> str:
        return self.directory or f"{self.collection.directory}/uploads/{self.pk}"

    @property
    def report_file(self) -> str:
        return f"{self.collection.directory}/reports/{self.pk}.csv.gz"


class ReplacedDocument(models.Model):
    """A document's content before an import updated it. Deleted once that import cannot be undone."""

    replaced_by = models.ForeignKey(Import, models.CASCADE, related_name="replaced_documents")
    number = models.PositiveIntegerField()
    fingerprint = models.BigIntegerField()
    source_id = models.TextField()
    title = models.TextField()
    metadata = models.JSONField()
    text = models.TextField()
    original = models.BinaryField(null=True)
