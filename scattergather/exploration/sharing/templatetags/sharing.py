from typing import Any
from urllib.parse import urlencode, urlsplit

from django import template
from django.urls import reverse

from scattergather.accounts.models import User
from scattergather.documents.models import Collection
from scattergather.documents.services.access import (
    Role,
    can_role_explore,
    get_collection_role,
    list_open_collections,
    list_user_collections,
)
from scattergather.exploration.sessions.models import ShareLink, Step
from scattergather.exploration.sessions.services.access import get_session_role, is_link_active
from scattergather.exploration.sessions.services.sessions import annotate_summaries
from scattergather.exploration.sharing.services import activity, contributions, links

COMMENT_LIMIT = 200
SESSION_LIMIT = 20

register = template.Library()


@register.filter
def is_local(url: str) -> bool:
    return urlsplit(url).hostname in ("127.0.0.1", "localhost", "::1")


@register.filter
def can_explore_collection(user: User, collection: Collection) -> bool:
    return can_role_explore(collection, get_collection_role(collection, user))


@register.filter
def is_member_of(user: User, collection: Collection) -> bool:
    return bool(get_collection_role(collection, user))


@register.filter
def is_active_link(link: ShareLink) -> bool:
    return is_link_active(link, link.session)


@register.filter
def format_role(role: int) -> str:
    return Role(role).name.lower()


@register.simple_tag
def format_session_role(user: User, step: Step) -> str:
    return format_role(get_session_role(step.session, user) or Role.VIEWER)


@register.simple_tag
def get_activity_read_time(user: User, step: Step) -> str:
    read_time = activity.get_read_time(user, step.session)
    return str(read_time.timestamp() if read_time else 0)


def build_thread_context(user: User, thread: contributions.CommentThread) -> dict[str, Any]:
    target = {"cluster": thread.cluster, "document": thread.document}
    query = urlencode({name: value for name, value in target.items() if value is not None})
    role = get_session_role(thread.step.session, user) or 0
    comments = list(thread.comments[: COMMENT_LIMIT + 1])
    return {
        "user": user,
        "thread": thread,
        "thread_url": f"{reverse('comments', args=[thread.step.pk])}?{query}",
        "comments": comments[:COMMENT_LIMIT],
        "has_earlier": len(comments) > COMMENT_LIMIT,
        "can_comment": role >= Role.EXPLORER,
        "can_remove": role >= Role.OWNER,
    }


@register.inclusion_tag("exploration/sharing/thread.html")
def render_document_thread(user: User, step: Step, number: int) -> dict[str, Any]:
    return build_thread_context(user, contributions.CommentThread(step, None, number))


@register.inclusion_tag("exploration/sharing/shared_with_me.html")
def render_shared_sessions(user: User) -> dict[str, Any]:
    joined_sessions = annotate_summaries(links.list_joined_sessions(user))[:SESSION_LIMIT]
    return {
        "sessions": [session for session in joined_sessions if get_session_role(session, user)],
        "open_collections": list_open_collections()
        .exclude(pk__in=list_user_collections(user))
        .order_by("name"),
    }
