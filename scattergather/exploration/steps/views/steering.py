"""The forms that steer a scatter. Each creates a step and shows it."""

from django.http import HttpResponse, QueryDict
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.http import require_POST
from pyroaring import BitMap

from scattergather.accounts.requests import Request
from scattergather.core.web.requests import get_integer_list, get_optional_integer
from scattergather.documents.services.access import Role
from scattergather.errors import UserError
from scattergather.exploration.annotations.services.access import create_session_reader
from scattergather.exploration.sessions.models import Step
from scattergather.exploration.sessions.services.access import get_authorized_step
from scattergather.exploration.steps.services.listing import StepListing
from scattergather.exploration.steps.services.steering import actions, rankings
from scattergather.exploration.steps.views.list_queries import get_authorized_listing, parse_subgroup_keys


def _get_step(request: Request, step_id: int) -> Step:
    return get_authorized_step(request.user, step_id, Role.EXPLORER)


def _select_documents(request: Request, listing: StepListing) -> BitMap:
    """Return the ticked rows or, if there are none, the whole list that the query string names."""
    if numbers := get_integer_list(request.POST, "number"):
        return BitMap(numbers)
    if not (listing.cluster or listing.matches):
        raise UserError("Tick some documents first.")
    return listing.members


@require_POST
def merge_clusters(request: Request, step_id: int) -> HttpResponse:
    step, form = _get_step(request, step_id), request.POST
    indexes = get_integer_list(form, "clusters")
    return redirect("step", actions.merge_clusters(request.user, step, indexes, parse_subgroup_keys(form)).pk)


@require_POST
def split_cluster(request: Request, step_id: int) -> HttpResponse:
    step, indexes = _get_step(request, step_id), get_integer_list(request.POST, "clusters")
    if len(indexes) != 1:
        raise UserError(f"Tick one group to split, not {len(indexes)}.")
    count = get_optional_integer(request.POST, "parts")
    return redirect(
        "step", actions.split_cluster(request.user, step, indexes[0], "auto" if count is None else count).pk
    )


@require_POST
def move_documents(request: Request, step_id: int) -> HttpResponse:
    """Move documents to the cluster `target`, or to a new one, and keep the list open on the new step."""
    listing, form = get_authorized_listing(request, step_id, Role.EXPLORER), request.POST
    documents, target = _select_documents(request, listing), get_optional_integer(form, "target")
    new_step = actions.move_documents(request.user, listing.step, documents, target, form.get("label", ""))
    query = _build_list_query(request.GET, listing, documents, target)
    return redirect(reverse("step", args=[new_step.pk], query=query))


def _build_list_query(
    parameters: QueryDict, listing: StepListing, moved: BitMap, target: int | None
) -> QueryDict:
    """Return the `parameters` of `listing` after a move, which may have emptied or shifted its cluster."""
    query, cluster = parameters.copy(), listing.cluster
    if cluster is None:
        return query
    remaining = listing.step_documents - moved
    indexes = [
        other.index
        for other in listing.clusters
        if other.index == target or other.members.intersect(remaining)
    ]
    if cluster.index not in indexes:
        return QueryDict()
    is_after_new_cluster = target is None and (cluster.is_remainder or cluster.wordless)
    query["cluster"] = str(indexes.index(cluster.index) + is_after_new_cluster)
    if not all(subgroup.members.intersect(remaining) for subgroup in cluster.subgroups):
        query.pop("subgroup", None)
    return query


@require_POST
def regroup_with_corrections(request: Request, step_id: int) -> HttpResponse:
    return redirect("step", actions.regroup_with_corrections(request.user, _get_step(request, step_id)).pk)


@require_POST
def group_under_headings(request: Request, step_id: int) -> HttpResponse:
    step = _get_step(request, step_id)
    lines = request.POST.get("headings", "").splitlines()
    headings = [actions.parse_heading(line) for line in lines if line.strip()]
    return redirect("step", actions.group_under_headings(request.user, step, headings).pk)


@require_POST
def reweight_words(request: Request, step_id: int) -> HttpResponse:
    step, form = _get_step(request, step_id), request.POST
    ignore, stress = (actions.split_entries(form.get(name, "")) for name in ("ignore", "stress"))
    return redirect(
        "step", actions.reweight_words(request.user, step, ignore, stress, form.getlist("restore")).pk
    )


@require_POST
def look_past_clusters(request: Request, step_id: int) -> HttpResponse:
    return redirect("step", actions.look_past_clusters(request.user, _get_step(request, step_id)).pk)


@require_POST
def rank_similar_documents(request: Request, step_id: int) -> HttpResponse:
    """Add an example (`accept`) or a counterexample (`reject`). An empty value means the selected rows."""
    listing, answer = (
        get_authorized_listing(request, step_id, Role.EXPLORER),
        "reject" if "reject" in request.POST else "accept",
    )
    number = get_optional_integer(request.POST, answer)
    documents = _select_documents(request, listing) if number is None else BitMap([number])
    accepted, rejected = (documents, BitMap()) if answer == "accept" else (BitMap(), documents)
    new_step = rankings.rank_similar_documents(listing.marks.reader, listing.step, accepted, rejected)
    return redirect(reverse("step", args=[new_step.pk], query={"ranking": ""}))


@require_POST
def scatter_top_documents(request: Request, step_id: int) -> HttpResponse:
    step, count = _get_step(request, step_id), get_optional_integer(request.POST, "count")
    reader = create_session_reader(step.session, request.user)
    return redirect("step", rankings.scatter_top_documents(reader, step, count).pk)
