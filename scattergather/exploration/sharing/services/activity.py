"""A session's activity feed, derived from its steps, comments, card names and tag changes."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cache
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from scattergather.accounts.models import User
from scattergather.documents.services.access import get_collection_role
from scattergather.documents.services.folding import get_fold_map
from scattergather.errors import ConflictError, ForbiddenError, NotFoundError
from scattergather.exploration.annotations.models import AnnotationChange
from scattergather.exploration.annotations.services import changes
from scattergather.exploration.annotations.services.access import create_session_reader
from scattergather.exploration.sessions.models import CardName, Comment, Presence, Session, Step
from scattergather.exploration.sessions.services.sessions import record_change, record_step_change
from scattergather.exploration.sharing.services import contributions, presence
from scattergather.exploration.steps.services.steps import load_clusters
from scattergather.exploration.visualizations.services.trail import (
    delete_branch,
    get_branch_authors,
    has_contributions_by_others,
)

ACTION_VERBS = {
    "start": "began with",
    "gather": "gathered",
    "search": "searched for",
    "filter": "filtered by",
}


@dataclass(frozen=True)
class ActivityEvent:
    kind: str
    id: int
    at: datetime
    author: User | None
    verb: str
    subject: str
    step: int | None = None
    cluster: int | None = None
    document: int | None = None
    text: str = ""
    undoable: bool = True
    new: bool = False


def _build_step_event(step: Step) -> ActivityEvent:
    verb = ACTION_VERBS.get(step.action, "made the step")
    return ActivityEvent(
        "step", step.pk, step.created_at, step.author, verb, step.name, step.pk, undoable=bool(step.parent_id)
    )


class _SubjectResolver:
    """Returns a contribution's stored `subject`, unless that may hold words of a withdrawn document."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._load_step = cache(lambda step_id: session.steps.defer("members").get(pk=step_id))
        self._load_clusters = cache(lambda step_id: load_clusters(self._load_step(step_id)))

    def resolve_subject(self, row: Comment | CardName) -> str:
        withdrawn = self._session.collection.withdrawn
        if not withdrawn:
            return row.subject
        if isinstance(row, Comment) and row.document is not None:
            return "a withdrawn copy" if row.document in withdrawn else row.subject
        if row.cluster is None:
            return self._load_step(row.step_id).name
        cluster = self._load_clusters(row.step_id)[row.cluster]
        if not cluster.label_sources.intersect(withdrawn):
            return row.subject
        return cluster.label if isinstance(row, Comment) else str(vars(cluster)["first_label"])


def _build_rename_event(row: CardName, subject: str) -> ActivityEvent:
    verb = f"renamed “{subject}” to"
    return ActivityEvent("name", row.pk, row.created_at, row.author, verb, row.name, row.step_id, row.cluster)


def _build_comment_event(row: Comment, subject: str, session: Session) -> ActivityEvent:
    document = None if row.document is None else get_fold_map(session.collection).resolve_number(row.document)
    location = row.step_id, row.cluster, document
    return ActivityEvent(
        "comment", row.pk, row.created_at, row.author, "commented on", subject, *location, row.text
    )


def _build_tagging_event(row: AnnotationChange) -> ActivityEvent:
    summary = row.summary[:1].lower() + row.summary[1:]
    return ActivityEvent("tagging", row.pk, row.created_at, row.author, summary, "")


def _get_event_sources(
    user: User, session: Session
) -> dict[str, tuple[QuerySet[Any], Callable[[Any], ActivityEvent]]]:
    # Shared tags belong to the collection's members, not to everyone in the session.
    tag_changes = AnnotationChange.objects.filter(session=session, shared=True, undone=False).defer(
        "requested", "changed"
    )
    resolve_subject = _SubjectResolver(session).resolve_subject
    return {
        "tagging": (
            tag_changes if get_collection_role(session.collection, user) else tag_changes.none(),
            _build_tagging_event,
        ),
        "step": (
            Step.objects.filter(session=session).defer("members", "detail", "settings"),
            _build_step_event,
        ),
        "name": (
            CardName.objects.filter(session=session),
            lambda row: _build_rename_event(row, resolve_subject(row)),
        ),
        "comment": (
            contributions.list_visible_comments(user, session),
            lambda row: _build_comment_event(row, resolve_subject(row), session),
        ),
    }


def get_read_time(user: User, session: Session) -> datetime | None:
    return Presence.objects.filter(session=session, user=user).values_list("read_at", flat=True).first()


def list_events(user: User, session: Session, limit: int, since: datetime | None) -> list[ActivityEvent]:
    """Return up to `limit` events, latest first. Other users' events after `since` are marked as new."""
    events = [
        build_event(row)
        for rows, build_event in _get_event_sources(user, session).values()
        for row in rows.select_related("author").order_by("-pk")[:limit]
    ]
    return [
        replace(
            event,
            new=event.author != user and (since is None or event.at > since),
            undoable=event.undoable and event.author == user,
        )
        for event in sorted(events, key=lambda event: event.at, reverse=True)[:limit]
    ]


def mark_events_read(user: User, session: Session) -> None:
    Presence.objects.filter(pk=presence.get_or_create_presence(session, user).pk).update(
        read_at=timezone.now()
    )


@transaction.atomic
def undo_event(user: User, session: Session, kind: str, event_id: int) -> None:
    """Undo the event `event_id` of `kind`, if `user` is its author and no other user's work depends on it."""
    source = _get_event_sources(user, session).get(kind)
    row = source[0].filter(pk=event_id).first() if source else None
    if row is None:
        raise NotFoundError(f"That has been undone already ({kind[:80]} {event_id}).")
    if row.author_id != user.pk:
        raise ForbiddenError(f"You can undo only what you did yourself, and {kind} {event_id} is not yours.")
    if isinstance(row, Step):
        _undo_step(user, row)
    elif isinstance(row, AnnotationChange):
        changes.undo_change(create_session_reader(session, user), row.pk)
    else:
        record_change(session, affects_trail=False)
        row.delete()


def _undo_step(user: User, step: Step) -> None:
    record_step_change(step)  # Locks the session first, so that no child step is added concurrently.
    if has_contributions_by_others(user, step, get_branch_authors(step)):
        raise ConflictError(f"Someone else has built on this step (“{step.name}”), so it cannot be undone.")
    if step.children.exists():
        raise ConflictError(f"Undo the steps that follow “{step.name}” first.")
    delete_branch(user, step)
