"""The page of findings, its forms and its export."""

from django.http import HttpResponse, StreamingHttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_GET, require_http_methods, require_POST

from scattergather.accounts.requests import Request
from scattergather.core.events.services.channels import get_channel_versions
from scattergather.core.web.preconditions import guard_write
from scattergather.core.web.requests import get_integer, get_optional_integer
from scattergather.documents.services.access import Role
from scattergather.exploration.findings.downloads import download_findings
from scattergather.exploration.findings.models import Pin
from scattergather.exploration.findings.preconditions import get_page_state, get_pin_state
from scattergather.exploration.findings.selectors import validate_spec
from scattergather.exploration.findings.services import pins
from scattergather.exploration.findings.services.document_sets import SetResolver
from scattergather.exploration.findings.specs import AnalysisSpec
from scattergather.exploration.findings.views.analyses import build_page_context
from scattergather.exploration.sessions.services import sessions
from scattergather.exploration.sessions.services.access import get_authorized_session, get_authorized_step
from scattergather.exploration.sharing.request_helpers import open_session_stream


@require_http_methods(["GET", "POST"])
def handle_findings(request: Request, session_id: int) -> HttpResponse:
    """Show the page, or save its title and introduction."""
    is_post = request.method == "POST"
    session = get_authorized_session(request.user, session_id, Role.EXPLORER if is_post else Role.VIEWER)
    if is_post:
        with guard_write(request, session, get_page_state):
            pins.update_page(session, request.POST.get("title"), request.POST.get("text"))
        return redirect("findings", session_id)
    channel = sessions.get_session_channel(session_id)
    version = get_channel_versions([channel])[channel]  # Read first, so that no change is missed.
    resolver, page = SetResolver(request.user, session), pins.load_page(session)
    resolved = pins.resolve_pins(resolver, list(Pin.objects.filter(session=session)))
    step = sessions.get_latest_step(session)
    context = build_page_context(request, resolver) | {
        "step": step,
        "page": page,
        "page_state": get_page_state(session),
        "title": pins.get_title(page),
        "version": version,
        "entries": [
            (
                entry.pin,
                entry.section,
                get_pin_state(entry.pin),
                reverse("step", args=[entry.pin.step_id or step.pk]),
            )
            for entry in resolved
        ],
    }
    return render(request, "exploration/findings/findings.html", context)


@require_GET
def stream_changes(request: Request, session_id: int) -> StreamingHttpResponse:
    return open_session_stream(request, session_id, sessions.get_session_channel(session_id), [])


@require_GET
def export_findings(request: Request, session_id: int) -> StreamingHttpResponse:
    return download_findings(request.user, get_authorized_session(request.user, session_id, Role.VIEWER))


@require_POST
def pin_analysis(request: Request, step_id: int) -> HttpResponse:
    """Pin the JSON `analysis`, to which the form may add ticked terms or a quotation."""
    step, form = get_authorized_step(request.user, step_id, Role.EXPLORER), request.POST
    values = validate_spec(AnalysisSpec, form.get("analysis", "")).model_dump(exclude_defaults=True)
    additions = {
        "terms": form.getlist("term"),
        "quotation": form.get("quotation"),
        "number": form.get("number"),
    }
    spec = validate_spec(AnalysisSpec, values | {name: value for name, value in additions.items() if value})
    pin = pins.add_pin(request.user, step.session, step_id, spec)
    return render(
        request, "exploration/findings/pinned.html", {"session": step.session, "pin_count": pin.position + 1}
    )


@require_POST
def pin_default_page(request: Request, step_id: int) -> HttpResponse:
    step = get_authorized_step(request.user, step_id, Role.EXPLORER)
    pins.add_default_pins(request.user, step.session, step_id)
    return redirect("findings", step.session_id)


@require_POST
def add_text(request: Request, session_id: int) -> HttpResponse:
    session, form = get_authorized_session(request.user, session_id, Role.EXPLORER), request.POST
    heading, text, position = (
        form.get("name", ""),
        form.get("text", ""),
        get_optional_integer(form, "position"),
    )
    pins.add_pin(request.user, session, heading=heading, text=text, position=position)
    return redirect("findings", session_id)


@require_POST
def edit_pin(request: Request, pin_id: int) -> HttpResponse:
    pin = pins.get_authorized_pin(request.user, pin_id, Role.EXPLORER)
    with guard_write(request, pin, get_pin_state):
        pins.update_pin(pin, request.POST.get("name"), request.POST.get("text"))
    return redirect("findings", pin.session_id)


@require_POST
def move_pin(request: Request, pin_id: int) -> HttpResponse:
    pin = pins.get_authorized_pin(request.user, pin_id, Role.EXPLORER)
    pins.move_pin(pin, get_integer(request.POST, "position", 0))
    return redirect("findings", pin.session_id)


@require_POST
def delete_pin(request: Request, pin_id: int) -> HttpResponse:
    pin = pins.get_authorized_pin(request.user, pin_id, Role.EXPLORER)
    with guard_write(request, pin, get_pin_state):
        pins.delete_pin(pin)
    return redirect("findings", pin.session_id)
