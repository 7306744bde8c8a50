"""The k/l join, which merges clusters that share l of their k most frequent words."""

from dataclasses import dataclass
from functools import lru_cache
from math import ceil
from typing import TYPE_CHECKING

from django.db import transaction
from pyroaring import BitMap

from clustering import join as engine
from scattergather.accounts.models import User
from scattergather.documents.bitmaps import to_rows
from scattergather.documents.models import Collection
from scattergather.documents.services.indexing import open_index
from scattergather.errors import UserError
from scattergather.exploration.sessions.models import Cluster, Step
from scattergather.exploration.steps.services import steps

if TYPE_CHECKING:
    from clustering.numerics.array_types import Integers

SUGGESTION_SAMPLE_SIZE = 6000


@dataclass(frozen=True)
class JoinParameters:
    k: int = engine.DEFAULT_K
    l: int = engine.DEFAULT_L
    keep_common: bool = False  # The paper's definition: also compare words that every cluster uses.


@dataclass(frozen=True)
class JoinedGroup:
    clusters: list[Cluster]
    words: tuple[str, ...]

    @property
    def size(self) -> int:
        return sum(cluster.size for cluster in self.clusters)

    @property
    def is_joined(self) -> bool:
        return len(self.clusters) > 1


def resolve_join_parameters(step: Step, k: int | None, l: int | None, keep_common: bool) -> JoinParameters:
    """Fill in the omitted parameters. If both `k` and `l` are None, they are chosen to suit `step`."""
    if k is None and l is None and (clusters := steps.load_clusters(step)):
        collection = step.session.collection
        k, l = _suggest_parameters(
            collection, _get_cache_key(collection, clusters), tuple(clusters), keep_common
        )
    return JoinParameters(
        engine.DEFAULT_K if k is None else k, engine.DEFAULT_L if l is None else l, keep_common
    )


def preview_join(step: Step, join: JoinParameters) -> list[JoinedGroup]:
    """Partition the clusters of `step` into joined groups, largest first. The remainder follows."""
    engine.validate_join_parameters(join.k, join.l)
    clusters = steps.load_clusters(step)
    if not clusters:
        return []
    collection = step.session.collection
    cache_key = _get_cache_key(collection, clusters)
    word_lists = _compute_word_lists(collection, cache_key, tuple(clusters), join.keep_common)
    groups = [
        JoinedGroup([clusters[index] for index in result.clusters], result.words)
        for result in engine.join(word_lists, join.k, join.l)
    ]
    return sorted(
        groups, key=lambda group: (group.clusters[0].wordless, group.clusters[0].is_remainder, -group.size)
    )


def _get_cache_key(collection: Collection, clusters: list[Cluster]) -> tuple[object, ...]:
    return open_index(collection).name, *(cluster.size for cluster in clusters)


def _list_joinable_rows(collection: Collection, clusters: tuple[Cluster, ...]) -> list[Integers]:
    """Return the rows of each cluster. The remainder has no subject to share, so it gets none."""
    return [
        to_rows(BitMap() if cluster.is_remainder else cluster.members & collection.members)
        for cluster in clusters
    ]


@lru_cache(32)
def _suggest_parameters(
    collection: Collection, cache_key: tuple[object, ...], clusters: tuple[Cluster, ...], keep_common: bool
) -> tuple[int, int]:
    from clustering.join_words import suggest_join_parameters
    from clustering.numerics.sampling import sample_by_hash

    corpus, groups = open_index(collection).corpus, _list_joinable_rows(collection, clusters)
    # The suggestion scatters its rows within a web request, so their number is bounded.
    fraction = SUGGESTION_SAMPLE_SIZE / max(sum(map(len, groups)), SUGGESTION_SAMPLE_SIZE)
    samples = [
        rows[sample_by_hash(corpus.hashes[rows], ceil(fraction * len(rows)), distinct=False)]
        for rows in groups
    ]
    return suggest_join_parameters(
        corpus, samples, _compute_word_lists(collection, cache_key, clusters, keep_common)
    )


@lru_cache(32)  # The lists do not depend on k and l, which change with every slider movement.
def _compute_word_lists(
    collection: Collection, cache_key: tuple[object, ...], clusters: tuple[Cluster, ...], keep_common: bool
) -> list[list[str]]:
    from clustering.join_words import find_join_words
    from clustering.labels import common_words

    corpus, groups = open_index(collection).corpus, _list_joinable_rows(collection, clusters)
    if keep_common:
        return common_words(corpus, groups, engine.MAX_K, keep_setwide=True)
    return find_join_words(corpus, groups)


def apply_join(user: User, step: Step, join: JoinParameters, scatter: bool = False) -> Step:
    """Create and return the joined step or, with `scatter`, a further step that gathers its largest joined
    group.
    """
    groups = preview_join(step, join)
    if not groups:
        raise UserError(f"Step {step.pk} has no documents, so there is nothing to join.")
    settings = steps.get_settings(step).derive_settings()
    with transaction.atomic():
        joined_step = steps.add_step(
            user,
            step.session,
            step,
            Step.Action.JOIN,
            f"Joined on {join.l} of {join.k} words",
            step.members,
            settings,
            k=join.k,
            l=join.l,
            keep_common=join.keep_common,
            groups=[[cluster.index for cluster in group.clusters] for group in groups],
        )
        if not scatter:
            return joined_step
        largest_index = next((index for index, group in enumerate(groups) if group.is_joined), 0)
        return steps.gather_clusters(
            user, joined_step, groups[largest_index].clusters, settings, clusters=[largest_index]
        )
