"""A tree's inbox, and a curator's decisions in it."""

from django.contrib import messages
from django.http import HttpResponse, JsonResponse, QueryDict
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_GET, require_POST

from scattergather.accounts.requests import Request
from scattergather.classification.services import inbox_rows, inboxes, proposed_topics, triage
from scattergather.core.web.requests import get_integer, get_integer_list, parse_integer
from scattergather.documents.services.access import Role
from scattergather.errors import UserError
from scattergather.exploration.annotations.services.access import get_authorized_reader
from scattergather.exploration.annotations.services.marks import VisibleMarks
from scattergather.exploration.steps.services.cards import load_headings
from scattergather.exploration.steps.services.document_list import build_document_list
from scattergather.topics.models import Operation, Tree
from scattergather.topics.services.access import get_authorized_tree
from scattergather.topics.services.snapshot_cache import load_snapshot

PAGE_SIZE = 25
TYPICAL_DOCUMENT_COUNT = 3
MAX_TOPIC_CHOICES = 5000
MIN_CONFIDENCE_PERCENTS = (50, 70, 80, 90)


def _parse_filter(data: QueryDict) -> inboxes.InboxFilter:
    topic, subject = (get_integer(data, name, 0) or None for name in ("topic", "subject"))
    return inboxes.InboxFilter(topic, get_integer(data, "least", 0) / 100, subject)


def _redirect_to_inbox(request: Request, tree: Tree) -> HttpResponse:
    """Redirect to the inbox, preserving the query string."""
    query = request.GET.urlencode()
    return redirect(reverse("inbox", args=[tree.pk]) + (f"?{query}" if query else ""))


@require_GET
def show_inbox(request: Request, tree_id: int) -> HttpResponse:
    tree = get_authorized_tree(request.user, tree_id, Role.VIEWER)
    inbox, snapshot, selection = inboxes.refresh_inbox(tree), load_snapshot(tree), _parse_filter(request.GET)
    proposed = proposed_topics.list_open_proposals(inbox, snapshot)
    if selection.subject:
        proposed = [subject for subject in proposed if subject.pk == selection.subject]
        if not proposed:
            return redirect("inbox", tree.pk)
    entries = inboxes.list_entries(inbox, snapshot, selection.subject)
    filtered_entries = selection.filter_entries(entries)
    documents = build_document_list(
        request,
        VisibleMarks(get_authorized_reader(request.user, tree.collection.slug)),
        [entry.number for entry in filtered_entries],
        load_details=lambda numbers: {
            row.number: row for row in inbox_rows.build_rows(inbox, snapshot, numbers)
        },
        page_size=PAGE_SIZE,
    )
    headings = load_headings(
        tree.collection, [n for proposal in proposed for n in proposal.typical[:TYPICAL_DOCUMENT_COUNT]]
    )
    pending = inboxes.get_pending_documents(inbox, snapshot)
    context = {
        "tree": tree,
        "collection": tree.collection,
        "state": snapshot,
        "inbox": inbox,
        "selection": selection,
        "waiting": len(pending),
        "unfiled": len(tree.collection.members - snapshot.filed - snapshot.left_unfiled - pending),
        "documents": documents,
        "acceptable": sum(entry.topic is not None for entry in filtered_entries),
        "suggested": inboxes.count_suggested_topics(entries),
        "percents": MIN_CONFIDENCE_PERCENTS,
        "least": round(selection.min_confidence * 100),
        "subjects": [
            (
                proposal,
                [(number, headings.get(number)) for number in proposal.typical[:TYPICAL_DOCUMENT_COUNT]],
            )
            for proposal in proposed
        ],
        "grown": proposed_topics.find_grown_topics(inbox, snapshot),
        "batch": triage.list_batches(tree).first(),
        "paths": [snapshot.format_path(topic.id) for _, topic in snapshot.walk_topics()][:MAX_TOPIC_CHOICES],
        "last": triage.get_last_decision(tree, request.user),
    }
    return render(request, "classification/inbox.html", context)


