"""Detection, storage and review of proposed topics, and detection of topics that have grown."""

from contextlib import suppress
from dataclasses import dataclass
from statistics import median
from typing import TYPE_CHECKING

from django.db import transaction
from pyroaring import BitMap

import clustering
from scattergather.accounts.models import User
from scattergather.classification.models import Inbox, ProposedTopic
from scattergather.classification.services.inboxes import (
    TRIAGE_OPERATION,
    get_inbox,
    get_pending_documents,
    is_mostly_within,
    resume_filing,
)
from scattergather.classification.services.training import TrainedClassifier
from scattergather.core.text import format_count
from scattergather.documents.bitmaps import to_bitmap
from scattergather.documents.models import Collection
from scattergather.documents.services.relabeling import relabel_groups
from scattergather.errors import ConflictError
from scattergather.topics.models import Tree
from scattergather.topics.services import operation_log
from scattergather.topics.services.edits import TreeEdit
from scattergather.topics.services.snapshot_cache import load_snapshot
from scattergather.topics.services.unique_labels import LabelAllocator
from scattergather.topics.snapshots import Snapshot

if TYPE_CHECKING:
    from clustering.classification import Predictions
    from clustering.numerics.array_types import Integers

TYPICAL_DOCUMENT_COUNT = 12
CONTRAST_SAMPLE_SIZE = 500
MIN_GROWTH_COUNT = 40


def propose_topics(
    inbox: Inbox, snapshot: Snapshot, model: TrainedClassifier, rows: Integers, predictions: Predictions
) -> tuple[list[ProposedTopic], BitMap]:
    """Return unsaved proposed topics among `rows`, and the documents that are borderline members of them."""
    import numpy as np

    from clustering.classification import find_novel_clusters

    clusters = [
        cluster
        for cluster in find_novel_clusters(model.classifier, rows, predictions)
        if not is_mostly_within(to_bitmap(cluster.rows), inbox.dismissed)
    ]
    held_out = model.classifier.held_out
    if not clusters or held_out is None:
        return [], BitMap()
    # Include held-out documents, so that labels contrast with the existing topics too.
    groups = [*(cluster.rows for cluster in clusters), held_out.rows[:CONTRAST_SAMPLE_SIZE]]
    labels = np.repeat(np.arange(len(groups)), [len(group) for group in groups])
    cards, label_allocator = (
        clustering.describe(model.classifier.corpus, np.concatenate(groups), labels).clusters,
        LabelAllocator(snapshot),
    )
    proposed = [
        ProposedTopic(
            inbox_id=inbox.pk,
            label=label_allocator.allocate_label(card.label, card.terms),
            terms=card.terms,
            parent=model.get_topic_id(cluster.parent),
            typical=list(card.typical[:TYPICAL_DOCUMENT_COUNT]),
            documents=to_bitmap(cluster.rows),
        )
        for cluster, card in zip(clusters, cards, strict=False)
    ]
    return proposed, to_bitmap(np.concatenate([cluster.borderline_rows for cluster in clusters]))


def store_proposals(inbox: Inbox, proposed: list[ProposedTopic], pending: BitMap) -> None:
    """Merge `proposed` into the stored proposals. A recurring one keeps its id, and they stay disjoint."""
    open_proposals, decided_proposals = [], []
    for existing in inbox.subjects.all():
        if is_mostly_within(existing.documents, pending):
            existing.documents &= pending
            open_proposals.append(existing)
        elif existing.documents.intersect(pending):  # Keep the rest, in case the decision is undone.
            existing.documents -= pending
            decided_proposals.append(existing)
    for proposal in proposed:
        if is_mostly_within(proposal.documents, inbox.dismissed):  # Dismissed while the job was running.
            continue
        documents = proposal.documents & pending
        matches = (
            existing
            for existing in open_proposals
            if is_mostly_within(existing.documents, documents)
            or is_mostly_within(documents, existing.documents)
        )
        if duplicate := next(matches, None):
            open_proposals.remove(duplicate)
            proposal.pk, documents = duplicate.pk, documents | duplicate.documents
        for existing in open_proposals:
            existing.documents -= documents
        proposal.documents = documents
        open_proposals.append(proposal)
    for proposal in (*open_proposals, *decided_proposals):
        if proposal.documents:
            proposal.save()
        elif proposal.pk:
            proposal.delete()


