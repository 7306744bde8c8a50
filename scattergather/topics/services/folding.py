"""Giving each kept document the topics of the duplicates that are folded into it.

Placements stay stored on the document that was filed, so unfolding has nothing to restore.
"""

from dataclasses import dataclass, fields, replace

from pyroaring import BitMap

from scattergather.documents.bitmaps import union_bitmaps
from scattergather.documents.services.folding import EMPTY_FOLD_MAP, FoldMap
from scattergather.topics.snapshots import Snapshot, TopicState


@dataclass(frozen=True, kw_only=True)
class FoldedSnapshot(Snapshot):
    """The placements of `stored`, and those that kept documents inherit from their copies."""

    stored: Snapshot
    fold_map: FoldMap


def apply_folds(stored: Snapshot, fold_map: FoldMap) -> Snapshot:
    """Return `stored` with the placements that kept documents inherit through `fold_map`.

    An inherited placement overrides a decision to leave the kept document unfiled.
    """
    if not fold_map.copies:
        return stored

    def include_kept(numbers: BitMap) -> BitMap:
        return numbers | fold_map.map_to_kept(numbers)

    def inherit_placements(topic: TopicState) -> TopicState:
        if not (topic.automatic.intersect(fold_map.copies) or topic.pinned.intersect(fold_map.copies)):
            return topic
        pinned = include_kept(topic.pinned)
        return replace(topic, automatic=include_kept(topic.automatic) - pinned, pinned=pinned)

    topics = {number: inherit_placements(topic) for number, topic in stored.topics.items()}
    left_unfiled = include_kept(stored.left_unfiled)
    if left_unfiled:
        left_unfiled -= union_bitmaps(topic.members for topic in topics.values())
    values = {
        snapshot_field.name: getattr(stored, snapshot_field.name) for snapshot_field in fields(Snapshot)
    }
    values |= {"topics": topics, "left_unfiled": left_unfiled}
    return FoldedSnapshot(**values, stored=stored, fold_map=fold_map)


def split_folds(snapshot: Snapshot) -> tuple[Snapshot, FoldMap]:
    """Return the arguments from which `apply_folds` built `snapshot`."""
    return (
        (snapshot.stored, snapshot.fold_map)
        if isinstance(snapshot, FoldedSnapshot)
        else (snapshot, EMPTY_FOLD_MAP)
    )
