"""Reuse of a tree's classifier for later imports, since training takes far longer than filing a batch."""

from dataclasses import dataclass, replace

from pyroaring import BitMap

from scattergather.classification.services.training import TrainedClassifier, train_classifier
from scattergather.documents.bitmaps import to_rows
from scattergather.documents.services.index_cache import IndexCache
from scattergather.documents.services.index_directories import get_verified_directory
from scattergather.documents.services.indexing import open_index
from scattergather.embeddings.services.complete_vectors import load_complete_vectors
from scattergather.topics.models import Tree
from scattergather.topics.snapshots import Snapshot

FILING_OPERATION = "filing"
MAX_CACHED_MODELS = 4
MAX_EXAMPLE_GROWTH = 1.1


@dataclass(frozen=True)
class _CacheEntry:
    model: TrainedClassifier
    revision: tuple[object, ...]  # From `_get_revision`.
    filed_examples: BitMap


_cache = IndexCache[_CacheEntry](MAX_CACHED_MODELS)


def reuse_or_train_classifier(
    tree: Tree, snapshot: Snapshot, examples: BitMap, auto_filed: BitMap
) -> TrainedClassifier | None:
    """Return this process's last classifier for `tree` if it is still valid, or else `train_classifier`'s.

    It is valid while only automatic filing has changed the tree, no example has gone, and the examples have
    grown by less than MAX_EXAMPLE_GROWTH. `TopicClassifier.carry_over` has conditions of its own.
    """
    collection, index = tree.collection, open_index(tree.collection)
    key, revision, filed = (collection.key, tree.pk), _get_revision(tree, snapshot), examples & snapshot.filed
    entry, classifier = _cache.get(key), None
    if (
        entry
        and entry.revision == revision
        and entry.filed_examples <= filed
        and len(filed) < MAX_EXAMPLE_GROWTH * len(entry.filed_examples)
    ):
        embedding, vectors = load_complete_vectors(collection) or (None, None)
        if embedding == entry.model.embedding:
            classifier = entry.model.classifier.carry_over(index.corpus, vectors, to_rows(collection.members))
    if entry and classifier:
        entry = replace(entry, model=replace(entry.model, classifier=classifier))
    elif model := train_classifier(tree, snapshot, examples, auto_filed):
        entry = _CacheEntry(model, revision, filed)
    else:
        return None
    _cache.put(get_verified_directory(collection, index.name), entry, key)
    return entry.model


def _get_revision(tree: Tree, snapshot: Snapshot) -> tuple[object, ...]:
    """Return a value that changes with every edit of `tree` but automatic filing, and with the analysis."""
    edits = tree.operations.filter(number__lte=snapshot.version).exclude(kind=FILING_OPERATION)
    collection = tree.collection
    return (
        edits.order_by("-number").values_list("number", flat=True).first(),
        collection.fold_revision,
        collection.stop_words,
        collection.keep_boilerplate,
    )
