"""The view models of a step's cluster cards."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models.functions import Left

from scattergather.core.batching import iter_batches
from scattergather.documents.models import Collection
from scattergather.exploration.sessions.models import Cluster

MAX_CARD_TITLE_COUNT = 3
MAX_HEADING_LENGTH = 160
UNSCROLLED_CARD_COUNT = 8  # Two rows of four, at 1440 × 900.


@dataclass(frozen=True)
class ClusterCardView:
    cluster: Cluster
    share: float
    terms: list[dict[str, Any]]
    titles: list[tuple[int, str]]  # (document number, heading)


def build_cards(
    collection: Collection, clusters: Sequence[Cluster], use_frequent_terms: bool = False
) -> list[ClusterCardView]:
    headings = load_headings(collection, [number for cluster in clusters for number in cluster.typical])
    total_size = sum(cluster.size for cluster in clusters) or 1
    cards = []
    for cluster in clusters:
        distinct_titles: dict[str, tuple[int, str]] = {}
        for number in filter(headings.__contains__, cluster.typical):
            distinct_titles.setdefault(
                headings[number].casefold().removeprefix("re: "), (number, headings[number])
            )
        titles = list(distinct_titles.values())[:MAX_CARD_TITLE_COUNT]
        cards.append(
            ClusterCardView(
                cluster,
                cluster.size / total_size,
                cluster.frequent if use_frequent_terms else cluster.terms,
                titles,
            )
        )
    return cards


def is_crowded(clusters: Sequence[Cluster]) -> bool:
    """Return whether the cards fit two rows only if those with subgroups are one column wide."""
    widths = [
        2 if cluster.subgroups else 1
        for cluster in clusters
        if not (cluster.is_remainder or cluster.wordless)
    ]
    return len(widths) <= UNSCROLLED_CARD_COUNT < sum(widths)


def load_headings(collection: Collection, numbers: list[int]) -> dict[int, str]:
    """Return the heading of each document in `numbers`. Only prefixes are read, as texts can be very long."""
    headings: dict[int, str] = {}
    members = collection.members
    for batch in iter_batches(number for number in numbers if number in members):
        prefixes = Left("title", MAX_HEADING_LENGTH), Left("text", MAX_HEADING_LENGTH)
        rows = (
            collection.get_documents().filter(number__in=batch).values_list("number", *prefixes, "source_id")
        )
        headings |= {
            number: " ".join((title or text.strip() or source_id).split())
            for number, title, text, source_id in rows
        }
    return headings
