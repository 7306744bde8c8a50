"""The HTML fragment of a step's visualization, and the map's data endpoints."""

import json
from typing import Any

from django.http import HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET, require_http_methods

from clustering.errors import ClusteringError
from scattergather.accounts.requests import Request
from scattergather.core.web.requests import get_integer
from scattergather.core.web.template_filters import get_colour_class
from scattergather.documents.bitmaps import to_rows
from scattergather.documents.services.access import Role
from scattergather.errors import NotFoundError
from scattergather.exploration.sessions.services.access import get_authorized_step, get_session_role
from scattergather.exploration.steps.services import steps
from scattergather.exploration.steps.services.cards import load_headings
from scattergather.exploration.steps.services.criteria import CriteriaMatches
from scattergather.exploration.steps.services.listing import StepListing
from scattergather.exploration.steps.views.list_queries import get_authorized_listing
from scattergather.exploration.visualizations.services import (
    cluster_trees,
    maps,
    rendering,
    timelines,
    treemaps,
)

VIEWS = ("treemap", "timeline", "tree", "map")
WAIT_SECONDS = 1.5

_TABLE_BUILDERS = {
    "treemap": treemaps.build_table,
    "tree": cluster_trees.build_table,
    "map": maps.build_table,
}


def _get_matches(listing: StepListing) -> CriteriaMatches | None:
    try:
        return listing.matches
    except ClusteringError:  # The panel displays the query error.
        return None


@require_http_methods(["GET", "POST"])
def show_visualization(request: Request, step_id: int, view: str) -> HttpResponse:
    """Render the visualization `view`. A POST retries a failed one."""
    listing = get_authorized_listing(request, step_id)
    step = listing.step
    if view not in VIEWS:
        raise NotFoundError(f"There is no picture {view[:80]!r}. Choose one of {', '.join(VIEWS)}.")
    clusters = steps.load_clusters(step)
    context: dict[str, Any] = {"step": step, "view": view, "clusters": clusters}
    if view == "timeline":
        context["found"] = matches = _get_matches(listing)
        documents = matches.members if matches else listing.step_documents
        for cluster in clusters:  # For the legend of an exported image.
            cluster.size = cluster.members.intersection_cardinality(documents)
        content = timelines.compute_timeline(step.session.collection, clusters, documents)
        table: Any = [
            (period, list(zip(period["counts"], period["shares"], strict=True)))
            for period in content["periods"]
            if period["total"]
        ]
    else:
        visualization = rendering.get_visualization(step, view, WAIT_SECONDS, retry=request.method == "POST")
        matches = _get_matches(listing) if view == "treemap" else None
        if (
            matches
            and visualization.content
            and visualization.content["subclusters"]
            and not visualization.points
        ):
            visualization.delete()  # Drawn by a release that did not store the subclusters' documents.
            return redirect(request.get_full_path())
        if visualization.status != "done":
            return render(
                request, "exploration/visualizations/unfinished.html", context | {"picture": visualization}
            )
        content = visualization.content or {}
        if matches:
            context["found"] = matches
            for cluster in clusters:
                cluster.size = cluster.members.intersection_cardinality(matches.members)
            content = treemaps.filter_subclusters(content, bytes(visualization.points), matches.members)
        table = _TABLE_BUILDERS[view]([each for each in clusters if each.size or not matches], content)
    if not table:
        return render(request, "exploration/visualizations/nothing.html", context)
    coloured_clusters = [
        cluster | {"colour": "wordless" if cluster["wordless"] else get_colour_class(cluster["index"])}
        for cluster in rendering.build_cluster_outlines(clusters)
    ]
    context |= {
        "can_explore": (get_session_role(step.session, request.user) or 0) >= Role.EXPLORER,
        "content": content,
        "table": table,
        "wordless": sum(cluster.size for cluster in clusters if cluster.wordless),
        "worded": sum(cluster.size for cluster in clusters if not cluster.wordless),
        "json": json.dumps({**content, "clusters": coloured_clusters}),
    }
    return render(request, f"exploration/visualizations/{view}.html", context)


@require_GET
def get_map_points(request: Request, step_id: int) -> HttpResponse:
    step = get_authorized_step(request.user, step_id, Role.VIEWER)
    return HttpResponse(rendering.get_map_points(step), "application/octet-stream")


@require_GET
def get_map_hits(request: Request, step_id: int) -> HttpResponse:
    """Return the numbers of the documents that match the search and filters, as little-endian uint32."""
    listing = get_authorized_listing(request, step_id)
    if not (matches := _get_matches(listing)):
        return HttpResponse(status=204)
    numbers = to_rows(matches.members & listing.step_documents)
    return HttpResponse(numbers.astype("<u4").tobytes(), "application/octet-stream")


@require_GET
def get_document_title(request: Request, step_id: int) -> JsonResponse:
    step, number = get_authorized_step(request.user, step_id, Role.VIEWER), get_integer(request.GET, "doc", 0)
    heading = load_headings(step.session.collection, [number]).get(number) if number in step.members else None
    if heading is None:
        raise NotFoundError(f"Document {number} is not in step {step_id}.")
    return JsonResponse({"title": heading})
