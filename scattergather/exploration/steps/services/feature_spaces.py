"""The engine's view of a step's documents: its basis, its word weights and the scatters it looks past."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from pyroaring import BitMap

import clustering
from scattergather.documents.bitmaps import to_bitmap, to_rows
from scattergather.embeddings.services import basis_selection
from scattergather.exploration.sessions.models import Cluster, Step
from scattergather.exploration.steps.services import steps

if TYPE_CHECKING:
    from clustering.numerics.array_types import Integers
    from clustering.steering import FeatureSpace


def load_feature_space(step: Step, corpus: clustering.Corpus, with_embeddings: bool = True) -> FeatureSpace:
    from clustering.steering import FeatureSpace

    settings = steps.get_settings(step)
    basis = settings.by if with_embeddings else basis_selection.WORDS
    if basis and step.action in (Step.Action.HEADINGS, Step.Action.SIMILAR):
        # The classifier needs nearly all vectors, whereas a step requires only those of its sample.
        basis = basis_selection.resolve_basis(step.session.collection, step.members, basis, basis)
    arguments = basis_selection.build_scatter_arguments(step.session.collection, basis)
    space = FeatureSpace(corpus, to_rows(step.members), **arguments)
    space = space.reweight_words(list(settings.ignored_words), list(settings.stressed_words))
    for scatter_id in step.removed_scatters:
        clusters = Cluster.objects.filter(scatter=scatter_id, wordless=False, is_remainder=False)
        space = space.remove_partition(
            label_rows(space.rows, list(clusters.values_list("members", flat=True)))
        )
    return space


def label_rows(rows: Integers, groups: Sequence[BitMap]) -> Integers:
    """Return, for each of the ascending `rows`, the index of its entry in the disjoint `groups`, or -1."""
    import numpy as np

    labels, documents = np.full(len(rows), -1), to_bitmap(rows)
    for label, members in enumerate(groups):
        labels[np.searchsorted(rows, to_rows(members & documents))] = label
    return labels
