"""The pending documents of a tree's inbox, and scheduling of its filing job."""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

from django.db import transaction
from pyroaring import BitMap

from scattergather.classification.models import Inbox
from scattergather.classification.services.training import TopicChoice
from scattergather.core.jobs.models import Job, Queue
from scattergather.core.jobs.services import queueing
from scattergather.core.jobs.status import get_status
from scattergather.documents.bitmaps import union_bitmaps
from scattergather.documents.models import Collection
from scattergather.topics.models import Operation, Tree
from scattergather.topics.services import operation_log
from scattergather.topics.services.snapshot_cache import load_snapshot
from scattergather.topics.snapshots import Snapshot

CLASSIFY_NEW_DOCUMENTS = "classify_new_documents"
TRIAGE_OPERATION = "triage"  # The Operation.kind of a curator's decision in the inbox.


def get_inbox(tree: Tree) -> Inbox:
    """Return the inbox of `tree`, or an unsaved empty one if no import has followed its creation."""
    inbox = Inbox.objects.select_related("job").filter(pk=tree.pk).first()
    inbox = inbox or Inbox(classified_version=tree.collection.version)
    inbox.tree = tree
    return inbox


def get_pending_documents(inbox: Inbox, snapshot: Snapshot) -> BitMap:
    referred = inbox.referrals.filter(operation__reverted=False).values_list("documents", flat=True)
    unfiled = union_bitmaps([inbox.arrived, *referred]) - snapshot.filed
    undecided = (unfiled | inbox.possibly_misfiled) - snapshot.pinned_documents
    return undecided & inbox.tree.collection.members


def get_documents_with_suggestions(inbox: Inbox) -> BitMap:
    return BitMap(inbox.suggestions.values_list("number", flat=True))


def enqueue_filing_after_import(collection: Collection, job: Job) -> None:
    """Enqueue filing for each tree of `collection` after the import `job`.

    A tree without an inbox treats the documents of all earlier imports as already processed.
    """
    version = Collection.objects.values_list("version", flat=True).get(pk=collection.pk)
    for tree in collection.trees.only("collection"):
        Inbox.objects.get_or_create(tree=tree, defaults={"classified_version": version - 1})
        _enqueue_filing(tree, Queue(job.queue), job)


@transaction.atomic
def request_reclassification(tree: Tree, include_unfiled: bool = False) -> Job:
    """Enqueue reclassification of the pending documents, and of all unfiled ones if `include_unfiled`."""
    operation_log.lock_tree(tree)
    inbox, _ = Inbox.objects.get_or_create(
        tree=tree, defaults={"classified_version": tree.collection.version}
    )
    if include_unfiled:
        inbox.arrived |= tree.collection.members - load_snapshot(tree).filed
    inbox.reclassify_requested = True
    inbox.save(update_fields=["arrived", "reclassify_requested"])
    if inbox.job and inbox.job.status == Job.Status.PENDING and inbox.job.queue == Queue.BULK:
        return inbox.job
    return _enqueue_filing(tree, Queue.BULK)


def refer_documents(tree: Tree, operation: Operation, documents: BitMap) -> None:
    """Add `documents` to the inbox as part of `operation`, and enqueue their suggestions. None is filed."""
    inbox, _ = Inbox.objects.update_or_create(
        tree=tree,
        defaults={"outdated": True},
        create_defaults={"outdated": True, "classified_version": tree.collection.version},
    )
    inbox.referrals.create(operation=operation, documents=documents)
    resume_filing(tree)


@transaction.atomic
def resume_filing(tree: Tree) -> None:
    """Enqueue a job that files unprocessed documents and computes missing suggestions."""
    _enqueue_filing(tree, Queue.BULK)


def refresh_inbox(tree: Tree) -> Inbox:
    """Return the inbox. If edits made elsewhere have left documents without suggestions, request those.

    The tree's editor cannot call this package, so its undos and restores are noticed on reading.
    """
    inbox = get_inbox(tree)
    if not _needs_suggestions(inbox):
        return inbox
    with transaction.atomic():
        operation_log.lock_tree(tree)
        if get_inbox(tree).job == inbox.job:  # Otherwise a concurrent request has enqueued the job.
            Inbox.objects.filter(pk=tree.pk).update(outdated=True)
            resume_filing(tree)
    return get_inbox(tree)


