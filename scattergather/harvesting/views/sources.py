from contextlib import nullcontext

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET, require_http_methods, require_POST

from scattergather.accounts.requests import Request
from scattergather.accounts.services.users import require_administrator
from scattergather.core.web.preconditions import guard_write
from scattergather.harvesting.forms import SourceForm
from scattergather.harvesting.models import Source
from scattergather.harvesting.preconditions import get_source_state
from scattergather.harvesting.services import sources
from scattergather.harvesting.services.access import get_authorized_source


@require_GET
def list_sources(request: Request) -> HttpResponse:
    require_administrator(request.user)
    all_sources = list(sources.select_sources())
    pending_sources = [source for source in all_sources if source.status in ("asking", "waiting")]
    return render(request, "harvesting/sources.html", {"sources": all_sources, "busy": pending_sources})


@require_http_methods(["GET", "POST"])
def create_source(request: Request) -> HttpResponse:
    require_administrator(request.user)
    is_openalex = request.GET.get("kind") == Source.Kind.OPENALEX
    return _handle_source_form(
        request, Source(kind=Source.Kind.OPENALEX if is_openalex else Source.Kind.OAI_PMH)
    )


@require_http_methods(["GET", "POST"])
def edit_source(request: Request, source_id: int) -> HttpResponse:
    return _handle_source_form(request, get_authorized_source(request.user, source_id))


def _handle_source_form(request: Request, source: Source) -> HttpResponse:
    if request.method == "POST":
        with guard_write(request, source, get_source_state) if source.pk else nullcontext():
            sources.update_source(
                source, **{"api_key": "", **SourceForm(source, request.POST).get_cleaned_values()}
            )
        return redirect("sources")
    context = {"source": source, "form": SourceForm(source), "source_state": get_source_state(source)}
    return render(request, "harvesting/source.html", context)


@require_POST
def handle_source_action(request: Request, source_id: int) -> HttpResponse:
    source = get_authorized_source(request.user, source_id)
    if request.POST.get("action") == "remove":
        sources.remove_source(source)
        messages.success(request, f"“{source.name}” will not be contacted again.")
    else:
        sources.request_description(source)
    return redirect("sources")
