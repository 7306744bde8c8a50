"""Edits that explorers propose and curators accept or reject."""

from dataclasses import dataclass, field

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from pyroaring import BitMap

from scattergather.accounts.models import User
from scattergather.core.events.services.channels import publish_change
from scattergather.core.text import clean_note, format_count, format_name_list
from scattergather.errors import READABLE_ERRORS, ConflictError, NotFoundError, RateLimitError, UserError
from scattergather.exploration.steps.services.cards import load_headings
from scattergather.topics.models import Proposal, Tree
from scattergather.topics.services import deltas, operation_log
from scattergather.topics.services.actions import AnyAction, parse_action, perform_action
from scattergather.topics.services.edits import TreeEdit
from scattergather.topics.services.snapshot_cache import load_snapshot
from scattergather.topics.snapshots import Snapshot, TopicState

MAX_OPEN_PROPOSALS_PER_USER = 500
EXAMPLE_COUNT = 5
_IRREGULAR_IMPERATIVES = {
    "Added": "Add",
    "Ratified": "Ratify",
    "Made": "Make",
    "Took": "Take",
    "Left": "Leave",
    "Pinned": "Pin",
    "Unpinned": "Unpin",
}
_TEXT_FIELD_TITLES = {"labels": "Label", "alt_labels": "Alternative labels", "scope_notes": "Scope note"}


@dataclass(frozen=True)
class EditEffect:
    summary: str = ""
    topics: int = 0
    documents: int = 0
    wording: list[tuple[str, str, str]] = field(default_factory=list)  # (field, old text, new text)
    headings: list[str] = field(default_factory=list)  # Of up to EXAMPLE_COUNT documents.
    obstacle: str = ""  # The error message, if the edit cannot be applied now.

    @property
    def text(self) -> str:
        clauses = [
            f"moves {format_count(self.documents, 'document')}" if self.documents else "moves no documents"
        ]
        return format_name_list([*clauses, f"changes {format_count(self.topics, 'topic')}"]).capitalize()


def compute_effect(tree: Tree, action: AnyAction, snapshot: Snapshot | None = None) -> EditEffect:
    """Return the effect of `action` on `tree`, without storing it."""
    edit = TreeEdit(snapshot or load_snapshot(tree))
    summary = _to_imperative(action.apply(edit, tree))
    before, after = edit.before, edit.validate()
    changes = deltas.compute_delta(before, after)
    if not changes:
        raise UserError(f"That would change nothing ({summary}).")
    moved, text_changes = before.left_unfiled ^ after.left_unfiled, []
    changed_topics = [after.topics[number] for number in map(int, changes) if number != deltas.UNFILED]
    is_multi_topic_review = action.action == "review" and len(changed_topics) > 1
    for topic in changed_topics:
        old = before.topics.get(topic.id, TopicState(topic.id))
        moved |= old.members ^ topic.members
        if old.parents != topic.parents:
            moved |= before.subtree_members.get(topic.id, BitMap())
        if action.action in ("rename", "describe", "move", "review"):
            prefix = f"{before.get_label(topic.id)}: " if is_multi_topic_review else ""
            text_changes += [
                (prefix + key, old_text, new_text)
                for key, old_text, new_text in _diff_texts(before, old, topic)
            ]
    moved &= tree.collection.members
    examples = list(moved[:EXAMPLE_COUNT]) if action.action in ("file", "unfile") else []
    return EditEffect(
        summary,
        len(changed_topics),
        len(moved),
        text_changes,
        list(load_headings(tree.collection, examples).values()),
    )


def _to_imperative(summary: str) -> str:
    """Convert a log summary such as "Merged A into B" to "Merge A into B"."""
    verb, rest = summary.split(" ", 1)
    rest = rest.replace("” and changed its ", "” and change its ").replace(", and ratified ", ", and ratify ")
    return f"{_IRREGULAR_IMPERATIVES.get(verb, verb.removesuffix('d'))} {rest}"


def _diff_texts(snapshot: Snapshot, old: TopicState, new: TopicState) -> list[tuple[str, str, str]]:
    old_texts, new_texts = (get_topic_texts(snapshot, topic) for topic in (old, new))
    return [
        (key, old_texts.get(key, ""), new_texts.get(key, ""))
        for key in old_texts | new_texts
        if old_texts.get(key) != new_texts.get(key)
    ]


def get_topic_texts(snapshot: Snapshot, topic: TopicState) -> dict[str, str]:
    texts = {
        f"{title} ({language or 'no language'})": text if isinstance(text, str) else "; ".join(text)
        for name, title in _TEXT_FIELD_TITLES.items()
        for language, text in getattr(topic, name).items()
    }
    return texts | {
        "Notation": topic.notation,
        "Matches": "; ".join(map(" ".join, topic.matches)),
        "Broader topics": "; ".join(map(snapshot.get_label, topic.parents)),
        f"Related to {snapshot.get_label(topic.id)}": "; ".join(map(snapshot.get_label, topic.related)),
    }


def compute_proposal_effect(tree: Tree, proposal: Proposal, snapshot: Snapshot) -> EditEffect:
    try:
        return compute_effect(tree, parse_action(proposal.action), snapshot)
    except READABLE_ERRORS as error:
        return EditEffect(proposal.summary, obstacle=str(error))


def list_proposals(tree: Tree) -> QuerySet[Proposal]:
    return tree.proposals.select_related("author", "reviewer").order_by("-pk")


def get_proposal(tree: Tree, proposal_id: int) -> Proposal:
    proposal = list_proposals(tree).filter(pk=proposal_id).first()
    if proposal is None:
        raise NotFoundError(f"Proposal {proposal_id} does not exist in tree {tree.pk}.")
    return proposal


def get_open_proposal(tree: Tree, proposal_id: int) -> Proposal:
    proposal = get_proposal(tree, proposal_id)
    if proposal.status != Proposal.Status.OPEN:
        raise ConflictError(
            f"{operation_log.format_author(proposal.reviewer)} has already "
            f"{proposal.status} proposal {proposal_id}."
        )
    return proposal


def create_proposal(tree: Tree, user: User, action: AnyAction, reason: str = "") -> Proposal:
    if tree.proposals.filter(author=user, status=Proposal.Status.OPEN).count() >= MAX_OPEN_PROPOSALS_PER_USER:
        raise RateLimitError(
            f"You have {MAX_OPEN_PROPOSALS_PER_USER} proposals waiting. Let a curator review them first."
        )
    summary, action_json = compute_effect(tree, action).summary, action.model_dump(mode="json")
    if "\\u0000" in action.model_dump_json():
        raise UserError("A proposal cannot hold NUL characters.")
    with transaction.atomic():
        publish_change(tree.channel)
        return tree.proposals.create(
            author=user, action=action_json, summary=summary, reason=clean_note(reason)
        )


@transaction.atomic
def review_proposal(tree: Tree, user: User, proposal_id: int, accept: bool, comment: str = "") -> Proposal:
    operation_log.lock_tree(tree)
    proposal = get_open_proposal(tree, proposal_id)
    if accept:
        perform_action(
            tree,
            user,
            parse_action(proposal.action),
            summary_suffix=f", as proposed by {operation_log.format_author(proposal.author)}",
        )
    proposal.status = Proposal.Status.ACCEPTED if accept else Proposal.Status.REJECTED
    proposal.reviewer, proposal.reviewed_at, proposal.comment = user, timezone.now(), clean_note(comment)
    proposal.save()
    publish_change(tree.channel)
    return proposal
