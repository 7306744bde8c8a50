"""Accuracy checks: simple random samples of a tree's placements, which curators mark right or wrong.

A check applies only to the exact set of placements that it was drawn from, which a digest identifies.
"""

import random
from bisect import bisect_right
from collections.abc import Iterable
from hashlib import blake2b
from itertools import accumulate

from django.db import transaction
from django.db.models import QuerySet

from scattergather.accounts.models import User
from scattergather.documents.models import Collection
from scattergather.errors import ConflictError, NotFoundError, UserError
from scattergather.publishing.estimates import AccuracyEstimate
from scattergather.publishing.models import AccuracyCheck, SampledPlacement
from scattergather.topics.models import Tree
from scattergather.topics.services import operation_log
from scattergather.topics.services.snapshot_cache import load_snapshot
from scattergather.topics.snapshots import Snapshot

MIN_SAMPLE_SIZE, DEFAULT_SAMPLE_SIZE, MAX_SAMPLE_SIZE = 10, 50, 1000

type Placement = tuple[int, int]  # (document number, topic id)


class PlacementPopulation:
    """The placements of the visible documents of `collection` in `snapshot`, in a canonical order."""

    def __init__(self, collection: Collection, snapshot: Snapshot) -> None:
        members = collection.members
        self._groups = [
            (topic_id, documents)
            for topic_id in sorted(snapshot.live)
            if (documents := snapshot.topics[topic_id].members & members)
        ]
        self._offsets = [0, *accumulate(len(documents) for _, documents in self._groups)]
        self.size = self._offsets[-1]
        hasher = blake2b(digest_size=16)
        for topic_id, documents in self._groups:
            hasher.update(f"{topic_id}:{len(documents)}:".encode())
            hasher.update(documents.to_array())
        self.digest = hasher.hexdigest()

    def draw_sample(self, sample_size: int, excluded: set[Placement]) -> list[Placement]:
        """Return up to `sample_size` distinct placements outside `excluded`, in random order."""
        indexes = random.sample(range(self.size), min(self.size, sample_size + len(excluded)))
        placements = map(self._get_placement, indexes)
        return [placement for placement in placements if placement not in excluded][:sample_size]

    def _get_placement(self, index: int) -> Placement:
        group_index = bisect_right(self._offsets, index) - 1
        topic_id, documents = self._groups[group_index]
        return documents[index - self._offsets[group_index]], topic_id


def load_population(tree: Tree) -> PlacementPopulation:
    return PlacementPopulation(tree.collection, load_snapshot(tree))


def list_checks(tree: Tree) -> QuerySet[AccuracyCheck]:
    return AccuracyCheck.objects.filter(tree=tree).prefetch_related("placements").order_by("-pk")


def get_check(tree: Tree, check_id: int) -> AccuracyCheck:
    if (check := list_checks(tree).filter(pk=check_id).first()) is None:
        raise NotFoundError(f"Accuracy check {check_id} does not exist in tree {tree.pk}.")
    return check


def pool_checks(checks: Iterable[AccuracyCheck]) -> AccuracyEstimate | None:
    """Return the estimate from the complete ones among `checks`, or None if there is none.

    An incomplete check is ignored, because the skipped placements may be the difficult ones.
    """
    complete = [check for check in checks if check.is_complete]
    if not complete:
        return None
    return AccuracyEstimate(
        sum(check.checked_count for check in complete), sum(check.right_count for check in complete)
    )


def estimate_accuracy(tree: Tree, population: PlacementPopulation) -> AccuracyEstimate | None:
    """Pool every check of `population`, so that sampling again cannot replace an unfavorable result."""
    return pool_checks(list_checks(tree).filter(digest=population.digest))


@transaction.atomic
def start_check(tree: Tree, user: User, sample_size: int = DEFAULT_SAMPLE_SIZE) -> AccuracyCheck:
    """Sample placements that no earlier check drew. If a check of them is incomplete, return it instead."""
    if not MIN_SAMPLE_SIZE <= sample_size <= MAX_SAMPLE_SIZE:
        raise UserError(
            f"The sample size must be from {MIN_SAMPLE_SIZE} to {MAX_SAMPLE_SIZE:,}, not {sample_size:,}."
        )
    operation_log.lock_tree(tree)
    population = load_population(tree)
    if not population.size:
        raise ConflictError(f"No documents are filed in “{tree.name}”, so there is nothing to check.")
    for check in list_checks(tree).filter(digest=population.digest):
        if not check.is_complete:
            return check
    sampled = SampledPlacement.objects.filter(sample__tree=tree, sample__digest=population.digest)
    placements = population.draw_sample(sample_size, set(sampled.values_list("document", "topic")))
    if not placements:
        raise ConflictError(f"Every placement in “{tree.name}” has already been checked.")
    check = AccuracyCheck.objects.create(
        tree=tree, author=user, digest=population.digest, population_size=population.size
    )
    SampledPlacement.objects.bulk_create(
        SampledPlacement(sample=check, index=index, document=document, topic=topic)
        for index, (document, topic) in enumerate(placements)
    )
    return get_check(tree, check.pk)


def list_visible_placements(tree: Tree, check: AccuracyCheck) -> list[SampledPlacement]:
    members = tree.collection.members
    return [placement for placement in check.placements.order_by("index") if placement.document in members]


def record_verdict(tree: Tree, check: AccuracyCheck, index: int, is_right: bool) -> None:
    placement = check.placements.filter(index=index).first()
    if placement is None or placement.document not in tree.collection.members:
        raise NotFoundError(f"Accuracy check {check.pk} has no placement with index {index}.")
    placement.is_right = is_right
    placement.save(update_fields=["is_right"])
