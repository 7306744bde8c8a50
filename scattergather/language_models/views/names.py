"""Requesting suggestions for a step or a tree, and reviewing a step's."""

from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_POST

from scattergather.accounts.requests import Request
from scattergather.core.web.preconditions import guard_write
from scattergather.documents.services.access import Role
from scattergather.exploration.sessions.services.access import get_authorized_step, get_session_role
from scattergather.exploration.sharing.preconditions import describe_card_name, get_card_state
from scattergather.exploration.sharing.services.contributions import rename_card
from scattergather.exploration.steps.services.cards import load_headings
from scattergather.language_models.services import naming_tasks
from scattergather.language_models.services.groups import NamingTarget, list_groups
from scattergather.topics.services.access import get_authorized_tree


@require_http_methods(["GET", "POST"])
def show_card_suggestions(request: Request, step_id: int) -> HttpResponse:
    if request.method == "POST":
        _control_task(request, naming_tasks.get_nameable_step(request.user, step_id))
        return redirect("card-suggestions", step_id)
    step = get_authorized_step(request.user, step_id, Role.VIEWER)
    collection, groups = step.session.collection, list_groups(step)
    suggestions = naming_tasks.get_current_suggestions(step, groups)
    headings = load_headings(collection, [number for row in suggestions.values() for number in row.sources])
    rows = [
        {
            "group": group,
            "state": describe_card_name(group.label),
            "suggestion": suggestion,
            "sources": [(number, headings[number]) for number in suggestion.sources if number in headings],
        }
        for group in groups
        if (suggestion := suggestions.get(group.key))
    ]
    can_rename = (get_session_role(step.session, request.user) or 0) >= Role.EXPLORER
    context = {"step": step, "collection": collection, "rows": rows, "can_rename": can_rename}
    return render(request, "language_models/card_suggestions.html", context)


@require_POST
def accept_card_name(request: Request, step_id: int, index: int) -> HttpResponse:
    step = get_authorized_step(request.user, step_id, Role.EXPLORER)
    with guard_write(request, step.session, lambda _: get_card_state(step, index)):
        rename_card(request.user, step, index, request.POST.get("name", ""))
    return redirect("card-suggestions", step_id)


@require_POST
def control_tree_task(request: Request, tree_id: int) -> HttpResponse:
    _control_task(request, get_authorized_tree(request.user, tree_id, Role.CURATOR))
    return redirect("tree-review", tree_id)


def _control_task(request: Request, target: NamingTarget) -> None:
    if request.POST.get("action") == "cancel":
        naming_tasks.cancel_task(target)
    else:
        naming_tasks.start_task(target)
