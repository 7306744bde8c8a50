"""Presence: each user's current step, selected cards and followed user in a session."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.db.models.functions import Left
from django.utils import timezone

from scattergather.accounts.models import User
from scattergather.core.events.services import channels
from scattergather.documents.models import Collection
from scattergather.documents.services.access import Role, require_role
from scattergather.errors import NotFoundError, UserError
from scattergather.exploration.sessions.models import Presence, Session, Step
from scattergather.exploration.sessions.services.access import get_session_role, list_unexpired_links
from scattergather.exploration.sessions.services.sessions import get_presence_channel, refresh_step_names

# A page reports at least every 25 seconds.
PRESENCE_TIMEOUT = timedelta(seconds=60)
COLOUR_COUNT = 8
MAX_TICK_COUNT = 1000
MAX_VIEW_LENGTH = 2000
MAX_STEP_NAME_LENGTH = 60
OPTIONAL_FIELDS = ("ticks", "subgroup_ticks", "following", "presenting_since", "view")
# The only query string published for non-presenters, whose searches and open documents stay private.
_VISUALIZATION_QUERY = re.compile(r"\?view=[a-z]+")


@dataclass(frozen=True)
class PresenceUpdate:
    ticks: Sequence[int] = ()
    subgroup_ticks: Sequence[tuple[int, int]] = ()
    following: int | None = None
    presenting: bool = False
    view: str = ""
    tab: str = ""


def publish_presence_change(session_id: int) -> None:
    channels.publish_change(get_presence_channel(session_id))


def _list_active_presences(session_id: int) -> QuerySet[Presence]:
    return Presence.objects.filter(session=session_id, seen_at__gt=timezone.now() - PRESENCE_TIMEOUT)


def get_or_create_presence(session: Session, user: User) -> Presence:
    presences = Presence.objects.filter(session=session)
    if existing := presences.filter(user=user).first():
        return existing
    defaults = {"colour": presences.count() % COLOUR_COUNT}
    return Presence.objects.get_or_create(session=session, user=user, defaults=defaults)[0]


def update_presence(user: User, step: Step, update: PresenceUpdate) -> None:
    if (
        len(update.ticks) + len(update.subgroup_ticks) > MAX_TICK_COUNT
        or len(update.view) > MAX_VIEW_LENGTH
        or not (update.view + update.tab).isprintable()
    ):
        raise UserError(
            f"Presence allows at most {MAX_TICK_COUNT:,} `ticks`, a printable `tab`, "
            f"and a printable `view` of at most {MAX_VIEW_LENGTH:,} characters."
        )
    if update.presenting:
        require_role(get_session_role(step.session, user), Role.EXPLORER, "session")
    now, previous = timezone.now(), get_or_create_presence(step.session, user)
    other_presences = Presence.objects.filter(session=step.session_id).exclude(user=user)
    visible_fields = {
        "step_id": step.pk,
        "ticks": sorted(set(update.ticks)),
        "subgroup_ticks": sorted(map(list, set(update.subgroup_ticks))),
        "following_id": update.following
        if update.following and other_presences.filter(user=update.following).exists()
        else None,
        "presenting_since": (previous.presenting_since or now) if update.presenting else None,
        "view": update.view if update.presenting or _VISUALIZATION_QUERY.fullmatch(update.view) else "",
    }
    was_active = previous.seen_at and now - previous.seen_at < PRESENCE_TIMEOUT
    with transaction.atomic():
        if not was_active or any(getattr(previous, name) != value for name, value in visible_fields.items()):
            publish_presence_change(step.session_id)
        if not Step.objects.filter(pk=step.pk).exists():
            raise NotFoundError(f"Step {step.pk} has been deleted.")
        Presence.objects.filter(pk=previous.pk).update(seen_at=now, tab=update.tab[:40], **visible_fields)


@transaction.atomic
def leave_session(user: User, session: Session, tab: str) -> None:
    """Mark `user` as absent, unless a tab other than `tab` has reported more recently."""
    if (
        tab.isprintable()
        and (presences := _list_active_presences(session.pk).filter(user=user, tab=tab[:40])).exists()
    ):
        publish_presence_change(session.pk)
        presences.update(seen_at=None)


def find_owner_step_id(session: Session) -> int | None:
    """Return the id of the current step of the session's owner, or None if the owner is absent."""
    return (
        _list_active_presences(session.pk)
        .filter(user=session.owner_id)
        .values_list("step", flat=True)
        .first()
    )


def expire_unauthorized_presences(session: Session) -> None:
    publish_presence_change(session.pk)
    presences = _list_active_presences(session.pk).select_related("user")
    unauthorized_ids = [row.pk for row in presences if get_session_role(session, row.user) is None]
    Presence.objects.filter(pk__in=unauthorized_ids).update(seen_at=None)


def build_presence_snapshot(session_id: int) -> dict[str, Any]:
    """Return the presence state of session `session_id`, which is identical for all its users."""
    rows = _list_active_presences(session_id).exclude(step=None).order_by("pk")
    for collection in Collection.objects.filter(session=session_id):
        refresh_step_names(collection, Step.objects.filter(pk__in=rows.values("step")))
    people, step_names = [], {}
    fields = ["user", "user__username", "user__name", "user__kind", "colour", "step", *OPTIONAL_FIELDS]
    for row in rows.values(*fields, place=Left("step__name", MAX_STEP_NAME_LENGTH)):
        name = User.format_display_name(row["user__kind"], row["user__name"], row["user__username"])
        step_names[str(row["step"])] = row["place"]
        person = {"id": row["user"], "name": name, "colour": row["colour"], "step": row["step"]}
        people.append(person | {key: row[key] for key in OPTIONAL_FIELDS if row[key]})
    return {
        "shared": list_unexpired_links().filter(session=session_id).exists(),
        "people": people,
        "steps": step_names,
    }
