from django.http import HttpResponse, JsonResponse, QueryDict
from django.shortcuts import redirect
from django.views.decorators.http import require_GET, require_POST

from scattergather.accounts.requests import Request
from scattergather.core.web.preconditions import guard_write
from scattergather.core.web.requests import get_integer
from scattergather.documents.services.access import Role, get_explorable_collection
from scattergather.exploration.sessions.services import sessions
from scattergather.exploration.sessions.services.access import authorize_session, get_authorized_session
from scattergather.exploration.steps.preconditions import get_session_state
from scattergather.exploration.steps.services import steps
from scattergather.exploration.steps.services.settings import ScatterSettings
from scattergather.exploration.steps.views.list_queries import parse_list_query


@require_POST
def start_session(request: Request, slug: str) -> HttpResponse:
    collection = get_explorable_collection(request.user, slug)
    query_string = request.POST.get("criteria", "").removeprefix("?")
    criteria = parse_list_query(QueryDict(query_string)).criteria or request.POST.get("q", "")
    return redirect("step", steps.start_session(request.user, collection, ScatterSettings(), criteria).pk)


@require_GET
def resume_session(request: Request, session_id: int) -> HttpResponse:
    return redirect(
        "step", sessions.get_latest_step(get_authorized_session(request.user, session_id, Role.VIEWER)).pk
    )


@require_GET
def get_withdrawn_digest(request: Request, session_id: int) -> JsonResponse:
    """Return the collection's digest, authorized by session because a guest has no collection role."""
    session = authorize_session(request.user, session_id, Role.VIEWER)
    return JsonResponse({"digest": session.collection.withdrawn_digest})


@require_POST
def rename_session(request: Request, session_id: int) -> HttpResponse:
    session = get_authorized_session(request.user, session_id, Role.OWNER)
    with guard_write(request, session, get_session_state):
        sessions.rename_session(session, request.POST.get("name", ""))
    return redirect("step", get_integer(request.POST, "step", sessions.get_latest_step(session).pk))


@require_POST
def delete_session(request: Request, session_id: int) -> HttpResponse:
    session = get_authorized_session(request.user, session_id, Role.OWNER)
    sessions.delete_session(session)
    return redirect("collection", session.collection.slug)
