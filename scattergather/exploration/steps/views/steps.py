"""The page of one step, and the actions that create the next step."""

from dataclasses import replace

from django.http import HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET, require_POST

from clustering.options import Options
from scattergather.accounts.requests import Request
from scattergather.core.jobs.services import queueing
from scattergather.core.option_fields import list_option_fields
from scattergather.core.web.option_forms import parse_options
from scattergather.core.web.requests import get_integer, get_integer_list
from scattergather.documents.services.access import Role, get_authorized_collection
from scattergather.exploration.annotations.services.access import create_session_reader
from scattergather.exploration.annotations.services.marks import VisibleMarks
from scattergather.exploration.sessions.models import Step
from scattergather.exploration.sessions.services import sessions
from scattergather.exploration.sessions.services.access import get_authorized_step, get_session_role
from scattergather.exploration.steps.formats import FORMATS
from scattergather.exploration.steps.services import joins, steps
from scattergather.exploration.steps.services.cards import build_cards, is_crowded
from scattergather.exploration.steps.services.filtered_gathering import gather_results
from scattergather.exploration.steps.services.listing import StepListing
from scattergather.exploration.steps.services.settings import ScatterSettings
from scattergather.exploration.steps.services.steering import descriptions
from scattergather.exploration.steps.views.list_queries import (
    get_authorized_listing,
    parse_list_query,
    parse_subgroup_keys,
)
from scattergather.exploration.steps.views.panels import build_panel, parse_join_parameters

# Most scatters finish within this timeout, so the page renders with cards instead of a spinner.
WAIT_SECONDS = 1.5
GROUP_CHOICES = (2, 3, 4, 5, 6, 7, 8, 9, 10, 12, 16, 20, 30, 50)


@require_GET
def show_step(request: Request, step_id: int) -> HttpResponse:
    listing = get_authorized_listing(request, step_id)
    step, reader, collection = listing.step, listing.marks.reader, listing.step.session.collection
    queueing.wait_for_result(step, WAIT_SECONDS)
    step.size = len(listing.step_documents)  # Some may have been withdrawn since.
    context = {
        "step": step,
        "collection": collection,
        "reader": reader,
        "can_curate": (reader.role or 0) >= Role.CURATOR,
        "can_explore": (get_session_role(step.session, request.user) or 0) >= Role.EXPLORER,
        "is_dated": step.scatter and (step.scatter.provenance or {}).get("dates"),
        "formats": FORMATS,
        "listing": listing,
        "panel": build_panel(request, listing),
    }
    if request.htmx.target == "panel":
        return render(request, "exploration/steps/panel.html", context)

    settings = steps.get_settings(step)
    use_frequent_terms = request.GET.get("terms") == "frequent"
    context |= {
        "cards": build_cards(collection, listing.clusters, use_frequent_terms),
        "is_crowded": is_crowded(listing.clusters),
        "frequent": use_frequent_terms,
        "settings": settings,
        "group_choices": sorted({*GROUP_CHOICES, *([] if settings.groups == "auto" else [settings.groups])}),
        "options": list_option_fields(settings.options),
        "has_options": settings.options != Options(),
        "outcome": descriptions.format_outcome(step),
        "has_corrections": step.action != Step.Action.SIMILAR
        and any(cluster.corrected for cluster in listing.clusters),
        "personal": steps.get_personal_detail(step, request.user),
    }
    return render(request, "exploration/steps/step.html", context)


def _parse_settings(form: QueryDict, step: Step) -> ScatterSettings:
    if "groups" not in form:
        return steps.get_settings(step).derive_settings()
    groups = form.get("groups") == "auto" or get_integer(form, "groups", 0)
    options = Options.from_keywords(
        {} if form.get("regroup") == "defaults" else parse_options(form, Options())
    )
    basis = form.get("by", steps.get_settings(step).by)
    return replace(
        steps.get_settings(step),
        groups="auto" if groups is True else groups,
        split_by=form.get("split_by", ""),
        options=options,
        by=basis,
        periods=form.get("periods", ""),
    )


@require_POST
def create_next_step(request: Request, step_id: int) -> HttpResponse:
    """Gather, set aside, regroup or scatter the hits, depending on the submit button of the step's form."""
    step, form = get_authorized_step(request.user, step_id, Role.EXPLORER), request.POST
    settings = _parse_settings(form, step)
    if "hits" in form:
        list_query = parse_list_query(QueryDict(form.get("hits", "").removeprefix("?")))
        new_step = steps.scatter_matches(
            request.user,
            step,
            list_query.criteria,
            settings,
            list_query.everywhere,
            list_query.cluster,
            list_query.subgroup,
        )
    elif "regroup" in form:
        new_step = steps.regroup_step(request.user, step, settings)
    else:
        list_query = parse_list_query(QueryDict(form.get("criteria", "").removeprefix("?")))
        listing = StepListing(
            VisibleMarks(create_session_reader(step.session, request.user)), step, list_query
        )
        action = Step.Action.ASIDE if "aside" in form else Step.Action.GATHER
        new_step = gather_results(
            listing, action, get_integer_list(form, "clusters"), settings, parse_subgroup_keys(form)
        )
    return redirect("step", new_step.pk)


@require_POST
def join_clusters(request: Request, step_id: int) -> HttpResponse:
    step = get_authorized_step(request.user, step_id, Role.EXPLORER)
    return redirect(
        "step",
        joins.apply_join(
            request.user, step, parse_join_parameters(step, request.POST), "scatter" in request.POST
        ).pk,
    )


@require_POST
def ignore_word(request: Request, step_id: int) -> HttpResponse:
    step = get_authorized_step(request.user, step_id, Role.EXPLORER)
    get_authorized_collection(request.user, step.session.collection.slug, Role.CURATOR)
    return redirect("step", steps.ignore_word(request.user, step, request.POST.get("word", "")).pk)


@require_POST
def control_job(request: Request, step_id: int) -> HttpResponse:
    step = get_authorized_step(request.user, step_id, Role.EXPLORER)
    if step.job:
        queueing.cancel_or_retry(step.job, request.POST.get("action"))
        sessions.record_change(step.session)
    return redirect("step", step.pk)
