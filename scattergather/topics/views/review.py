"""A tree's health, its proposals and its history."""

from contextlib import nullcontext
from functools import partial
from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_GET, require_POST

from scattergather.accounts.requests import Request
from scattergather.core.web.pagination import get_page
from scattergather.core.web.preconditions import guard_write
from scattergather.core.web.requests import get_integer
from scattergather.documents.services.access import Role
from scattergather.exploration.steps.services.cards import load_headings
from scattergather.topics.models import Proposal, Tree, TreeTask
from scattergather.topics.preconditions import describe_effect, describe_remedy, get_proposal_state
from scattergather.topics.services import (
    actions,
    health,
    health_checks,
    history,
    operation_log,
    proposals,
    tree_tasks,
)
from scattergather.topics.services.access import get_authorized_tree
from scattergather.topics.services.snapshot_cache import load_snapshot
from scattergather.topics.snapshots import Snapshot

FINDING_PREVIEW_COUNT = 5
PAGE_SIZE = 50
PROPOSAL_PAGE_SIZE = 20
FINDING_KINDS = {
    "unfiled": ("Unfiled documents", "In no topic, and not left so on purpose."),
    "empty": ("Empty topics", "No documents are in them or below them."),
    "oversized": ("Oversized topics", "They hold far more documents than the others."),
    "overlapping": ("Overlapping topics", "They share most of their documents, or of their words."),
    "duplicate_labels": ("Duplicate labels", "A reader could not tell these topics apart."),
    "misfits": ("Misfit documents", "Much closer to another topic than to their own."),
    "missing_notes": ("Missing scope notes", "A note says what belongs in a topic. The broadest come first."),
}
KINDS_REQUIRING_CHECK = ("overlapping", "misfits")


def _render_page(request: Request, tree: Tree, name: str, **context: Any) -> HttpResponse:
    return render(request, f"topics/{name}.html", {"tree": tree, "collection": tree.collection, **context})


@require_GET
def show_health(request: Request, tree_id: int) -> HttpResponse:
    tree = get_authorized_tree(request.user, tree_id, Role.VIEWER)
    snapshot, check, selected_kind = (
        load_snapshot(tree),
        tree_tasks.get_latest_task(tree, TreeTask.Kind.CHECK),
        request.GET.get("kind"),
    )
    sections = [
        _build_section(
            request,
            tree,
            snapshot,
            kind,
            findings,
            PAGE_SIZE if kind == selected_kind else FINDING_PREVIEW_COUNT,
        )
        | {"checked": kind not in KINDS_REQUIRING_CHECK or bool(check and check.result)}
        for kind, findings in health.collect_findings(tree, snapshot, check).items()
    ]
    outdated = not (check and health_checks.is_current(tree, check))
    selected_kind = selected_kind if selected_kind in FINDING_KINDS else None
    return _render_page(
        request,
        tree,
        "health",
        state=snapshot,
        sections=sections,
        only=selected_kind,
        check=check,
        outdated=outdated,
    )


def _build_section(
    request: Request,
    tree: Tree,
    snapshot: Snapshot,
    kind: str,
    findings: list[health.HealthFinding],
    page_size: int,
) -> dict[str, Any]:
    """Return the template context for `findings`. If `page_number` is None, include only a preview."""
    page = get_page(request, findings, page_size)
    headings = load_headings(
        tree.collection, [finding.document for finding in page if finding.document is not None]
    )
    title, explanation = FINDING_KINDS[kind]
    members = tree.collection.members
    return {
        "kind": kind,
        "title": title,
        "meaning": explanation,
        "count": sum(finding.count for finding in findings),
        "page": page,
        "rows": [
            (
                finding,
                "" if finding.document is None else headings.get(finding.document),
                describe_remedy(snapshot, members, finding.remedy),
            )
            for finding in page
        ],
    }


@require_POST
def apply_remedy(request: Request, tree_id: int) -> HttpResponse:
    tree = get_authorized_tree(request.user, tree_id, Role.CURATOR)
    remedy = actions.parse_action(request.POST.get("remedy", ""))
    with guard_write(
        request, tree, lambda _: describe_remedy(load_snapshot(tree), tree.collection.members, remedy)
    ):
        operation = actions.perform_action(tree, request.user, remedy).operation
    messages.success(request, f"{operation.summary if operation else 'Nothing changed'}.")
    return redirect(reverse("tree-health", args=[tree.pk], query=request.GET))


@require_POST
def request_check(request: Request, tree_id: int) -> HttpResponse:
    health_checks.request_check(get_authorized_tree(request.user, tree_id, Role.EXPLORER), request.user)
    return redirect("tree-health", tree_id)


@require_GET
def show_proposals(request: Request, tree_id: int) -> HttpResponse:
    tree = get_authorized_tree(request.user, tree_id, Role.VIEWER)
    snapshot, all_proposals, decided = (
        load_snapshot(tree),
        proposals.list_proposals(tree),
        "decided" in request.GET,
    )
    selected = (
        all_proposals.exclude(status=Proposal.Status.OPEN)
        if decided
        else all_proposals.filter(status=Proposal.Status.OPEN).reverse()
    )
    page = get_page(request, selected, PROPOSAL_PAGE_SIZE)
    effects = [
        None if decided else proposals.compute_proposal_effect(tree, proposal, snapshot) for proposal in page
    ]
    rows = [
        (proposal, effect, effect and describe_effect(effect))
        for proposal, effect in zip(page, effects, strict=True)
    ]
    return _render_page(request, tree, "proposals", page=page, rows=rows, decided=decided)


@require_POST
def review_proposal(request: Request, tree_id: int, proposal_id: int) -> HttpResponse:
    tree = get_authorized_tree(request.user, tree_id, Role.CURATOR)
    accept, comment = request.POST.get("verdict") == "accept", request.POST.get("comment", "")
    guard = guard_write(request, tree, partial(get_proposal_state, proposal_id=proposal_id))
    with guard if accept else nullcontext():  # A rejection overwrites nothing.
        proposal = proposals.review_proposal(tree, request.user, proposal_id, accept, comment)
    messages.success(request, f"The proposal has been {proposal.status}.")
    return redirect("tree-proposals", tree.pk)


@require_GET
def show_history(request: Request, tree_id: int) -> HttpResponse:
    tree = get_authorized_tree(request.user, tree_id, Role.VIEWER)
    snapshot, topic = load_snapshot(tree), get_integer(request.GET, "topic", 0) or None
    filter_topic = snapshot.get_topic(topic) if topic else None
    page = get_page(request, history.list_operation_numbers(tree, topic), PAGE_SIZE)
    rows = [
        (
            operation,
            operation_log.format_operation_author(operation),
            history.can_revert(operation, request.user),
        )
        for operation in history.list_operations(tree).filter(number__in=list(page))
    ]
    return _render_page(request, tree, "history", state=snapshot, about=filter_topic, page=page, rows=rows)
