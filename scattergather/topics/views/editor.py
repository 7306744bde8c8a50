"""The editor: the tree on the left, and on the right a topic, an overview or a preview."""

from contextlib import suppress
from typing import Any

from django.contrib import messages
from django.http import HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET, require_POST

from scattergather.accounts.requests import Request
from scattergather.accounts.streams import build_event_stream
from scattergather.core.jobs.services import queueing
from scattergather.core.web.requests import get_integer
from scattergather.documents.services.access import Role
from scattergather.errors import ConflictError
from scattergather.topics.models import Tree, TreeTask
from scattergather.topics.services import (
    document_suggestions,
    history,
    operation_log,
    sessions,
    splits,
    tree_tasks,
    wording_suggestions,
)
from scattergather.topics.services.access import get_authorized_tree
from scattergather.topics.services.deltas import UNFILED
from scattergather.topics.services.reversions import get_original_operation
from scattergather.topics.services.snapshot_cache import load_snapshot
from scattergather.topics.snapshots import Snapshot, TopicStatus
from scattergather.topics.templatetags.topics import count_open_proposals
from scattergather.topics.views import panes

PREVIEW_TIMEOUT_SECONDS = 1.5  # Most previews are ready within this, and then need no progress bar.


def _render_editor(
    request: Request, tree: Tree, snapshot: Snapshot, pane: str, context: dict[str, Any]
) -> HttpResponse:
    context |= {
        "tree": tree,
        "collection": tree.collection,
        "state": snapshot,
        "pane": f"topics/panes/{pane}.html",
    }
    return render(
        request,
        "topics/editor.html#pane" if request.htmx.target == "topic" else "topics/editor.html",
        context,
    )


@require_GET
def show_overview(request: Request, tree_id: int) -> HttpResponse:
    tree = get_authorized_tree(request.user, tree_id, Role.VIEWER)
    draft = tree_tasks.get_latest_task(tree, TreeTask.Kind.DRAFT, TreeTask.Kind.FIELD)
    snapshot = load_snapshot(tree)
    if draft and (draft.status == "pending" or (draft.status == "failed" and not snapshot.live)):
        return _render_editor(request, tree, snapshot, "working", {"errand": draft})
    return _render_editor(
        request, tree, snapshot, "overview", panes.build_overview_context(request, tree, snapshot)
    )


@require_GET
def show_topic(request: Request, tree_id: int, topic_id: int) -> HttpResponse:
    tree = get_authorized_tree(request.user, tree_id, Role.VIEWER)
    snapshot = load_snapshot(tree)
    if topic_id == UNFILED:
        return _render_editor(
            request,
            tree,
            snapshot,
            "unfiled",
            panes.build_documents_context(request, tree, snapshot, UNFILED),
        )
    successor = snapshot.resolve_successor(topic_id)
    if successor == topic_id:
        return _render_editor(
            request, tree, snapshot, "topic", panes.build_topic_context(request, tree, snapshot, topic_id)
        )
    if successor is None:
        return _render_editor(request, tree, snapshot, "gone", {"topic": snapshot.topics[topic_id]})
    if request.htmx.target != "topic":
        messages.info(
            request, f"“{snapshot.get_label(topic_id)}” has given way to “{snapshot.get_label(successor)}”."
        )
    return redirect("topic", tree.pk, successor)


def _list_suggestions(request: Request, tree_id: int, topic_id: int) -> list[wording_suggestions.Suggestion]:
    tree = get_authorized_tree(request.user, tree_id, Role.VIEWER)
    with suppress(ConflictError):  # A topic can be described while the index is rebuilt.
        return wording_suggestions.list_suggestions(tree.collection, load_snapshot(tree), [topic_id])[
            topic_id
        ]
    return []


@require_GET
def show_suggested_labels(request: Request, tree_id: int, topic_id: int) -> HttpResponse:
    names = wording_suggestions.select_names(_list_suggestions(request, tree_id, topic_id))
    return render(request, "topics/panes/topic.html#names", {"names": names})


@require_GET
def show_draft_note(request: Request, tree_id: int, topic_id: int) -> HttpResponse:
    draft = wording_suggestions.select_draft_note(_list_suggestions(request, tree_id, topic_id))
    return render(request, "topics/panes/topic.html#draft-note", {"draft": draft})


