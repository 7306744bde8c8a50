"""Construction of a `Scatter` from a partition: cards, typical rows and subgroups."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from clustering.corpus import Corpus
from clustering.labels import SAMPLE_SIZE, Card, build_cards
from clustering.numerics.array_types import Floats, Integers
from clustering.numerics.sampling import find_most_typical, sample_each_cluster
from clustering.scattering.results import Cluster, Scatter, Subgroup
from clustering.validation import has_terms

REMAINDER_LABEL = "Other"

_TYPICAL_ROW_COUNT = 12


class Subdivision(NamedTuple):
    """The subgroup `labels`, without gaps, of the `positions` of all rows of `cluster`."""

    cluster: int
    positions: Integers
    labels: Integers


def build_result(
    corpus: Corpus,
    rows: Integers,
    hashes: Integers,
    labels: Integers,
    fit: Floats,
    subdivisions: Sequence[Subdivision],
    remainder: int | None,
) -> Scatter:
    """Return the scatter of `rows` with `labels`, which have no gaps. Every array has shape (n_rows,).

    A subdivision into one subgroup is ignored. `remainder` is as in `describe`.
    """
    subgroup_assignments = np.full(len(rows), -1)
    if not len(rows):
        return Scatter(rows, labels, fit, (), subgroup_assignments)
    sizes = np.bincount(labels)
    cards = _build_sibling_cards(corpus, rows, hashes, labels, sizes)
    subgroups: dict[int, tuple[Subgroup, ...]] = {}
    for label, positions, parts in subdivisions:
        if len(part_sizes := np.bincount(parts)) > 1:
            subgroup_assignments[positions] = parts
            part_cards = _build_sibling_cards(corpus, rows[positions], hashes[positions], parts, part_sizes)
            subgroups[label] = tuple(map(Subgroup, part_sizes.tolist(), part_cards, strict=True))
    clusters = []
    typical_positions = find_most_typical(labels, len(sizes), fit, hashes, _TYPICAL_ROW_COUNT)
    for label, typical in enumerate(typical_positions):
        is_wordless = not fit[typical[0]] and not has_terms(corpus, rows[labels == label]).any()
        is_remainder = label == remainder and not is_wordless
        clusters.append(
            Cluster(
                int(sizes[label]),
                is_wordless,
                tuple(rows[typical].tolist()),
                replace(cards[label], label=REMAINDER_LABEL) if is_remainder else cards[label],
                is_remainder,
                subgroups.get(label, ()),
            )
        )
    return Scatter(rows, labels, fit, tuple(clusters), subgroup_assignments)


def _build_sibling_cards(
    corpus: Corpus, rows: Integers, hashes: Integers, labels: Integers, sizes: Integers
) -> list[Card]:
    samples = sample_each_cluster(labels, sizes, hashes, SAMPLE_SIZE)
    return build_cards(corpus, [rows[sample] for sample in samples], sizes.tolist())
