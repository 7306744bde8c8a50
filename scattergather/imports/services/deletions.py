"""Withdrawing records that a harvested source deletes, and restoring those that reappear."""

from collections.abc import Iterator

from pyroaring import BitMap

from scattergather import readers
from scattergather.core.batching import iter_batches
from scattergather.documents.bitmaps import union_bitmaps
from scattergather.documents.models import Collection
from scattergather.documents.services.withdrawal import set_withdrawn, withdraw_deleted_records
from scattergather.imports.models import Import
from scattergather.imports.services.report import ImportReport


class DeletionTracker:
    """Restores a document withdrawn by its source when its record reappears, but not a curator's
    withdrawal.
    """

    def __init__(self, import_: Import, collection: Collection) -> None:
        self._import, self._collection = import_, collection
        earlier_imports = Import.objects.filter(collection=collection, counts__withdrawn__gt=0)
        self._earlier_imports = list(earlier_imports.only("withdrawn")) if import_.origin else []
        self._restorable_numbers = union_bitmaps(
            earlier_import.withdrawn for earlier_import in self._earlier_imports
        )
        self._deletions: list[readers.Deletion] = []
        self._withdrawn_numbers, self._restored_numbers = BitMap(), BitMap()

    def extract_deletions(self, outcomes: Iterator[readers.ReadOutcome]) -> Iterator[readers.ReadOutcome]:
        """Yield `outcomes`, retaining a harvest's deletions.

        Those of an upload pass through as rejections.
        """
        for outcome in outcomes:
            if self._import.origin and isinstance(outcome, readers.Deletion):
                self._deletions.append(outcome)
            else:
                yield outcome

    def restore_document(self, number: int) -> bool:
        """Mark document `number` for restoring if its source withdrew it, and return whether it is marked."""
        if number in self._restorable_numbers:
            self._restored_numbers.add(number)
        return number in self._restored_numbers

    def report_deletions(self, report: ImportReport) -> None:
        if self._import.origin:
            report.counts["withdrawn"] = 0
        for batch in iter_batches(self._deletions):
            documents = self._collection.get_documents().filter(source_id__in=[item.id for item in batch])
            numbers = dict(documents.values_list("source_id", "number"))
            for deletion in batch:
                number = numbers.get(deletion.id)
                if number is None or number in self._collection.withdrawn:
                    reason = "The source has deleted it, and the collection does not hold it."
                    report.record_outcome("unchanged", deletion.id, deletion.where, reason)
                else:
                    self._withdrawn_numbers.add(number)
                    report.record_outcome(
                        "withdrawn", deletion.id, deletion.where, "The source has deleted it."
                    )

    def apply_withdrawals(self) -> None:
        """Store the withdrawals and restorations. Call it in the transaction that publishes the import."""
        if self._withdrawn_numbers:
            withdraw_deleted_records(self._collection, self._withdrawn_numbers)
            Import.objects.filter(pk=self._import.pk).update(withdrawn=self._withdrawn_numbers)
        if self._restored_numbers:
            set_withdrawn(self._collection, self._restored_numbers, False)
            for earlier_import in self._earlier_imports:
                if earlier_import.withdrawn.intersect(self._restored_numbers):
                    Import.objects.filter(pk=earlier_import.pk).update(
                        withdrawn=earlier_import.withdrawn - self._restored_numbers
                    )
