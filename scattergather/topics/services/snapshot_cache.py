"""Loading of tree snapshots. Each process caches topics and fetches only those whose stamp changed."""

from dataclasses import dataclass, field, replace
from functools import lru_cache
from uuid import UUID

from scattergather.core.batching import iter_batches
from scattergather.documents.models import Collection
from scattergather.documents.services.folding import get_fold_map
from scattergather.errors import NotFoundError
from scattergather.topics.models import Topic, Tree
from scattergather.topics.services.folding import apply_folds, split_folds
from scattergather.topics.snapshots import (
    PLACEMENT_FIELDS,
    PROPERTY_FIELDS,
    Snapshot,
    TopicState,
    TopicStatus,
)

TREE_CACHE_SIZE = 16
_TREE_FIELDS = ("name", "language", "uri_base", "own_uri", "statements", "left_unfiled", "version")


@dataclass
class _TreeCache:
    snapshot_entry: tuple[tuple[int, UUID], Snapshot] | None = None  # Keyed by stamp and fold revision.
    topics: dict[int, tuple[int, TopicState]] = field(default_factory=dict)  # Each with its stamp.


@lru_cache(TREE_CACHE_SIZE)
def _get_tree_cache(tree_id: int) -> _TreeCache:
    return _TreeCache()


def load_snapshot(tree: Tree) -> Snapshot:
    """Return the current snapshot of `tree`, in which kept documents inherit their folded copies' topics.

    It is shared between requests, so its bitmaps must not be mutated.
    """
    cache, rows = _get_tree_cache(tree.pk), Tree.objects.filter(pk=tree.pk)
    while row := rows.values("stamp", "collection__fold_revision", *_TREE_FIELDS).first():
        stamp = row.pop("stamp")
        cache_key = stamp, row.pop("collection__fold_revision")
        if (entry := cache.snapshot_entry) and entry[0] == cache_key:
            return entry[1]
        cache.topics = topics = _load_topics(tree, cache.topics)
        # Not `tree.collection`, which may have been loaded before the latest fold.
        collection = Collection.objects.only("folded", "fold_revision").filter(
            trees__in=rows.filter(stamp=stamp)
        )
        if current := collection.first():  # None if an edit committed between the queries.
            stored = Snapshot(topics={number: topic for number, (_, topic) in topics.items()}, **row)
            snapshot = apply_folds(stored, get_fold_map(current))
            cache.snapshot_entry = (stamp, current.fold_revision), snapshot
            return snapshot
    raise NotFoundError(f"Tree {tree.pk} has been deleted.")


def _load_topics(
    tree: Tree, cached_topics: dict[int, tuple[int, TopicState]]
) -> dict[int, tuple[int, TopicState]]:
    stored = Topic.objects.filter(tree=tree)
    stamps = dict(stored.order_by("number").values_list("number", "stamp"))
    stale_ids = [number for number, stamp in stamps.items() if cached_topics.get(number, (None,))[0] != stamp]
    loaded_topics = {}
    for batch in iter_batches(stale_ids):
        for row in stored.filter(number__in=batch).values(
            "number", "stamp", *PROPERTY_FIELDS, *PLACEMENT_FIELDS
        ):
            number, stamp = row.pop("number"), row.pop("stamp")
            loaded_topics[number] = stamp, TopicState(number, **row)
    return {
        number: topic
        for number in stamps
        if (topic := loaded_topics.get(number) or cached_topics.get(number))
    }


def load_exportable_snapshot(tree: Tree) -> Snapshot:
    """Return the snapshot for exports and the API.

    A topic whose creation was undone is omitted, or is marked as retired if it was ever released.
    """
    snapshot, fold_map = split_folds(load_snapshot(tree))
    released = Tree.objects.values_list("released_topics", flat=True).get(pk=tree.pk)
    topics = {}
    for number, topic in snapshot.topics.items():
        if topic.is_live:
            topics[number] = topic
        elif topic.status == TopicStatus.RETIRED or number in released:
            successor = snapshot.resolve_successor(number)
            topics[number] = replace(
                topic,
                status=TopicStatus.RETIRED,
                successor=successor,
                parent=None,
                extra_parents=[],
                related=[],
            )
    return apply_folds(replace(snapshot, topics=topics), fold_map)
