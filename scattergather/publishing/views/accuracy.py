"""The pages of a tree's accuracy checks."""

from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods

from scattergather.accounts.requests import Request
from scattergather.core.web.pagination import get_page
from scattergather.core.web.requests import get_integer, get_optional_integer, parse_integer
from scattergather.documents.services.access import Role
from scattergather.documents.services.lookup import get_document_by_number
from scattergather.errors import UserError
from scattergather.exploration.steps.services.cards import load_headings
from scattergather.publishing.services import accuracy
from scattergather.topics.models import Tree
from scattergather.topics.services.access import get_authorized_tree
from scattergather.topics.services.snapshot_cache import load_snapshot

SAMPLE_SIZE_CHOICES = (30, 50, 100, 200, 400)
CHECK_PAGE_SIZE = 20


def _authorize_request(request: Request, tree_id: int) -> Tree:
    return get_authorized_tree(
        request.user, tree_id, Role.CURATOR if request.method == "POST" else Role.VIEWER
    )


@require_http_methods(["GET", "POST"])
def manage_checks(request: Request, tree_id: int) -> HttpResponse:
    tree = _authorize_request(request, tree_id)
    if request.method == "POST":
        sample_size = get_integer(request.POST, "sample_size", accuracy.DEFAULT_SAMPLE_SIZE)
        return redirect("accuracy-check", tree.pk, accuracy.start_check(tree, request.user, sample_size).pk)
    population = accuracy.load_population(tree)
    current_checks = list(accuracy.list_checks(tree).filter(digest=population.digest))
    context = {
        "tree": tree,
        "collection": tree.collection,
        "population": population,
        "estimate": accuracy.pool_checks(current_checks),
        "open_check": next((check for check in current_checks if not check.is_complete), None),
        "page": get_page(request, accuracy.list_checks(tree).select_related("author"), CHECK_PAGE_SIZE),
        "sample_sizes": SAMPLE_SIZE_CHOICES,
        "default_sample_size": accuracy.DEFAULT_SAMPLE_SIZE,
    }
    return render(request, "publishing/accuracy.html", context)


@require_http_methods(["GET", "POST"])
def review_sample(request: Request, tree_id: int, check_id: int) -> HttpResponse:
    """Show the placement at `?index=`, else the first unmarked one, else the result. POST marks one."""
    tree = _authorize_request(request, tree_id)
    check = accuracy.get_check(tree, check_id)
    if request.method == "POST":
        if (verdict := request.POST.get("verdict")) not in ("right", "wrong"):
            raise UserError("The verdict must be “right” or “wrong”.")
        accuracy.record_verdict(tree, check, parse_integer(request.POST.get("index", "")), verdict == "right")
        return redirect("accuracy-check", tree.pk, check.pk)
    placements, snapshot = accuracy.list_visible_placements(tree, check), load_snapshot(tree)
    index = get_optional_integer(request.GET, "index")
    candidates = (
        item for item in placements if (item.is_right is None if index is None else item.index == index)
    )
    current = next(candidates, None)
    population = accuracy.PlacementPopulation(tree.collection, snapshot)
    context = {
        "tree": tree,
        "collection": tree.collection,
        "state": snapshot,
        "check": check,
        "is_current": check.digest == population.digest,
        "placement": current,
        "previous": next(
            (item for item in placements[::-1] if not current or item.index < current.index), None
        ),
    }
    if current:
        topic = snapshot.topics[current.topic]
        notes = topic.scope_notes or topic.definitions
        context |= {
            "document": get_document_by_number(tree.collection, current.document),
            "ancestors": snapshot.get_path(topic.id)[:-1] if topic.is_live else [],
            "note": notes.get(snapshot.language) or next(iter(notes.values()), ""),
        }
    else:
        wrong_placements = [item for item in placements if item.is_right is False]
        headings = load_headings(tree.collection, [item.document for item in wrong_placements])
        context |= {
            "estimate": accuracy.pool_checks(accuracy.list_checks(tree).filter(digest=check.digest)),
            "mistakes": [(item, headings[item.document]) for item in wrong_placements],
        }
    return render(request, "publishing/accuracy_check.html", context)
