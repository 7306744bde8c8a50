"""Withdrawing documents. A withdrawn document keeps its number and id, but is hidden until restored."""

from collections.abc import Iterable

from django.db import transaction
from pyroaring import BitMap

from scattergather.core.batching import iter_batches
from scattergather.core.events.services import channels
from scattergather.documents.models import Collection, DuplicateGroup
from scattergather.documents.services import duplicates
from scattergather.documents.services.folding import get_fold_map


@transaction.atomic
def set_withdrawn_with_copies(collection: Collection, numbers: Iterable[int], withdrawn: bool) -> None:
    """Withdraw or restore `numbers` and their folded copies, which would otherwise be readable by number."""
    locked_collection = Collection.objects.select_for_update().get(pk=collection.pk)
    selected, fold_map = BitMap(numbers), get_fold_map(locked_collection)
    copies = fold_map.include_copies(selected) - selected
    if withdrawn:
        copies -= locked_collection.withdrawn
        locked_collection.withdrawn_copies = (locked_collection.withdrawn_copies - selected) | copies
    else:
        copies &= locked_collection.withdrawn_copies
        locked_collection.withdrawn_copies -= selected | copies
    locked_collection.save(update_fields=["withdrawn_copies"])
    set_withdrawn(collection, selected | copies, withdrawn)
    if not withdrawn:  # A restored copy would stay hidden while folded into a withdrawn document.
        groups = _list_folded_groups(collection, fold_map.map_to_kept(selected) & collection.withdrawn)
        if group_ids := [group.pk for group in groups if group.copies.intersect(selected)]:
            duplicates.set_folded(collection, group_ids, False)
    if collection.next_number:
        duplicates.enqueue_duplicate_search(collection)


@transaction.atomic
def set_withdrawn(collection: Collection, numbers: Iterable[int], withdrawn: bool) -> None:
    locked_collection = Collection.objects.select_for_update().get(pk=collection.pk)
    selected = BitMap(numbers) & BitMap(range(locked_collection.next_number))
    collection.withdrawn = (
        locked_collection.withdrawn | selected if withdrawn else locked_collection.withdrawn - selected
    )
    collection.save(update_fields=["withdrawn"])
    channels.publish_change(get_withdrawal_channel(collection.pk))


def get_withdrawal_channel(collection_id: int) -> str:
    return f"withdrawals:{collection_id}"


def get_withdrawn_digest(collection_id: int) -> str:
    collection = Collection.objects.filter(pk=collection_id).only("withdrawn").first()
    return collection.withdrawn_digest if collection else ""


@transaction.atomic
def withdraw_deleted_records(collection: Collection, numbers: BitMap) -> None:
    """Withdraw `numbers` and unfold their copies, because a source often deletes a record as a duplicate."""
    set_withdrawn(collection, numbers, True)
    if groups := _list_folded_groups(collection, numbers):
        duplicates.set_folded(collection, [group.pk for group in groups], False)


def _list_folded_groups(collection: Collection, numbers: BitMap) -> list[DuplicateGroup]:
    folded_groups = DuplicateGroup.objects.filter(collection=collection, folded=True)
    return [group for batch in iter_batches(numbers) for group in folded_groups.filter(kept__in=batch)]
