"""The release management page of a tree, for the collection's members."""

from urllib.parse import urlsplit

from django.contrib import messages
from django.http import HttpResponse, StreamingHttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET, require_http_methods, require_POST

from scattergather.accounts.requests import Request
from scattergather.core.web.preconditions import guard_write
from scattergather.documents.services.access import Role
from scattergather.errors import ForbiddenError, UserError
from scattergather.publishing.preconditions import get_uri_base_state
from scattergather.publishing.services import accuracy, releases
from scattergather.publishing.services.access import get_access_by_id
from scattergather.publishing.views.downloads import build_export_response
from scattergather.topics.services.access import get_authorized_tree
from scattergather.topics.services.snapshot_cache import load_snapshot
from scattergather.topics.services.trees import DEFAULT_SITE_URL
from scattergather.topics.snapshots import TopicStatus


@require_http_methods(["GET", "POST"])
def manage_releases(request: Request, tree_id: int) -> HttpResponse:
    tree = get_authorized_tree(
        request.user, tree_id, Role.CURATOR if request.method == "POST" else Role.VIEWER
    )
    form, form_error = request.POST, None
    if request.method == "POST":
        try:
            with guard_write(request, tree, get_uri_base_state):
                release = releases.create_release(
                    tree, request.user, form.get("note", ""), "public" in form, form.get("uri_base")
                )
        except ForbiddenError:
            raise
        except UserError as error:  # Shown beside the form, which keeps what was typed.
            form_error = error
            tree.refresh_from_db()  # The failed release may have set its URI base before the rollback.
        else:
            messages.success(request, f"Release {release.number} is made.")
            return redirect("releases", tree.pk)
    access = get_access_by_id(request.user, tree_id)
    snapshot = load_snapshot(access.tree)
    uri_base = tree.uri_base
    if uri_base.startswith(f"{DEFAULT_SITE_URL}/"):  # Replace the default with the address of this request.
        uri_base = request.build_absolute_uri("/") + uri_base.removeprefix(f"{DEFAULT_SITE_URL}/")
    context = {
        "tree": access.tree,
        "collection": tree.collection,
        "reader": access,
        "latest": next(iter(access.releases), None),
        "state": snapshot,
        "proposed": sum(topic.status == TopicStatus.PROPOSED for topic in snapshot.live.values()),
        "estimate": accuracy.estimate_accuracy(tree, accuracy.PlacementPopulation(tree.collection, snapshot)),
        "can_curate": (access.role or 0) >= Role.CURATOR,
        "is_owner": access.role == Role.OWNER,
        "uri_base": uri_base,
        "uri_base_state": get_uri_base_state(tree),
        "is_local": urlsplit(uri_base).hostname in ("localhost", "127.0.0.1", "::1"),
        "form": form,
        "problem": form_error,
    }
    return render(request, "publishing/releases.html", context)


@require_POST
def set_public(request: Request, tree_id: int, release_number: int) -> HttpResponse:
    get_authorized_tree(request.user, tree_id, Role.OWNER)
    release = get_access_by_id(request.user, tree_id).get_release(release_number)
    releases.set_public(release, request.user, request.POST.get("public") == "yes")
    messages.success(request, f"Release {release.number} is now {'public' if release.public else 'private'}.")
    return redirect("releases", tree_id)


@require_GET
def export_tree(request: Request, tree_id: int) -> StreamingHttpResponse:
    get_authorized_tree(request.user, tree_id, Role.VIEWER)
    return build_export_response(
        get_access_by_id(request.user, tree_id), None, request.GET.get("format", "turtle")
    )