def list_open_proposals(inbox: Inbox, snapshot: Snapshot) -> list[ProposedTopic]:
    """Return the open proposals, limited to pending documents, largest first.

    An accepted proposal reopens if its acceptance is undone.
    """
    pending, proposals = get_pending_documents(inbox, snapshot), []
    for proposal in inbox.subjects.order_by("pk"):
        if is_mostly_within(proposal.documents, pending):
            _redact_proposal(proposal, inbox.tree.collection, snapshot)
            proposal.documents &= pending
            proposal.parent = proposal.parent and snapshot.resolve_successor(proposal.parent)
            proposal.typical = [number for number in proposal.typical if number in pending]
            proposals.append(proposal)
    return sorted(proposals, key=lambda proposal: -len(proposal.documents))


def _redact_proposal(proposal: ProposedTopic, collection: Collection, snapshot: Snapshot) -> None:
    """Recompute the label and terms in memory if they may have come from withdrawn documents."""
    if not proposal.documents.intersect(collection.withdrawn):
        return
    proposal.label, proposal.terms = "New subject", []
    with suppress(ConflictError):  # The index is being rebuilt.
        if card := relabel_groups(collection, [proposal.documents, collection.members - proposal.documents])[
            0
        ]:
            proposal.terms = [term.text for term in card.terms]
            proposal.label = LabelAllocator(snapshot).allocate_label(card.label, proposal.terms)


def get_open_proposal(inbox: Inbox, snapshot: Snapshot, proposal_id: int) -> ProposedTopic:
    proposal = next(
        (candidate for candidate in list_open_proposals(inbox, snapshot) if candidate.pk == proposal_id), None
    )
    if proposal is None:
        raise ConflictError(
            f"Subject {proposal_id} is no longer proposed. Someone may have dealt with it already."
        )
    return proposal


def accept_proposal(
    tree: Tree, user: User, proposal_id: int, label: str | None, parent: int | None
) -> tuple[TreeEdit, int]:
    """Add the proposed topic and file its documents unpinned. Return the edit and the new topic's id.

    A `parent` of None selects the proposed parent, and 0 the top level.
    """
    with operation_log.open_edit(tree, user) as edit:
        proposal = get_open_proposal(get_inbox(tree), edit.before, proposal_id)
        label = proposal.label if label is None else label
        parent_id = proposal.parent if parent is None else parent or None
        topic = edit.add_topic(label, parent_id, named_by_person=label != proposal.label)
        count_text = format_count(len(edit.assign_documents(topic, proposal.documents)), "new document")
        edit.set_summary(TRIAGE_OPERATION, f"Added {edit.quote_label(topic)} with {count_text}")
        _invalidate_suggestions(tree)
    return edit, topic


@transaction.atomic
def dismiss_proposal(tree: Tree, proposal_id: int) -> None:
    """Delete proposal `proposal_id`. Its documents stay pending and are not proposed as a topic again."""
    operation_log.lock_tree(tree)
    inbox = get_inbox(tree)
    proposal = get_open_proposal(inbox, load_snapshot(tree), proposal_id)
    inbox.dismissed |= proposal.documents
    inbox.save(update_fields=["dismissed"])
    proposal.delete()
    _invalidate_suggestions(tree)


def _invalidate_suggestions(tree: Tree) -> None:
    Inbox.objects.filter(pk=tree.pk).update(outdated=True)
    resume_filing(tree)


@dataclass(frozen=True)
class GrownTopic:
    topic: int
    size: int
    arrived: int


def find_grown_topics(inbox: Inbox, snapshot: Snapshot) -> list[GrownTopic]:
    """Return the topics that new documents grew to 1.5 times both their previous size and the median."""
    members, grown = inbox.tree.collection.members, []
    members_by_topic = (
        {topic_id: topic.members & members for topic_id, topic in snapshot.live.items()}
        if inbox.arrived
        else {}
    )
    previous_sizes = {
        topic_id: documents.difference_cardinality(inbox.arrived)
        for topic_id, documents in members_by_topic.items()
    }
    median_size = median([size for size in previous_sizes.values() if size] or [0])
    for topic_id, documents in members_by_topic.items():
        new_count = len(documents) - previous_sizes[topic_id]
        # A topic created from new documents has no previous size, so assume twice the median.
        if new_count >= MIN_GROWTH_COUNT and len(documents) >= 1.5 * max(
            previous_sizes[topic_id] or 2 * median_size, median_size
        ):
            grown.append(GrownTopic(topic_id, len(documents), new_count))
    return sorted(grown, key=lambda grown_topic: -grown_topic.size)
