"""Accuracy checks of a tree's placements."""

from datetime import datetime
from typing import Any

from django.db.models import QuerySet
from ninja import Field, Router, Schema

from scattergather.accounts.requests import ApiRequest
from scattergather.core.web.pagination import Limit, Offset, slice_items
from scattergather.core.web.schemas import RequestBody
from scattergather.documents.services.access import Role
from scattergather.exploration.steps.services.cards import load_headings
from scattergather.publishing.models import AccuracyCheck
from scattergather.publishing.services import accuracy
from scattergather.topics.services.access import get_authorized_tree
from scattergather.topics.services.snapshot_cache import load_snapshot

router = Router(tags=["publishing"])

CHECKS_PATH = "/trees/{tree_id}/accuracy/checks"
PLACEMENTS_PATH = CHECKS_PATH + "/{int:check_id}/placements"


class EstimateOut(Schema):
    accuracy: float
    interval: tuple[float, float] = Field(description="The 95% Wilson score interval.")
    checked_count: int
    right_count: int


class TreeAccuracyOut(Schema):
    placement_count: int
    estimate: EstimateOut | None = Field(description="Null unless exactly these placements were sampled.")


class NewAccuracyCheck(RequestBody):
    sample_size: int = accuracy.DEFAULT_SAMPLE_SIZE


class AccuracyCheckOut(Schema):
    id: int
    created_at: datetime
    population_size: int
    sample_size: int
    checked_count: int
    right_count: int


class SampledPlacementOut(Schema):
    index: int
    document: int = Field(description="The document's number.")
    title: str
    topic: int
    label: str
    is_right: bool | None


class Verdict(RequestBody):
    is_right: bool


@router.get("/trees/{tree_id}/accuracy", operation_id="get_tree_accuracy", response=TreeAccuracyOut)
def get_tree_accuracy(request: ApiRequest, tree_id: int) -> dict[str, Any]:
    """Return the estimate that a release made now would state."""
    tree = get_authorized_tree(request.auth, tree_id, Role.VIEWER)
    population = accuracy.load_population(tree)
    return {"placement_count": population.size, "estimate": accuracy.estimate_accuracy(tree, population)}


@router.get(CHECKS_PATH, operation_id="list_accuracy_checks", response=list[AccuracyCheckOut])
def list_accuracy_checks(
    request: ApiRequest, tree_id: int, offset: Offset = 0, limit: Limit = 50
) -> QuerySet[AccuracyCheck]:
    tree = get_authorized_tree(request.auth, tree_id, Role.VIEWER)
    return slice_items(accuracy.list_checks(tree), offset, limit)


@router.post(CHECKS_PATH, operation_id="start_accuracy_check", response=AccuracyCheckOut)
def start_accuracy_check(request: ApiRequest, tree_id: int, body: NewAccuracyCheck) -> AccuracyCheck:
    """Draw a random sample of the current placements, or return their incomplete check if there is one."""
    tree = get_authorized_tree(request.auth, tree_id, Role.CURATOR)
    return accuracy.start_check(tree, request.auth, body.sample_size)


@router.get(PLACEMENTS_PATH, operation_id="list_sampled_placements", response=list[SampledPlacementOut])
def list_sampled_placements(
    request: ApiRequest, tree_id: int, check_id: int, offset: Offset = 0, limit: Limit = 1000
) -> list[dict[str, Any]]:
    tree = get_authorized_tree(request.auth, tree_id, Role.VIEWER)
    visible = accuracy.list_visible_placements(tree, accuracy.get_check(tree, check_id))
    placements, snapshot = slice_items(visible, offset, limit), load_snapshot(tree)
    headings = load_headings(tree.collection, [placement.document for placement in placements])
    return [
        {
            "index": placement.index,
            "document": placement.document,
            "title": headings[placement.document],
            "topic": placement.topic,
            "label": snapshot.get_label(placement.topic),
            "is_right": placement.is_right,
        }
        for placement in placements
    ]


@router.put(
    PLACEMENTS_PATH + "/{int:placement_index}",
    operation_id="mark_sampled_placement",
    response=AccuracyCheckOut,
)
def mark_sampled_placement(
    request: ApiRequest, tree_id: int, check_id: int, placement_index: int, body: Verdict
) -> AccuracyCheck:
    tree = get_authorized_tree(request.auth, tree_id, Role.CURATOR)
    accuracy.record_verdict(tree, accuracy.get_check(tree, check_id), placement_index, body.is_right)
    return accuracy.get_check(tree, check_id)