@require_GET
def get_outline(request: Request, tree_id: int) -> JsonResponse:
    """Return the data of the outline pane, and the latest operation."""
    tree = get_authorized_tree(request.user, tree_id, Role.VIEWER)
    snapshot, members = load_snapshot(tree), tree.collection.members
    topics = [
        [
            topic.id,
            topic.parent,
            topic.get_label(snapshot.language),
            snapshot.subtree_members[topic.id].intersection_cardinality(members),
            topic.status == TopicStatus.RATIFIED,
            topic.notation,
            " ".join(
                [*topic.labels.values(), *(text for texts in topic.alt_labels.values() for text in texts)]
            ),
        ]
        for _, topic in snapshot.walk_topics()
    ]
    undo, redo = (
        history.find_undoable_operation(tree, request.user),
        history.find_redoable_operation(tree, request.user),
    )
    latest = history.list_operations(tree).first()
    return JsonResponse(
        {
            "version": snapshot.version,
            "topics": topics,
            "unfiled": len(members - snapshot.filed),
            "proposals": count_open_proposals(tree),
            "undo": undo and get_original_operation(undo).summary,
            "redo": redo and get_original_operation(redo).summary,
            "latest": latest and f"{operation_log.format_operation_author(latest)}: {latest.summary}",
        }
    )


@require_GET
def stream_events(request: Request, tree_id: int) -> HttpResponseBase:
    tree = get_authorized_tree(request.user, tree_id, Role.VIEWER)
    return build_event_stream(
        request, tree.channel, lambda: get_authorized_tree(request.user, tree_id, Role.VIEWER)
    )


@require_POST
def explore_topic(request: Request, tree_id: int, topic_id: int) -> HttpResponse:
    tree = get_authorized_tree(request.user, tree_id, Role.EXPLORER)
    return redirect("step", sessions.create_topic_session(tree, request.user, topic_id).pk)


@require_POST
def request_split(request: Request, tree_id: int, topic_id: int) -> HttpResponse:
    tree = get_authorized_tree(request.user, tree_id, Role.EXPLORER)
    group_count = get_integer(request.POST, "groups", splits.DEFAULT_GROUP_COUNT)
    task = splits.request_split_preview(
        tree, request.user, topic_id, group_count, "with_pinned" in request.POST
    )
    tree_tasks.get_task(tree, task.pk, PREVIEW_TIMEOUT_SECONDS)
    return redirect("errand", tree.pk, task.pk)


@require_POST
def request_suggestions(request: Request, tree_id: int) -> HttpResponse:
    tree = get_authorized_tree(request.user, tree_id, Role.CURATOR)
    return _redirect_to_task(document_suggestions.request_suggestions(tree, request.user))


def _redirect_to_task(task: TreeTask) -> HttpResponse:
    if task.kind == TreeTask.Kind.SUGGEST:
        return redirect("filing-preview", task.tree_id, task.pk)
    if task.kind == TreeTask.Kind.SPLIT:
        return redirect("errand", task.tree_id, task.pk)
    return redirect("tree-health" if task.kind == TreeTask.Kind.CHECK else "tree", task.tree_id)


@require_GET
def show_task(request: Request, tree_id: int, errand_id: int) -> HttpResponse:
    tree = get_authorized_tree(request.user, tree_id, Role.VIEWER)
    task, snapshot = tree_tasks.get_task(tree, errand_id), load_snapshot(tree)
    if task.kind != TreeTask.Kind.SPLIT:
        return _redirect_to_task(task)
    if task.result is None:
        return _render_editor(request, tree, snapshot, "working", {"errand": task})
    return _render_editor(
        request, tree, snapshot, task.kind, panes.build_preview_context(tree, snapshot, task)
    )


@require_POST
def control_job(request: Request, tree_id: int, errand_id: int) -> HttpResponse:
    task = tree_tasks.get_task(get_authorized_tree(request.user, tree_id, Role.EXPLORER), errand_id)
    if task.author_id != request.user.pk:
        get_authorized_tree(request.user, tree_id, Role.CURATOR)
    if task.job:
        queueing.cancel_or_retry(task.job, request.POST.get("action"))
    return _redirect_to_task(task)