@require_GET
def get_inbox_updates(request: Request, tree_id: int) -> JsonResponse:
    """Return the inbox's round and pending count, and which of the `shown` documents have been decided."""
    tree = get_authorized_tree(request.user, tree_id, Role.VIEWER)
    inbox = inboxes.refresh_inbox(tree)
    pending = inboxes.get_pending_documents(inbox, load_snapshot(tree))
    decided = set(get_integer_list(request.GET, "shown")).difference(pending)
    return JsonResponse({"round": inbox.round, "waiting": len(pending), "decided": sorted(decided)})


def _parse_decisions(request: Request, tree: Tree) -> list[triage.Decision]:
    """Parse the form. A row's button sends `choice`; the toolbar sends `all` for the selected rows."""
    data = request.POST
    if choice := data.get("choice"):
        number, _, topic = choice.partition(":")
        return [(parse_integer(number), parse_integer(topic) or None)]
    selected_numbers = get_integer_list(data, "number") or get_integer_list(data, "current")
    if data.get("all") == "best":
        return [
            (number, best_topic_id)
            for number in selected_numbers
            if (best_topic_id := get_integer(data, f"best-{number}", 0))
        ]
    topic_id = (
        None
        if data.get("all") == "leave"
        else triage.find_topic_by_name(load_snapshot(tree), data.get("name", ""))
    )
    return [(number, topic_id) for number in selected_numbers]


def _redirect_with_summary(request: Request, tree: Tree, operation: Operation) -> HttpResponse:
    messages.success(request, f"{operation.summary}.")
    return _redirect_to_inbox(request, tree)


def _render_htmx_status(request: Request, tree: Tree, last_decision: Operation | None) -> HttpResponse | None:
    """Render the status fragment for an htmx request, whose page has already updated the row."""
    if request.htmx and not request.htmx.boosted:
        return render(request, "classification/decided.html", {"tree": tree, "last": last_decision})
    return None


@require_POST
def apply_decisions(request: Request, tree_id: int) -> HttpResponse:
    tree = get_authorized_tree(request.user, tree_id, Role.CURATOR)
    operation = triage.apply_decisions(tree, request.user, _parse_decisions(request, tree))
    return _render_htmx_status(request, tree, operation) or _redirect_to_inbox(request, tree)


@require_POST
def accept_suggestions(request: Request, tree_id: int) -> HttpResponse:
    tree = get_authorized_tree(request.user, tree_id, Role.CURATOR)
    expected_round = get_integer(request.POST, "round", 0)
    return _redirect_with_summary(
        request,
        tree,
        triage.accept_suggestions(tree, request.user, _parse_filter(request.GET), expected_round),
    )


@require_POST
def undo_decision(request: Request, tree_id: int) -> HttpResponse:
    tree = get_authorized_tree(request.user, tree_id, Role.CURATOR)
    operation = triage.undo_decision(tree, request.user, get_integer(request.POST, "version", 0) or None)
    return _render_htmx_status(
        request, tree, triage.get_last_decision(tree, request.user)
    ) or _redirect_with_summary(request, tree, operation)


@require_POST
def request_reclassification(request: Request, tree_id: int) -> HttpResponse:
    tree = get_authorized_tree(request.user, tree_id, Role.CURATOR)
    inboxes.request_reclassification(tree, "unfiled" in request.POST)
    return redirect("inbox", tree.pk)


@require_POST
def control_job(request: Request, tree_id: int) -> HttpResponse:
    tree = get_authorized_tree(request.user, tree_id, Role.CURATOR)
    (inboxes.cancel_filing if request.POST.get("action") == "cancel" else inboxes.resume_filing)(tree)
    return redirect("inbox", tree.pk)


@require_POST
def review_proposed_topic(request: Request, tree_id: int, subject_id: int) -> HttpResponse:
    tree, data = get_authorized_tree(request.user, tree_id, Role.CURATOR), request.POST
    if data.get("verdict") == "accept":
        parent_name = data.get("parent", "").strip()
        parent = triage.find_topic_by_name(load_snapshot(tree), parent_name) if parent_name else 0
        edit, _ = proposed_topics.accept_proposal(
            tree, request.user, subject_id, data.get("label", ""), parent
        )
        messages.success(request, f"{edit.summary}.")
    elif data.get("verdict") == "dismiss":
        proposed_topics.dismiss_proposal(tree, subject_id)
    else:
        raise UserError(f"The verdict must be “accept” or “dismiss”, not {data.get('verdict', '')[:40]!r}.")
    return redirect("inbox", tree.pk)