def _needs_suggestions(inbox: Inbox) -> bool:
    """Return whether pending documents lack suggestions.

    True at most once per edit, since the job may produce no suggestions.
    """
    job, tree = inbox.job, inbox.tree
    if get_status(job) != "done":
        return False
    edited_at = tree.operations.values_list("created_at", flat=True).order_by("-number")
    if job and edited_at.exclude(author=None, automatic=True)[0] < job.created_at:
        return False
    snapshot = load_snapshot(tree)
    if not (pending := get_pending_documents(inbox, snapshot)):
        return False
    suggestions = inbox.suggestions.values_list("number", "topic")
    return bool(
        pending
        - BitMap(number for number, topic in suggestions if not topic or snapshot.resolve_successor(topic))
    )


def cancel_filing(tree: Tree) -> None:
    if job := get_inbox(tree).job:
        queueing.cancel_job(job)


def _enqueue_filing(tree: Tree, queue: Queue, after: Job | None = None) -> Job:
    job = queueing.enqueue_job(CLASSIFY_NEW_DOCUMENTS, tree.pk, queue, lock=tree.collection.lock, after=after)
    Inbox.objects.filter(pk=tree.pk).update(job=job)
    return job


class InboxEntry(NamedTuple):
    number: int
    topic: int | None
    confidence: float


@dataclass(frozen=True)
class InboxFilter:
    """Filters an inbox by best suggestion, by minimum confidence or by proposed topic."""

    topic: int | None = None
    min_confidence: float = 0
    subject: int | None = None

    def filter_entries(self, entries: list[InboxEntry]) -> list[InboxEntry]:
        return [
            entry
            for entry in entries
            if entry.confidence >= self.min_confidence and self.topic in (None, entry.topic)
        ]


def list_entries(inbox: Inbox, snapshot: Snapshot, proposal_id: int | None = None) -> list[InboxEntry]:
    """Return the pending documents of `proposal_id`, or those in no proposal, by descending confidence."""
    pending = get_pending_documents(inbox, snapshot)
    if proposal_id:
        proposal = inbox.subjects.filter(pk=proposal_id).first()
        pending &= proposal.documents if proposal else BitMap()
    else:  # Exclude proposed topics, so that bulk acceptance cannot split one across topics.
        pending -= get_proposed_documents(inbox, pending)
    suggestions = inbox.suggestions.order_by("-confidence", "number").values_list(
        "number", "topic", "confidence"
    )
    successors = {topic: snapshot.resolve_successor(topic) for topic in snapshot.topics}
    entries = [
        InboxEntry(number, successors.get(topic or 0), confidence)
        for number, topic, confidence in (suggestions if pending else ())
        if number in pending
    ]
    return entries + [
        InboxEntry(number, None, 0) for number in pending - BitMap(entry.number for entry in entries)
    ]


def is_mostly_within(documents: BitMap, container: BitMap) -> bool:
    return 2 * documents.intersection_cardinality(container) > len(documents)


def get_proposed_documents(inbox: Inbox, pending: BitMap) -> BitMap:
    """Return the documents of the proposed topics that are still open."""
    proposal_documents = inbox.subjects.values_list("documents", flat=True)
    return union_bitmaps(
        documents for documents in proposal_documents if is_mostly_within(documents, pending)
    )


def count_suggested_topics(entries: list[InboxEntry]) -> list[tuple[int, int]]:
    """Return (topic id, document count) for each best suggestion in `entries`, most frequent first."""
    return Counter(entry.topic for entry in entries if entry.topic).most_common()


def resolve_choices(choices: list[TopicChoice], snapshot: Snapshot) -> list[TopicChoice]:
    """Return `choices` with merged topics replaced by their successors, and retired ones removed."""
    choices_by_topic: dict[int, TopicChoice] = {}
    for choice in choices:
        if successor := snapshot.resolve_successor(choice["topic"]):
            choices_by_topic.setdefault(successor, {**choice, "topic": successor})
    return list(choices_by_topic.values())
