from itertools import takewhile

from django import template
from django.urls import reverse

from scattergather.core.languages import get_language_name
from scattergather.core.option_fields import OptionField
from scattergather.embeddings.services import basis_selection
from scattergather.embeddings.services.availability import (
    find_and_refresh_embedding,
    get_scatter_unavailable_reason,
)
from scattergather.exploration.sessions.models import Step
from scattergather.exploration.steps.preconditions import get_session_state
from scattergather.exploration.steps.services.facets import Facet
from scattergather.exploration.steps.services.listing import CollectionListing, StepListing

MAX_FACET_LINE_LENGTH = 24  # Characters, in the filter column.
MAX_TOP_CLUSTER_COUNT = 6

register = template.Library()
register.filter("session_state", get_session_state)


@register.filter(name="list_url")
def get_list_url(listing: CollectionListing) -> str:
    """Return the URL of the page of `listing`. Its export, filter and mark routes are below it."""
    if isinstance(listing, StepListing):
        return reverse("step", args=[listing.step.pk])
    return reverse("documents", args=[listing.marks.reader.collection.slug])


@register.filter
def replace_underscores(field: str) -> str:
    return field.replace("_", " ")


@register.filter
def format_field_value(value: str, field: str) -> str:
    """Return `value`, or the language's name if `field` holds a language code."""
    return get_language_name(value) if field.lower() == "language" else value


@register.filter
def split_common_prefix(facet: Facet) -> list[tuple[str, str, str, int]]:
    """Return (value, prefix common to the long values, remainder, count) for each value of `facet`.

    Otherwise a narrow column would read "Proceedings of the…" on every line.
    """
    long_values = [value for value, _ in facet.values if len(value) > MAX_FACET_LINE_LENGTH]
    columns = (
        zip(*(value.split(" ")[:-1] for value in long_values), strict=False) if len(long_values) > 1 else ()
    )
    common_prefix = "".join(
        f"{words[0]} " for words in takewhile(lambda words: len(set(words)) == 1, columns)
    )
    rows = []
    for value, count in facet.values:
        prefix = common_prefix if value in long_values else ""
        rows.append((value, prefix, format_field_value(value.removeprefix(prefix), facet.name), count))
    return rows


@register.filter
def list_top_clusters(hit_counts: list[int]) -> list[tuple[int, int]]:
    """Return (cluster index, hit count) for the clusters with the most hits."""
    return sorted(
        ((index, count) for index, count in enumerate(hit_counts) if count), key=lambda pair: -pair[1]
    )[:MAX_TOP_CLUSTER_COUNT]


@register.simple_tag
def get_basis_option(step: Step) -> OptionField | None:
    """Return the "Group by" option, or None if the step's documents have no usable embeddings."""
    if get_scatter_unavailable_reason(find_and_refresh_embedding(step.session.collection), step.members):
        return None
    selected_basis = step.settings.get("by") or basis_selection.WORDS
    help_text = "Meaning brings together documents that say the same in other words or languages."
    return OptionField("by", "choice", selected_basis, "Group by", help_text, basis_selection.BASES)
