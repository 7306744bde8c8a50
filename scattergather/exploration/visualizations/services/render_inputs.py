"""The input of the functions that compute visualizations."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import clustering
from scattergather.core.jobs.services.runner import JobContext
from scattergather.documents.bitmaps import to_rows, union_bitmaps
from scattergather.documents.services.indexing import open_index
from scattergather.embeddings.services import basis_selection
from scattergather.exploration.sessions.models import Cluster, Scatter, Step
from scattergather.exploration.steps.services.feature_spaces import load_feature_space
from scattergather.exploration.steps.services.settings import ScatterSettings

if TYPE_CHECKING:
    from clustering.numerics.array_types import Integers


@dataclass(frozen=True)
class RenderInput:
    scatter: Scatter
    settings: ScatterSettings
    clusters: list[Cluster]  # Without empty and wordless clusters, and without excluded documents.
    context: JobContext
    splits: dict[str, Any] | None  # None if a withdrawn document may have supplied their words.

    @cached_property
    def corpus(self) -> clustering.Corpus:
        """The corpus with the word weights of the scatter's steps, which all have the same."""
        step = Step.all_objects.filter(scatter=self.scatter).earliest("pk")
        corpus = open_index(self.scatter.collection).corpus
        return load_feature_space(step, corpus, with_embeddings=False).corpus

    @cached_property
    def embedding_arguments(self) -> dict[str, Any]:
        """The embedding keyword arguments for `clustering.scatter`. Empty if it is to use only words."""
        collection, basis = self.scatter.collection, self.settings.by
        members = union_bitmaps(cluster.members for cluster in self.clusters)
        # The step needed only the vectors of its sample, but a picture shows other documents too.
        basis = basis_selection.resolve_basis(collection, members, basis or basis_selection.WORDS, basis)
        return basis_selection.build_scatter_arguments(collection, basis)

    def build_partition(self) -> tuple[Integers, Integers]:
        """Return the documents' rows and, for each row, the index of its cluster in `clusters`."""
        import numpy as np

        members = [to_rows(cluster.members) for cluster in self.clusters]
        return np.concatenate(members), np.repeat(np.arange(len(members)), [len(rows) for rows in members])
