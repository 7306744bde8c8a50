"""Renaming, listing and deleting sessions, and publishing their changes."""

from collections import defaultdict
from dataclasses import dataclass

from django.db import transaction
from django.db.models import Count, OuterRef, Q, QuerySet, Subquery, Value
from django.db.models.functions import Coalesce, NullIf
from django.utils import timezone

from scattergather.core.events.services import channels
from scattergather.core.text import clean_name
from scattergather.documents.models import Collection
from scattergather.errors import NotFoundError
from scattergather.exploration.sessions.models import Session, Step
from scattergather.exploration.sessions.services.redaction import redact_step_names


@dataclass(frozen=True)
class Trail:
    """A session's step tree, relative to the current step."""

    path: list[Step]  # From the root to the current step.
    outline: list[tuple[int, Step]]  # (depth, step) for every step, in preorder.


def build_trail(step: Step) -> Trail:
    steps = {
        session_step.pk: session_step for session_step in step.session.steps.defer("members").order_by("pk")
    }
    children = defaultdict(list)
    for session_step in steps.values():
        children[session_step.parent_id].append(session_step)
    path = [step]
    while parent_id := path[-1].parent_id:
        path.append(steps[parent_id])
    outline, stack = [], [(0, path[-1])]
    while stack:
        depth, session_step = stack.pop()
        outline.append((depth, session_step))
        stack += [(depth + 1, child) for child in reversed(children[session_step.pk])]
    return Trail(path[::-1], outline)


def annotate_summaries(sessions: QuerySet[Session]) -> QuerySet[Session]:
    """Annotate `length` (the step count) and `title` (the session's name, or else its latest step's)."""
    steps = Step.objects.filter(session=OuterRef("pk")).order_by("-pk")
    latest_ids = sessions.filter(name="").annotate(step=Subquery(steps.values("pk")[:1])).values("step")
    for collection in Collection.objects.filter(pk__in=sessions.values("collection")):
        refresh_step_names(collection, Step.objects.filter(session__collection=collection, pk__in=latest_ids))
    latest_name = steps.values("name")[:1]
    title = Coalesce(
        NullIf("name", Value("")), Subquery(latest_name), output_field=Step._meta.get_field("name")
    )
    return sessions.annotate(length=Count("steps", filter=Q(steps__deleted=False)), title=title)


def refresh_step_names(collection: Collection, steps: QuerySet[Step]) -> None:
    """Redact the words of withdrawn documents from the names of `steps`. Call before reading the names."""
    for session_id in redact_step_names(collection, steps):
        channels.publish_change(get_trail_channel(session_id))
        channels.publish_change(get_presence_channel(session_id))


def get_latest_step(session: Session) -> Step:
    return session.steps.defer("members").latest("pk")


def get_session_channel(session_id: int) -> str:
    return f"session:{session_id}"


def get_trail_channel(session_id: int) -> str:
    """Return the channel for changes that invalidate the trail on open pages."""
    return f"trail:{session_id}"


def get_presence_channel(session_id: int) -> str:
    """Return the channel for presence updates, which do not change the session's version."""
    return f"room:{session_id}"


def record_change(session: Session, affects_trail: bool = True) -> None:
    """Update `changed_at` and publish the change. Call in the transaction of every change to `session`.

    An unsaved session is inserted.
    """
    session.changed_at = timezone.now()
    if session.pk is None:
        session.save()
    elif not Session.objects.filter(pk=session.pk).update(changed_at=session.changed_at):
        raise NotFoundError(f"Session {session.pk} has been deleted.")
    channels.publish_change(get_session_channel(session.pk))
    if affects_trail:
        channels.publish_change(get_trail_channel(session.pk))


def record_step_change(step: Step, affects_trail: bool = True) -> None:
    """Record a change to the step's session. The session's row lock keeps `step` from being deleted."""
    record_change(step.session, affects_trail)
    if not Step.objects.filter(pk=step.pk).exists():
        raise NotFoundError(f"Step {step.pk} has been deleted.")


@transaction.atomic
def rename_session(session: Session, name: str) -> None:
    session.name = clean_name(name)
    session.save(update_fields=["name"])
    record_change(session)


@transaction.atomic
def delete_session(session: Session) -> None:
    channels.delete_channels(
        get_session_channel(session.pk), get_trail_channel(session.pk), get_presence_channel(session.pk)
    )
    session.delete()
    channels.publish_access_change()
