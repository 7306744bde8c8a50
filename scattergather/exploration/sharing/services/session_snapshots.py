"""The live state of a session's pages: card names, comment counts and recent event times.

It is identical for all users and is sent in the event stream, so that a comment triggers no refetch.
"""

from typing import Any

from django.db.models import Count

from scattergather.exploration.annotations.models import AnnotationChange
from scattergather.exploration.sessions.models import CardName, Comment, Step
from scattergather.exploration.sharing.services.contributions import UNEXPOSED_COMMENTS

MAX_RECENT_EVENT_COUNT = 100


def build_session_snapshot(session_id: int) -> dict[str, Any]:
    """Return the live state of a session. Keys are "STEP/CLUSTER" for cards and "STEP/" for steps."""
    names, comments = CardName.objects.filter(session=session_id), Comment.objects.filter(session=session_id)
    tag_changes = AnnotationChange.objects.filter(session=session_id, shared=True, undone=False)
    comment_counts = comments.filter(document=None).values_list("step", "cluster").annotate(Count("pk"))
    name_rows = names.order_by("pk").values_list("step", "cluster", "name")
    recent_events = [
        (created_at.timestamp(), author, members_only)
        for rows, members_only in (
            (Step.objects.filter(session=session_id), False),
            (names, False),
            (comments.exclude(UNEXPOSED_COMMENTS), False),
            (comments.filter(UNEXPOSED_COMMENTS), True),
            (tag_changes, True),
        )
        for created_at, author in rows.order_by("-pk").values_list("created_at", "author")[
            :MAX_RECENT_EVENT_COUNT
        ]
    ]
    return {
        "names": {_format_card_key(step, cluster): name for step, cluster, name in name_rows},
        "comments": {
            _format_card_key(step, cluster): count
            for step, cluster, count in comment_counts.order_by("step", "cluster")
        },
        "remarks": [comments.count(), comments.values_list("pk", flat=True).last()],
        "taggings": [tag_changes.count(), tag_changes.values_list("pk", flat=True).last()],
        "recent": sorted(recent_events, key=lambda entry: -entry[0])[:MAX_RECENT_EVENT_COUNT],
    }


def _format_card_key(step: int, cluster: int | None) -> str:
    return f"{step}/{'' if cluster is None else cluster}"
