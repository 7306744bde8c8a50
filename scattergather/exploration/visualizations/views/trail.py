"""The trail's live-updated fragments, and the views that edit, delete and restore steps."""

from hashlib import blake2b
from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.template.loader import render_to_string
from django.views.decorators.http import require_GET, require_http_methods, require_POST
from django_htmx.http import trigger_client_event

from scattergather.accounts.models import User
from scattergather.accounts.requests import Request
from scattergather.core.web.preconditions import guard_write
from scattergather.core.web.requests import get_integer
from scattergather.documents.services.access import Role
from scattergather.errors import UserError
from scattergather.exploration.sessions.models import Session
from scattergather.exploration.sessions.services.access import (
    get_authorized_session,
    get_authorized_step,
    get_session_role,
)
from scattergather.exploration.sessions.services.step_notes import load_step_note
from scattergather.exploration.visualizations.preconditions import describe_step_note, get_step_note_state
from scattergather.exploration.visualizations.services import branch_restoration, trail

MAX_STREAMED_STEP_COUNT = 100


def _build_diagram(session: Session, nodes: list[trail.TrailNode]) -> dict[str, Any]:
    displayed_values = [session.name, [(node.step.pk, node.name, node.note, node.size) for node in nodes]]
    digest = blake2b(repr(displayed_values).encode(), digest_size=8).hexdigest()
    return {"session": session, "stops": nodes, "digest": digest}


def build_user_diagram(user: User, session: Session, step_id: int) -> dict[str, Any]:
    nodes, role = trail.build_trail_nodes(session, user), get_session_role(session, user) or 0
    path = trail.find_path(step_id, nodes)
    return _build_diagram(session, nodes) | {
        "step_id": step_id,
        "path": path,
        "path_ids": {node.step.pk for node in path},
        "can_edit": role >= Role.EXPLORER,
        "can_rename": role >= Role.OWNER,
        "deleted_branches": branch_restoration.list_restorable_branches(session, user, role),
    }


def render_shared_trail(session_id: int) -> dict[str, str] | None:
    """Render the trail for the event stream, or return None if it is so long that clients must fetch it."""
    session = Session.objects.select_related("collection").filter(pk=session_id).first()
    if session is None or session.steps.count() > MAX_STREAMED_STEP_COUNT:
        return None
    context = {
        "diagram": _build_diagram(session, trail.build_trail_nodes(session, None)) | {"can_edit": True}
    }
    return {
        part: render_to_string(f"exploration/visualizations/trail/{part}.html", context)
        for part in ("stops", "summary")
    }


@require_GET
def refresh_trail(request: Request, session_id: int) -> HttpResponse:
    """Render the trail if it changed. Addressed by session, because the user's step may have been deleted."""
    session = get_authorized_session(request.user, session_id, Role.VIEWER)
    diagram = build_user_diagram(request.user, session, get_integer(request.GET, "step", 0))
    if diagram["digest"] == request.GET.get("shown"):
        return HttpResponse(status=204)
    return render(request, "exploration/visualizations/trail/changed.html", {"diagram": diagram})


@require_http_methods(["GET", "POST"])
def edit_step(request: Request, step_id: int) -> HttpResponse:
    step, form, form_error = get_authorized_step(request.user, step_id, Role.EXPLORER), request.POST, None
    if request.method == "POST":
        try:
            with guard_write(request, step.session, lambda _: get_step_note_state(step)):
                trail.update_step_note(step, form.get("name"), form.get("note"))
            return trigger_client_event(HttpResponse(status=204), "trail:edited")
        except UserError as error:
            form_error = error
    step_note, branch_authors = load_step_note(step), trail.get_branch_authors(step)
    context = {
        "step": step,
        "written": step_note,
        "typed": form if form_error else step_note,
        "problem": form_error,
        "step_note_state": describe_step_note(step_note),
        "later": len(branch_authors) - 1,
        "obstacle": trail.get_deletion_error(request.user, step, branch_authors),
    }
    return render(request, "exploration/visualizations/trail/edit.html", context)


@require_POST
def delete_branch(request: Request, step_id: int) -> HttpResponse:
    """Delete the branch, then redirect to step `on`, or to the branch's parent if `on` was deleted too."""
    step, current_step_id = (
        get_authorized_step(request.user, step_id, Role.EXPLORER),
        get_integer(request.POST, "on", 0),
    )
    parent_id = trail.delete_branch(request.user, step)
    messages.success(request, "The branch was deleted. You can restore it from the session’s menu.")
    return redirect(
        "step", current_step_id if step.session.steps.filter(pk=current_step_id).exists() else parent_id
    )


@require_POST
def restore_branch(request: Request, session_id: int, step_id: int) -> HttpResponse:
    branch_restoration.restore_branch(
        request.user, get_authorized_session(request.user, session_id, Role.EXPLORER), step_id
    )
    messages.success(request, "The branch was restored.")
    return redirect("step", step_id)
