"""Pages that list and undo automatic filing runs."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET, require_POST
from pyroaring import BitMap

from scattergather.accounts.requests import Request
from scattergather.classification.services import triage
from scattergather.core.web.pagination import get_page
from scattergather.core.web.requests import get_integer
from scattergather.documents.services.access import Role
from scattergather.exploration.annotations.services.access import get_authorized_reader
from scattergather.exploration.annotations.services.marks import VisibleMarks
from scattergather.exploration.steps.services.document_list import build_document_list
from scattergather.topics.services.access import get_authorized_tree
from scattergather.topics.services.snapshot_cache import load_snapshot

PAGE_SIZE = 50


@require_GET
def list_batches(request: Request, tree_id: int) -> HttpResponse:
    tree = get_authorized_tree(request.user, tree_id, Role.VIEWER)
    page = get_page(request, triage.list_batches(tree), PAGE_SIZE)
    return render(
        request, "classification/batches.html", {"tree": tree, "collection": tree.collection, "page": page}
    )


@require_GET
def show_batch(request: Request, tree_id: int, batch_id: int) -> HttpResponse:
    tree = get_authorized_tree(request.user, tree_id, Role.VIEWER)
    batch, snapshot = triage.get_batch(tree, batch_id), load_snapshot(tree)
    documents, topic = batch.filed & tree.collection.members, get_integer(request.GET, "topic", 0)
    sizes = [
        (topic_id, documents.intersection_cardinality(item.members))
        for topic_id, item in snapshot.live.items()
    ]
    visible_documents = documents & snapshot.live[topic].members if topic in snapshot.live else documents
    document_list = build_document_list(
        request,
        VisibleMarks(get_authorized_reader(request.user, tree.collection.slug)),
        visible_documents.to_array(),
        load_details=lambda numbers: snapshot.get_topics_by_document(BitMap(numbers)),
        page_size=PAGE_SIZE,
    )
    context = {
        "tree": tree,
        "collection": tree.collection,
        "state": snapshot,
        "batch": batch,
        "topics": sorted((item for item in sizes if item[1]), key=lambda item: -item[1]),
        "chosen": topic,
        "documents": document_list,
    }
    return render(request, "classification/batch.html", context)


@require_POST
def undo_batch(request: Request, tree_id: int, batch_id: int) -> HttpResponse:
    tree = get_authorized_tree(request.user, tree_id, Role.CURATOR)
    messages.success(request, f"{triage.undo_batch(tree, request.user, batch_id).summary}.")
    return redirect("inbox", tree.pk)
