"""The review table: a tree's topics with their wording, samples and status, editable in place."""

from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_GET

from scattergather.accounts.requests import Request
from scattergather.core.web.pagination import get_page
from scattergather.core.web.requests import get_integer, get_optional_integer
from scattergather.documents.services.access import Role
from scattergather.topics.services import review_table
from scattergather.topics.services.access import get_authorized_tree
from scattergather.topics.services.snapshot_cache import load_snapshot
from scattergather.topics.snapshots import TopicStatus


@require_GET
def show_review_table(request: Request, tree_id: int) -> HttpResponse:
    tree = get_authorized_tree(request.user, tree_id, Role.VIEWER)
    snapshot, seed = load_snapshot(tree), get_integer(request.GET, "seed", 0)
    branch = get_optional_integer(request.GET, "branch")
    branch = None if branch is None else snapshot.resolve_successor(branch)
    show, query = request.GET.get("show", ""), request.GET.get("q", "")
    page = get_page(
        request, review_table.list_topic_ids(snapshot, branch, show, query), review_table.PAGE_SIZE
    )
    context = {
        "tree": tree,
        "collection": tree.collection,
        "state": snapshot,
        "page": page,
        "rows": review_table.build_rows(tree.collection, snapshot, list(page), seed),
        "branch": branch,
        "show": show,
        "query": query,
        "next_seed": seed + 1,
        "ratified_count": sum(topic.status == TopicStatus.RATIFIED for topic in snapshot.live.values()),
        "described_count": sum(map(review_table.is_described, snapshot.live.values())),
    }
    return render(request, "topics/review_table.html", context)
