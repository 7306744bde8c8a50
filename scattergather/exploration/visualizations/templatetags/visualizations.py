import re
from typing import Any

from django import template

from scattergather.accounts.models import User
from scattergather.accounts.requests import Request
from scattergather.exploration.sessions.models import Step
from scattergather.exploration.visualizations.views.trail import build_user_diagram
from scattergather.exploration.visualizations.views.visualizations import VIEWS

_STEP_VIEW_PATTERN = re.compile(r"/steps/\d+\?(?:[^&#]*&)*view=(\w+)")

register = template.Library()


@register.filter
def get_selected_view(request: Request) -> str:
    """Return the `view` parameter of the request, or else of the browser's current URL. "" means cards."""
    view = request.GET.get("view")
    if view is None and (match := _STEP_VIEW_PATTERN.search(request.htmx.current_url or "")):
        view = match[1]
    return view if view and view in VIEWS else ""


@register.simple_tag
def list_visualization_views() -> tuple[str, ...]:
    return VIEWS


@register.simple_tag
def build_trail_diagram(user: User, step: Step) -> dict[str, Any]:
    return build_user_diagram(user, step.session, step.pk)
