"""The job that computes a filing preview."""

from functools import cache
from typing import TYPE_CHECKING, Any

from scattergather.classification.services.inboxes import get_inbox
from scattergather.classification.services.training import TrainedClassifier, train_classifier
from scattergather.core.jobs.services.runner import JobContext
from scattergather.core.text import format_count
from scattergather.documents.bitmaps import to_bitmap, to_rows
from scattergather.documents.services.indexing import open_index
from scattergather.scheme_filing.services import uncertain_documents
from scattergather.scheme_filing.services.heading_terms import HeadingSearcher
from scattergather.topics.models import TreeTask
from scattergather.topics.services import tree_tasks
from scattergather.topics.services.snapshot_cache import load_snapshot
from scattergather.topics.services.splits import TYPICAL_DOCUMENT_COUNT
from scattergather.topics.services.suggestion_tables import (
    MAX_CUTOFF,
    MAX_SUBJECTS_LIMIT,
    MIN_CUTOFF,
    SelectionOptions,
    SuggestionTable,
)
from scattergather.topics.snapshots import Snapshot

if TYPE_CHECKING:
    from clustering.numerics.array_types import Integers

PREDICTION_BATCH_SIZE = 10_000


def compute_preview(task: TreeTask, context: JobContext) -> None:
    collection, snapshot = task.tree.collection, load_snapshot(task.tree)
    documents = task.documents & collection.members
    context.report_progress("Learning what each heading covers")
    model = train_classifier(task.tree, snapshot, collection.members, get_inbox(task.tree).filed)
    rows = to_rows(documents)
    topics, confidences = _predict_topics(model, rows, context)
    table = build_table(snapshot, rows, topics, confidences)
    accepted = table.select(SelectionOptions()).accepted

    index = open_index(collection)
    searcher = HeadingSearcher(index, snapshot, documents)
    result = table.to_result()
    for part_index, part in enumerate(result["parts"]):
        context.report_progress("Searching for the headings’ names", part_index / len(result["parts"]))
        part |= _describe_part(part["topic"], table, accepted, searcher)
    context.report_progress("Looking for synonyms")
    synonyms = searcher.suggest_synonyms(table)

    context.report_progress("Scattering the documents that fit no heading")
    unmatched = documents - to_bitmap(table.documents)
    tree_tasks.store_result(
        task,
        context,
        **result,
        synonyms={str(topic): terms for topic, terms in synonyms.items()},
        questions=uncertain_documents.select_questions(index.corpus, rows, topics, confidences),
        proposed_topics=uncertain_documents.propose_topics(index.corpus, snapshot, unmatched),
        withdrawn_digest=collection.withdrawn_digest,
    )


def _predict_topics(
    model: TrainedClassifier | None, rows: Integers, context: JobContext
) -> tuple[Integers, Integers]:
    """Return topic ids (0 for none) and confidences in percent, best first, each shape (n_rows, count)."""
    import numpy as np

    topics, confidences = np.zeros((2, len(rows), MAX_SUBJECTS_LIMIT + 1), np.int64)
    if model is None:
        return topics, confidences
    topic_ids = np.array([*model.topic_ids, 0])  # The index of a missing suggestion is -1.
    for start in range(0, len(rows), PREDICTION_BATCH_SIZE):
        context.report_progress(
            f"Judged {start:,} of {format_count(len(rows), 'document')}", start / len(rows)
        )
        batch = slice(start, start + PREDICTION_BATCH_SIZE)
        predictions = model.classifier.suggest(rows[batch], topics.shape[1])
        topics[batch] = topic_ids[predictions.suggestions]
        confidences[batch] = np.minimum(100 * predictions.probabilities, MAX_CUTOFF) * (topics[batch] > 0)
    return topics, confidences


def build_table(
    snapshot: Snapshot, rows: Integers, topics: Integers, confidences: Integers
) -> SuggestionTable:
    """Return the suggestions of at least MIN_CUTOFF. The arrays are as `_predict_topics` returns them."""
    import numpy as np

    get_ancestors = cache(snapshot.get_ancestors)
    is_stored, descendant_confidences = confidences >= MIN_CUTOFF, np.zeros_like(confidences)
    for row_index in np.flatnonzero(is_stored.sum(axis=1) > 1).tolist():
        candidates = topics[row_index, is_stored[row_index]].tolist()
        for column, topic in enumerate(candidates):
            descendants = (
                other for other, other_id in enumerate(candidates) if topic in get_ancestors(other_id)
            )
            if (best_column := next(descendants, None)) is not None:
                descendant_confidences[row_index, column] = confidences[row_index, best_column]
    return SuggestionTable(
        topics[is_stored],
        rows[is_stored.nonzero()[0]],
        confidences[is_stored],
        descendant_confidences[is_stored],
    ).sort_entries()


def _describe_part(
    topic: int, table: SuggestionTable, accepted: SuggestionTable, searcher: HeadingSearcher
) -> dict[str, Any]:
    """Return the API's summary of the suggestions for `topic`, under the default options."""
    ranked = accepted.rank_topic(topic).documents
    suggested = to_bitmap(ranked if len(ranked) else table.rank_topic(topic).documents)
    return {
        "size": len(ranked),
        "typical": ranked[:TYPICAL_DOCUMENT_COUNT].tolist(),
        "weakest": int(ranked[-1]) if len(ranked) else None,
        "naming_it": searcher.find_mentions(topic).intersection_cardinality(suggested) / len(suggested),
    }
