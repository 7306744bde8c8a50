"""The job that files new documents into a tree, and stores suggestions for those it cannot file."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from django.db.models import F
from pyroaring import BitMap

from scattergather.classification.models import Inbox, ProposedTopic, Suggestion
from scattergather.classification.services import proposed_topics
from scattergather.classification.services.inboxes import (
    get_documents_with_suggestions,
    get_pending_documents,
    get_proposed_documents,
)
from scattergather.classification.services.model_cache import FILING_OPERATION, reuse_or_train_classifier
from scattergather.classification.services.training import TrainedClassifier
from scattergather.core.batching import iter_batches
from scattergather.core.events.services.channels import publish_change
from scattergather.core.jobs.services.runner import JobContext
from scattergather.core.text import format_count
from scattergather.documents.bitmaps import to_bitmap, to_rows
from scattergather.documents.models import Document
from scattergather.topics.services import operation_log
from scattergather.topics.services.edits import TreeEdit
from scattergather.topics.services.folding import split_folds
from scattergather.topics.services.snapshot_cache import load_snapshot
from scattergather.topics.snapshots import Snapshot

if TYPE_CHECKING:
    from clustering.classification import Predictions
    from clustering.numerics.array_types import Integers

# Pending documents reclassified per import, so that a new topic can accumulate across imports.
MAX_RECLASSIFIED_COUNT = 2000
PREDICTION_BATCH_SIZE = 10_000
WRITE_BATCH_SIZE = 2000  # Rows per transaction, during which SQLite blocks other writers.


@dataclass
class _FilingPlan:
    assignments: dict[int, BitMap] = field(default_factory=dict)
    possibly_misfiled: BitMap = field(default_factory=BitMap)
    proposals: list[ProposedTopic] = field(default_factory=list)


def classify_new_documents(tree_id: int, context: JobContext) -> None:
    inbox = Inbox.objects.select_related("tree__collection").filter(pk=tree_id, tree__deleted=False).first()
    if inbox is None:
        return
    tree, snapshot = inbox.tree, load_snapshot(inbox.tree)
    collection, members = tree.collection, tree.collection.members
    changed_documents = Document.objects.filter(
        collection=collection, since__range=(inbox.classified_version + 1, collection.version)
    )
    stored, fold_map = split_folds(snapshot)
    numbers = BitMap(changed_documents.values_list("number", flat=True))
    # A document whose topics are all inherited waits in the inbox once its group is unfolded.
    arrived, unprocessed = (
        numbers - stored.pinned_documents - stored.filed,
        numbers - snapshot.pinned_documents,
    )
    new_unfiled, previously_pending = unprocessed - snapshot.filed, get_pending_documents(inbox, snapshot)
    to_classify, assignable = unprocessed & members, new_unfiled & members
    if inbox.reclassify_requested:
        to_classify, assignable = (
            to_classify | previously_pending,
            assignable | (previously_pending - snapshot.filed),
        )
    elif inbox.outdated:
        to_classify |= previously_pending
    else:
        to_classify |= previously_pending - get_documents_with_suggestions(inbox)
        to_classify |= BitMap(previously_pending.to_array()[-MAX_RECLASSIFIED_COUNT:] if to_classify else ())
    # Never auto-file a document twice, or one that belongs to a proposed topic.
    assignable -= inbox.filed | get_proposed_documents(inbox, previously_pending)
    obsolete = (
        get_documents_with_suggestions(inbox) - previously_pending - fold_map.copies - fold_map.kept
    )  # Needed after an unfold.
    for batch in iter_batches(obsolete, WRITE_BATCH_SIZE):
        with context.open_transaction():
            inbox.suggestions.filter(number__in=batch).delete()
    plan = _FilingPlan()
    if to_classify:
        context.report_progress(f"Learning from {tree.name}")
        if model := reuse_or_train_classifier(tree, snapshot, members - to_classify, inbox.filed):
            plan = _build_plan(inbox, snapshot, model, to_classify, assignable, context)

    with context.open_final_transaction():
        with operation_log.open_edit(tree, None, automatic=True) as edit:
            filed = _apply_assignments(edit, plan.assignments)
        current = Inbox.objects.get(pk=tree_id)  # Curators may have acted meanwhile.
        unchanged = edit.before.live.keys() == snapshot.live.keys() and current.dismissed == inbox.dismissed
        current.tree, current.classified_version, current.round = (
            tree,
            collection.version,
            current.round + bool(to_classify),
        )
        current.outdated = current.outdated and not (inbox.outdated and unchanged)
        current.arrived, current.filed = current.arrived | arrived, current.filed | filed
        current.possibly_misfiled = (current.possibly_misfiled - to_classify) | plan.possibly_misfiled
        current.reclassify_requested = current.reclassify_requested and not inbox.reclassify_requested
        current.save(
            update_fields=[
                "classified_version",
                "round",
                "arrived",
                "filed",
                "possibly_misfiled",
                "reclassify_requested",
                "outdated",
            ]
        )
        pending = get_pending_documents(current, edit.after)
        proposed_topics.store_proposals(current, plan.proposals, pending)
        if filed or unprocessed & pending:
            pending_count = len((unprocessed | assignable) & pending)
            current.batches.create(operation=edit.operation, filed=filed, waiting=pending_count)
        if to_classify and not edit.operation:  # A stored edit has already published an event.
            publish_change(tree.channel)


def _build_plan(
    inbox: Inbox,
    snapshot: Snapshot,
    model: TrainedClassifier,
    to_classify: BitMap,
    assignable: BitMap,
    context: JobContext,
) -> _FilingPlan:
    import numpy as np

    rows = to_rows(to_classify)
    predictions = _predict_in_batches(model, rows, context)
    context.report_progress("Looking for new subjects")
    unfiled_indexes = np.flatnonzero(np.isin(rows, to_rows(to_classify - snapshot.filed)))
    proposed, borderline = proposed_topics.propose_topics(
        inbox, snapshot, model, rows[unfiled_indexes], predictions.take(unfiled_indexes)
    )
    plan, excluded = (
        _FilingPlan(proposals=proposed),
        BitMap.union(borderline, *(proposal.documents for proposal in proposed)),
    )
    for position in np.unique(predictions.topics[predictions.topics >= 0]).tolist():
        topic, predicted = model.topic_ids[position], to_bitmap(rows[predictions.topics == position])
        plan.assignments[topic] = (predicted & assignable) - excluded
        plan.possibly_misfiled |= (predicted & snapshot.filed) - snapshot.subtree_members[topic]
    remaining = (
        BitMap.difference(to_classify - snapshot.filed, BitMap(), *plan.assignments.values())
        | plan.possibly_misfiled
    )
    for batch_index, batch in enumerate(iter_batches(remaining, WRITE_BATCH_SIZE)):
        context.report_progress(
            "Finding the words behind the suggestions", batch_index * WRITE_BATCH_SIZE / len(remaining)
        )
        _store_suggestions(
            inbox, model, np.array(batch), predictions.take(np.searchsorted(rows, batch)), borderline, context
        )
    return plan


def _store_suggestions(
    inbox: Inbox,
    model: TrainedClassifier,
    rows: Integers,
    predictions: Predictions,
    borderline: BitMap,
    context: JobContext,
) -> None:
    """Store suggestions for `rows`.

    This can precede the filing transaction, since a suggestion is shown only while its document is pending.
    """
    choices, suggestions = model.build_choices(model.classifier.vectorize_rows(rows), predictions), []
    for number, document_choices, is_outlier in zip(
        rows.tolist(), choices, predictions.is_outlier.tolist(), strict=True
    ):
        suggestion = Suggestion(
            inbox_id=inbox.pk,
            number=number,
            confidence=0,
            unfamiliar=is_outlier,
            near_subject=number in borderline,
            choices=document_choices,
        )
        if document_choices and not (is_outlier or suggestion.near_subject):  # The others sort last.
            suggestion.topic, suggestion.confidence = (
                document_choices[0]["topic"],
                document_choices[0]["confidence"],
            )
        suggestions.append(suggestion)
    with context.open_transaction():
        Inbox.objects.filter(pk=inbox.pk).update(round=F("round") + 1)
        Suggestion.objects.bulk_create(
            suggestions,
            update_conflicts=True,
            unique_fields=["inbox", "number"],
            update_fields=["topic", "confidence", "unfamiliar", "near_subject", "choices"],
        )


def _predict_in_batches(model: TrainedClassifier, rows: Integers, context: JobContext) -> Predictions:
    from clustering.classification import Predictions

    parts = []
    for start in range(0, len(rows), PREDICTION_BATCH_SIZE):
        context.report_progress(
            f"Judged {start:,} of {format_count(len(rows), 'document')}", start / len(rows)
        )
        parts.append(model.classifier.suggest(rows[start : start + PREDICTION_BATCH_SIZE]))
    return Predictions.concatenate(parts)


def _apply_assignments(edit: TreeEdit, assignments: dict[int, BitMap]) -> BitMap:
    """Apply `assignments` and return the filed documents. The tree may have changed since training."""
    filed, topics = BitMap(), set()
    for topic, documents in assignments.items():
        unfiled = documents - edit.before.filed
        if (
            unfiled
            and (successor := edit.before.resolve_successor(topic))
            and (assigned := edit.assign_documents(successor, unfiled))
        ):
            filed |= assigned
            topics.add(successor)
    edit.set_summary(
        FILING_OPERATION,
        f"Filed {format_count(len(filed), 'new document')} under {format_count(len(topics), 'topic')}",
    )
    return filed
