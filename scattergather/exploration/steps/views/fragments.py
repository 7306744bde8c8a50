"""Lazily loaded fragments of a step's page."""

from dataclasses import replace
from typing import Any

from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_GET

from scattergather.accounts.requests import Request
from scattergather.documents.services import indexing
from scattergather.errors import ConflictError
from scattergather.exploration.steps.services import explanations, facets
from scattergather.exploration.steps.services.listing import CollectionListing
from scattergather.exploration.steps.views.histograms import build_histogram, build_histograms
from scattergather.exploration.steps.views.list_queries import get_authorized_listing, get_listing

INITIAL_VALUE_COUNT = 5
EXPANDED_VALUE_COUNT = 30
SIMILAR_DOCUMENT_COUNT = 6
CARD_LINE_LENGTH = 32  # Characters.


def _include_selected_values(listing: CollectionListing, facet: facets.Facet) -> facets.Facet:
    """Return `facet` with the selected values added, even if they are not among the most frequent."""
    selected_values = listing.list_query.criteria.fields.get(facet.name, [])
    missing_values = [value for value in selected_values if value not in dict(facet.values)]
    if not missing_values:
        return facet
    value_counts = facets.count_field_values(
        listing.marks.reader.collection, listing.unfiltered, facet.name, missing_values
    )
    return replace(facet, values=[*value_counts, *facet.values])


@require_GET
def show_filters(request: Request, step_id: int | None = None, slug: str = "") -> HttpResponse:
    listing = get_listing(request, step_id, slug)
    collection, members = listing.marks.reader.collection, listing.unfiltered
    context: dict[str, Any] = {"listing": listing, "reader": listing.marks.reader}
    try:
        visible_facets = facets.compute_facets(
            collection, members, INITIAL_VALUE_COUNT, list(listing.list_query.criteria.fields)
        )
        names = {facet.name for facet in visible_facets}
        context |= {
            "years": build_histogram(facets.count_by_year(collection, members)),
            "facets": [_include_selected_values(listing, facet) for facet in visible_facets],
            "other_fields": [name for name in facets.list_field_names(collection) if name not in names],
            "split_fields": [] if step_id is None else indexing.list_split_fields(collection),
        }
    except ConflictError as error:
        context["problem"] = str(error)
    return render(request, "exploration/steps/filters/fields.html", context)


@require_GET
def show_facet(request: Request, step_id: int | None = None, slug: str = "") -> HttpResponse:
    listing, parameters = get_listing(request, step_id, slug), request.GET
    name, substring = parameters.get("field", ""), parameters.get("containing", "")
    field_facet = facets.compute_facet(
        listing.marks.reader.collection, listing.unfiltered, name, EXPANDED_VALUE_COUNT, substring
    )
    context = {"listing": listing, "facet": _include_selected_values(listing, field_facet), "whole": True}
    return render(
        request,
        f"exploration/steps/filters/{'values' if 'containing' in parameters else 'facet'}.html",
        context,
    )


def _fit_to_line(traits: list[facets.DistinctiveValue]) -> list[facets.DistinctiveValue]:
    """Return the `traits` that fit in CARD_LINE_LENGTH characters, or else the first."""
    fitting_traits, remaining_length = [], CARD_LINE_LENGTH
    for trait in traits:
        if len(trait.value) <= remaining_length:
            fitting_traits.append(trait)
            remaining_length -= len(trait.value) + len(" · ")
    return fitting_traits or traits[:1]


@require_GET
def show_profiles(request: Request, step_id: int) -> HttpResponse:
    listing = get_authorized_listing(request, step_id)
    try:
        cluster_profiles = facets.get_profiles(listing.step.session.collection, listing.groups)
    except ConflictError:  # The filter column displays the error.
        cluster_profiles = []
    traits = [_fit_to_line(profile.traits) for profile in cluster_profiles]
    cards = list(zip(build_histograms([profile.years for profile in cluster_profiles]), traits, strict=True))
    return render(request, "exploration/steps/profiles.html", {"cards": cards, "step": listing.step})


@require_GET
def show_document_details(request: Request, step_id: int, number: int) -> HttpResponse:
    listing = get_authorized_listing(request, step_id)
    reader = listing.marks.reader
    context: dict[str, Any] = {"step": listing.step}
    try:
        similar = explanations.find_similar_documents(
            reader.collection,
            reader.require_document(number),
            reader.accessible_documents,
            SIMILAR_DOCUMENT_COUNT,
        )
        context["similar"] = [(document, listing.find_cluster(document.number)) for document, _ in similar]
        context["place"] = (
            explanations.explain_assignment(listing, number) if listing.find_cluster(number) else None
        )
    except ConflictError as error:
        context["problem"] = str(error)
    return render(request, "exploration/steps/panels/about.html", context)
