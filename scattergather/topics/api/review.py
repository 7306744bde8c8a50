"""A tree's health, and proposals."""

from collections.abc import Iterable
from functools import partial
from typing import Any

from ninja import Router

from scattergather.accounts.requests import ApiRequest
from scattergather.core.web.pagination import Limit, Offset, slice_items
from scattergather.core.web.preconditions import CONDITIONAL, guard_write, set_etag
from scattergather.documents.services.access import Role
from scattergather.topics import schemas
from scattergather.topics.api.paths import TREE_PATH
from scattergather.topics.models import Proposal, TreeTask
from scattergather.topics.preconditions import describe_effect, get_proposal_state
from scattergather.topics.services import health, health_checks, proposals, tree_tasks
from scattergather.topics.services.access import get_authorized_tree
from scattergather.topics.services.snapshot_cache import load_snapshot

router = Router(tags=["topic trees"])


@router.get(
    TREE_PATH + "/health",
    operation_id="scattergather_topics_api_review_get_health",
    response=schemas.HealthOut,
)
def get_health(request: ApiRequest, tree_id: int, offset: Offset = 0, limit: Limit = 50) -> dict[str, Any]:
    """Return the tree's health findings. `offset` and `limit` apply to each kind of finding."""
    tree = get_authorized_tree(request.auth, tree_id, Role.VIEWER)
    check = tree_tasks.get_latest_task(tree, TreeTask.Kind.CHECK)
    findings_by_kind = health.collect_findings(tree, load_snapshot(tree), check)
    return {
        "checked": bool(check and health_checks.is_current(tree, check)),
        "counts": {kind: len(findings) for kind, findings in findings_by_kind.items()},
        "findings": [
            vars(finding) | {"kind": kind, "remedy": finding.remedy and finding.remedy.model_dump()}
            for kind, findings in findings_by_kind.items()
            for finding in slice_items(findings, offset, limit)
        ],
    }


@router.get(
    TREE_PATH + "/proposals",
    operation_id="scattergather_topics_api_review_list_edit_proposals",
    response=list[schemas.ProposalOut],
)
def list_edit_proposals(
    request: ApiRequest,
    tree_id: int,
    status: Proposal.Status | None = None,
    offset: Offset = 0,
    limit: Limit = 50,
) -> Iterable[Proposal]:
    all_proposals = proposals.list_proposals(get_authorized_tree(request.auth, tree_id, Role.VIEWER))
    return slice_items(all_proposals.filter(status=status) if status else all_proposals, offset, limit)


@router.post(
    TREE_PATH + "/proposals",
    operation_id="scattergather_topics_api_review_propose_edit",
    response=schemas.ProposalOut,
)
def propose_edit(request: ApiRequest, tree_id: int, body: schemas.NewProposal) -> Proposal:
    return proposals.create_proposal(
        get_authorized_tree(request.auth, tree_id, Role.EXPLORER), request.auth, body.edit, body.reason
    )


@router.get(
    TREE_PATH + "/proposals/{int:proposal_id}/effect",
    operation_id="scattergather_topics_api_review_get_proposal_effect",
    response=schemas.EffectOut,
)
def get_proposal_effect(request: ApiRequest, tree_id: int, proposal_id: int) -> proposals.EditEffect:
    """Return the effect that accepting the proposal would have on the current tree."""
    tree = get_authorized_tree(request.auth, tree_id, Role.VIEWER)
    effect = proposals.compute_proposal_effect(
        tree, proposals.get_proposal(tree, proposal_id), load_snapshot(tree)
    )
    set_etag(request, describe_effect(effect))
    return effect


@router.post(
    TREE_PATH + "/proposals/{int:proposal_id}/review",
    operation_id="scattergather_topics_api_review_review_proposal",
    response=schemas.ProposalOut,
    openapi_extra=CONDITIONAL,
)
def review_proposal(
    request: ApiRequest, tree_id: int, proposal_id: int, body: schemas.ProposalReviewIn
) -> Proposal:
    """Accept or reject a proposal. If-Match takes the ETag of the proposal's effect."""
    tree = get_authorized_tree(request.auth, tree_id, Role.CURATOR)
    with guard_write(request, tree, partial(get_proposal_state, proposal_id=proposal_id)):
        return proposals.review_proposal(tree, request.auth, proposal_id, body.accept, body.comment)
