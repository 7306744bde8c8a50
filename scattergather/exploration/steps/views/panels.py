"""The side panel of a step's page: a document list, the reader or a steering tool, selected by the URL."""

from dataclasses import replace
from typing import Any

from django.http import QueryDict

from clustering.errors import ClusteringError
from clustering.join import MAX_K
from scattergather.accounts.requests import Request
from scattergather.core.web.requests import get_integer, get_optional_integer
from scattergather.documents.services import lookup, presentation
from scattergather.errors import ConflictError
from scattergather.exploration.sessions.models import Cluster, Step
from scattergather.exploration.steps.services import joins
from scattergather.exploration.steps.services.document_list import PAGE_SIZE, build_document_list
from scattergather.exploration.steps.services.listing import CollectionListing, ListQuery, StepListing
from scattergather.exploration.steps.services.steering import rankings
from scattergather.exploration.steps.services.steering.rankings import RankingListing
from scattergather.exploration.steps.views.list_queries import pin_marks_version

PanelContext = dict[str, Any]


def build_panel(request: Request, listing: CollectionListing) -> PanelContext:
    """Return the panel's context, or {} for no panel. Query and index errors are shown in the panel."""
    pin_marks_version(request, listing)
    if isinstance(listing, StepListing) and listing.clusters:
        if "headings" in request.GET:
            return {"template": "exploration/steps/panels/headings.html"}
        if "words" in request.GET:
            return {"template": "exploration/steps/panels/words.html"}
        if "ranking" in request.GET:
            return _build_ranking_panel(request, RankingListing(listing.marks, listing.step, ListQuery()))
    list_query, parameters = listing.list_query, request.GET
    if isinstance(listing, StepListing) and list_query.cluster is not None and not listing.clusters:
        return {}
    context = {"listing": listing, "query": list_query.criteria.query, "cluster": listing.cluster}
    has_list = bool(
        list_query.criteria or listing.cluster or "list" in parameters or not isinstance(listing, StepListing)
    )
    try:
        if "join" in parameters and isinstance(listing, StepListing) and listing.clusters:
            return _build_join_panel(listing.step, parameters)
        if "doc" in parameters:
            return context | _build_reader_panel(listing, get_integer(parameters, "doc", 0), has_list)
        return context | _build_list_panel(request, listing) if has_list else {}
    except (ClusteringError, ConflictError) as error:
        return {
            "template": "exploration/steps/panels/problem.html",
            "query": context["query"],
            "problem": str(error),
        }


def parse_join_parameters(step: Step, form: QueryDict) -> joins.JoinParameters:
    k, l = get_optional_integer(form, "k"), get_optional_integer(form, "l")
    join = joins.resolve_join_parameters(step, k, l, "keep_common" in form)
    # Clamp l to k, so that no slider position is invalid.
    return replace(join, l=min(join.k, join.l))


def _build_join_panel(step: Step, parameters: QueryDict) -> PanelContext:
    join = parse_join_parameters(step, parameters)
    groups = [group for group in joins.preview_join(step, join) if group.is_joined]
    return {"template": "exploration/steps/panels/join.html", "join": join, "groups": groups, "most_k": MAX_K}


def _build_ranking_panel(request: Request, listing: RankingListing) -> PanelContext:
    context = {"listing": listing, "is_ranking": True}
    if "doc" in request.GET:
        return context | _build_reader_panel(listing, get_integer(request.GET, "doc", 0), has_list=True)
    accepted, rejected = rankings.get_examples(listing.step)
    return context | {
        "template": "exploration/steps/panels/ranking.html",
        "documents": build_document_list(request, listing.marks, listing.rows),
        "accepted_count": len(accepted),
        "rejected_count": len(rejected),
        "default_count": rankings.get_default_count(listing.step),
    }


def _build_list_panel(request: Request, listing: CollectionListing) -> PanelContext:
    def load_clusters(numbers: list[int]) -> dict[int, Cluster | None]:
        return {} if listing.cluster else {number: listing.find_cluster(number) for number in numbers}

    return {
        "template": "exploration/steps/panels/list.html",
        "documents": build_document_list(
            request, listing.marks, listing.rows, listing.highlights, load_clusters
        ),
        "notes": listing.marks.list_group_notes([listing.members])[0],
        "is_outdated": listing.is_outdated(),
    }


def _build_reader_panel(listing: CollectionListing, number: int, has_list: bool) -> PanelContext:
    reader, rows = listing.marks.reader, listing.rows if has_list else None
    document = lookup.get_document_by_number(reader.collection, reader.require_document(number))
    cluster = listing.find_cluster(number)
    terms = [term["text"] for term in cluster.terms] if cluster else []
    context = {
        "template": "exploration/steps/panels/reader.html",
        "shown": presentation.highlight_document(
            reader.collection, document, listing.list_query.criteria.query or terms
        ),
        "marked": listing.marks.list_document_marks([number])[0],
        "home": cluster,
    }
    if rows is None:
        return context
    # The document may not be in the list: a similar document, or one just read under the Unread filter.
    position = next(iter((rows == number).nonzero()[0].tolist()), -1)
    return context | {
        "place": position + 1,
        "total": len(rows),
        "list_page": max(position, 0) // PAGE_SIZE + 1,
        "previous": str(rows[position - 1]) if position > 0 else "",
        "next": str(rows[position + 1]) if position + 1 < len(rows) else "",
    }
