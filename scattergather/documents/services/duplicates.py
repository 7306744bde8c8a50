"""Detecting duplicate documents, and folding them reversibly."""

from collections.abc import Sequence
from uuid import uuid4

from django.db import transaction
from pyroaring import BitMap

from scattergather.core.batching import iter_batches
from scattergather.core.jobs.models import Job, Queue
from scattergather.core.jobs.services import queueing
from scattergather.core.jobs.services.runner import JobContext
from scattergather.documents.bitmaps import to_bitmap, to_rows, union_bitmaps
from scattergather.documents.models import Collection, DuplicateGroup
from scattergather.documents.services.folding import get_fold_map
from scattergather.documents.services.indexing import open_index
from scattergather.errors import ConflictError

FIND_DUPLICATES = "find_duplicates"
GROUP_CHANGED_MESSAGE = (
    "Nothing was changed, because the list of duplicates has changed. Reload it and choose again."
)


def enqueue_duplicate_search(collection: Collection, after: Job | None = None) -> Job:
    if after is None:
        return queueing.enqueue_or_reuse_job(FIND_DUPLICATES, collection.pk, Queue.BULK, lock=collection.lock)
    return queueing.enqueue_job(
        FIND_DUPLICATES, collection.pk, Queue(after.queue), lock=collection.lock, after=after
    )


def find_duplicates(collection_id: int, context: JobContext) -> None:
    """Replace the collection's unfolded duplicate groups with newly detected ones."""
    import numpy as np

    from clustering.duplicates import merge_overlapping_groups, near_duplicates

    collection = Collection.objects.get(pk=collection_id)
    context.report_progress("Looking for duplicates")
    index, rows = open_index(collection), to_rows(collection.members)
    # Passages of one document share its DOI but are not duplicates.
    doi_groups = index.fields.group_rows_by_shared_value(
        "doi", rows[~np.isin(rows, index.fields.get_column("passage_of").rows, kind="table")]
    )
    term_counts = np.diff(index.corpus.counts.indptr)
    detected_groups = []
    for group in merge_overlapping_groups(
        [*near_duplicates(index.corpus, rows, index.sketches), *doi_groups]
    ):
        longest_row = int(group[np.lexsort((group, -term_counts[group]))[0]])
        detected_groups.append(
            DuplicateGroup(
                collection=collection, kept=longest_row, copies=to_bitmap(group[group != longest_row])
            )
        )
    with context.open_final_transaction():
        _replace_pending_groups(collection, detected_groups)


def _replace_pending_groups(collection: Collection, detected_groups: list[DuplicateGroup]) -> None:
    """Store `detected_groups`. An unchanged group keeps its id, so that open pages can still fold it."""
    members = Collection.objects.select_for_update().get(pk=collection.pk).members
    pending_groups = DuplicateGroup.objects.filter(collection=collection, folded=False)
    obsolete_ids = {(group.kept, *group.copies): group.pk for group in pending_groups}
    new_groups = []
    for group in detected_groups:
        group.copies &= members  # Documents may have been folded or withdrawn during the search.
        if group.copies and group.kept in members and not obsolete_ids.pop((group.kept, *group.copies), None):
            new_groups.append(group)
    for batch in iter_batches(obsolete_ids.values()):
        pending_groups.filter(pk__in=batch).delete()
    DuplicateGroup.objects.bulk_create(new_groups, batch_size=1000)


@transaction.atomic
def keep_document(collection: Collection, group_id: int, number: int) -> None:
    """Fold group `group_id`, with document `number` as the kept one."""
    Collection.objects.select_for_update().only("pk").get(pk=collection.pk)
    group = DuplicateGroup.objects.filter(collection=collection, pk=group_id).first()
    if group is None or number not in (group.kept, *group.copies):
        raise ConflictError(GROUP_CHANGED_MESSAGE)
    group.kept, group.copies = number, (group.copies | BitMap([group.kept])) - BitMap([number])
    group.save()
    set_folded(collection, [group_id], True)


@transaction.atomic
def set_folded(collection: Collection, group_ids: Sequence[int] | None, folded: bool) -> None:
    """Fold or unfold the groups in `group_ids`, or all if None. Raise ConflictError unless all can change."""
    locked_collection = Collection.objects.select_for_update().get(pk=collection.pk)
    groups = DuplicateGroup.objects.filter(collection=collection)
    kept_by_id = dict(groups.values_list("pk", "kept"))
    if group_ids is None:
        group_ids = [
            pk for pk, kept in kept_by_id.items() if not (folded and kept in locked_collection.withdrawn)
        ]
    if not kept_by_id.keys() >= set(group_ids):
        raise ConflictError(GROUP_CHANGED_MESSAGE)
    if folded and any(kept_by_id[pk] in locked_collection.withdrawn for pk in group_ids):
        raise ConflictError("Nothing was folded, because the document to keep has been withdrawn.")
    for batch in iter_batches(group_ids):
        groups.filter(pk__in=batch).update(folded=folded)
    locked_collection.folded = union_bitmaps(groups.filter(folded=True).values_list("copies", flat=True))
    locked_collection.fold_revision = uuid4()
    if folded and get_fold_map(locked_collection).kept.intersect(locked_collection.folded):
        raise ConflictError(
            "Nothing was folded, because the document to keep is itself folded into this group."
        )
    locked_collection.save(update_fields=["folded", "fold_revision"])
    collection.folded, collection.fold_revision = locked_collection.folded, locked_collection.fold_revision
