"""The trail as a diagram, and naming, annotating and deleting its branches."""

from collections import Counter
from dataclasses import dataclass

from django.db import transaction

from scattergather.accounts.models import User
from scattergather.core.batching import iter_batches
from scattergather.core.jobs.models import Job
from scattergather.core.jobs.services import queueing
from scattergather.core.text import clean_name, clean_note
from scattergather.documents.services.access import Role
from scattergather.errors import ConflictError
from scattergather.exploration.sessions.models import CardName, Comment, Presence, Session, Step, StepNote
from scattergather.exploration.sessions.services import sessions
from scattergather.exploration.sessions.services.access import get_session_role
from scattergather.exploration.sessions.services.step_notes import get_notes_by_step, load_step_note
from scattergather.exploration.steps.services import steps
from scattergather.exploration.visualizations.models import DeletedBranch


@dataclass(frozen=True)
class TrailNode:
    """One row of the trail diagram. A step's longest child branch continues its lane, below the forks."""

    step: Step
    name: str
    note: str
    size: int
    parent_name: str
    lane: int
    is_fork: bool  # Its lane differs from its parent's.
    branch_length: int  # The number of descendants, plus one.


def build_trail_nodes(session: Session, user: User | None) -> list[TrailNode]:
    """Return the diagram's rows. Steps made from personal marks show their real name only to `user`."""
    session_steps, notes = list(session.steps.defer("members").order_by("pk")), get_notes_by_step(session)
    sizes = _compute_current_sizes(session)
    branch_lengths: Counter[int | None] = Counter()
    children: dict[int | None, list[Step]] = {}
    for step in reversed(session_steps):  # A step's id is always greater than its parent's.
        branch_lengths[step.pk] += 1
        branch_lengths[step.parent_id] += branch_lengths[step.pk]
        children.setdefault(step.parent_id, []).append(step)

    nodes, stack = [], [(step, "", 0, False) for step in children.get(None, [])]
    while stack:
        step, parent_name, lane, is_fork = stack.pop()
        step_note = notes.get(step.pk) or StepNote()
        personal_detail = steps.get_personal_detail(step, user) if user else None
        name = step_note.name or (personal_detail or {}).get("name", step.name)
        nodes.append(
            TrailNode(
                step,
                name,
                step_note.note,
                sizes.get(step.pk, step.size),
                parent_name,
                lane,
                is_fork,
                branch_lengths[step.pk],
            )
        )
        if child_steps := children.get(step.pk):
            longest_child = max(reversed(child_steps), key=lambda child: branch_lengths[child.pk])
            stack.append((longest_child, name, lane, False))
            stack += [(child, name, lane + 1, True) for child in child_steps if child != longest_child]
    return nodes


def _compute_current_sizes(session: Session) -> dict[int, int]:
    """Return the current size of each step by id, or {} if no document was removed from the collection."""
    if not (session.collection.withdrawn or session.collection.folded or session.collection.outdated):
        return {}
    collection_members, rows = session.collection.members, session.steps.values_list("pk", "members")
    return {pk: members.intersection_cardinality(collection_members) for pk, members in rows.iterator(20)}


def find_path(step_id: int | None, nodes: list[TrailNode]) -> list[TrailNode]:
    """Return the nodes from the root to step `step_id`, or [] if that step has been deleted."""
    nodes_by_id, path = {node.step.pk: node for node in nodes}, []
    while step_id and (node := nodes_by_id.get(step_id)):
        path.append(node)
        step_id = node.step.parent_id
    return path[::-1]


@transaction.atomic
def update_step_note(step: Step, name: str | None, note: str | None, version: int | None = None) -> StepNote:
    """Set the step's `name` and `note`; None keeps the stored value. Raise ConflictError if `version` is
    stale.
    """
    sessions.record_step_change(step)
    step_note = load_step_note(step)
    if version not in (None, step_note.version):
        raise ConflictError(
            "Someone changed this step’s name or note while you were writing: "
            f"it is at version {step_note.version}, not {version}."
        )
    if name is not None:
        step_note.name = clean_name(name) if name.strip() else ""
    if note is not None:
        step_note.note = clean_note(note)
    step_note.version += 1
    step_note.save()
    return step_note


def get_branch_authors(step: Step) -> dict[int, int | None]:
    """Return the author id, by step id, of `step` and its descendants."""
    authors = {step.pk: step.author_id}
    later_steps = step.session.steps.filter(pk__gt=step.pk).order_by("pk")
    for pk, parent, author in later_steps.values_list("pk", "parent", "author"):
        if parent in authors:
            authors[pk] = author
    return authors


def has_contributions_by_others(user: User, step: Step, branch_authors: dict[int, int | None]) -> bool:
    """Return whether the branch has a step, comment or card name whose author is not `user`."""
    contributions = (
        model.objects.filter(session=step.session_id).exclude(author=user) for model in (Comment, CardName)
    )
    contributed_step_ids = (
        step_id for rows in contributions for step_id in rows.values_list("step", flat=True).distinct()
    )
    return set(branch_authors.values()) != {user.pk} or not branch_authors.keys().isdisjoint(
        contributed_step_ids
    )


def get_deletion_error(user: User, step: Step, branch_authors: dict[int, int | None]) -> str:
    if step.parent_id is None:
        return "The first step can only be deleted with its whole session."
    if get_session_role(step.session, user) != Role.OWNER and has_contributions_by_others(
        user, step, branch_authors
    ):
        return "This branch holds someone else’s work, so only the session’s owner can delete it."
    return ""


@transaction.atomic
def delete_branch(user: User, step: Step) -> int:
    """Mark `step` and its descendants as deleted, and return its parent's id."""
    sessions.record_step_change(step)
    branch_authors = get_branch_authors(step)
    if error_message := get_deletion_error(user, step, branch_authors):
        raise ConflictError(error_message)
    moved_comments: list[tuple[int, int, int | None]] = []
    for batch in iter_batches(sorted(branch_authors)):
        batch_steps = Step.objects.filter(pk__in=batch)
        for job in Job.objects.filter(pk__in=batch_steps.values("job"), status__in=Job.UNFINISHED):
            queueing.cancel_job(job)
        # Document comments are visible throughout the session, so they move to the parent step.
        comments = Comment.objects.filter(step__in=batch).exclude(document=None)
        moved_comments += comments.values_list("pk", "step", "cluster")
        comments.update(step=step.parent_id, cluster=None)
        Presence.objects.filter(step__in=batch).update(step=None)
        batch_steps.update(deleted=True)
    DeletedBranch.objects.create(
        step=step, author=user, step_ids=sorted(branch_authors), moved_comments=moved_comments
    )
    assert step.parent_id
    return step.parent_id
