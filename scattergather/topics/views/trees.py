"""Pages that list, create, configure and delete trees."""

from contextlib import suppress
from functools import partial
from typing import Any

from django.contrib import messages
from django.db.models import Count, OuterRef, Subquery
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET, require_http_methods, require_POST

from scattergather.accounts.requests import Request
from scattergather.core.web.preconditions import guard_write
from scattergather.core.web.requests import get_integer, get_integer_list, parse_integer
from scattergather.documents.models import Collection
from scattergather.documents.services import indexing
from scattergather.documents.services.access import Role, get_authorized_collection
from scattergather.embeddings.services import basis_selection
from scattergather.errors import READABLE_ERRORS, UserError
from scattergather.exploration.sessions.models import Step
from scattergather.exploration.sessions.services.access import get_authorized_step
from scattergather.exploration.steps.views.list_queries import parse_subgroup_keys
from scattergather.topics.models import Topic, Tree
from scattergather.topics.preconditions import get_tree_state
from scattergather.topics.services import cluster_topics, field_topics, schemes, trees, word_topics
from scattergather.topics.services.access import get_authorized_tree
from scattergather.topics.services.skos import MAX_SCHEME_BYTES
from scattergather.topics.snapshots import TopicStatus


@require_GET
def list_trees(request: Request, slug: str) -> HttpResponse:
    collection = get_authorized_collection(request.user, slug, Role.VIEWER)

    def count_topics(*statuses: str) -> Subquery:
        topics = Topic.objects.filter(tree=OuterRef("pk"), status__in=statuses)
        return Subquery(topics.values("tree").annotate(count=Count("pk")).values("count"))

    annotated_trees = collection.trees.annotate(
        topics=count_topics(TopicStatus.PROPOSED, TopicStatus.RATIFIED),
        ratified=count_topics(TopicStatus.RATIFIED),
    )
    context = {
        "collection": collection,
        "trees": annotated_trees.order_by("name"),
        "deleted_trees": trees.list_deleted_trees(collection),
    }
    return render(request, "topics/trees.html", context)


@require_http_methods(["GET", "POST"])
def create_tree(request: Request, slug: str) -> HttpResponse:
    collection = get_authorized_collection(request.user, slug, Role.CURATOR)
    step = (
        get_authorized_step(request.user, parse_integer(text), Role.VIEWER)
        if (text := request.GET.get("step"))
        else None
    )
    context: dict[str, Any] = {"collection": collection, "step": step, "given": request.POST}
    if request.method == "POST":
        try:
            return redirect("tree", _create_tree_from_form(request, collection, step).pk)
        except READABLE_ERRORS as error:
            context["problem"] = error
    context["way"] = request.GET.get("from", "words")
    context["smallest"] = word_topics.get_default_min_topic_size(step.size if step else collection.size)
    context["name"] = "" if collection.trees.exists() or context["way"] == "scheme" else "Subjects"
    documents = step.members & collection.members if step else collection.members
    if basis_selection.resolve_basis(collection, documents, "", None) != basis_selection.WORDS:
        context["bases"] = basis_selection.BASES
    with suppress(UserError):  # While the index is rebuilt there are no fields to offer.
        names = indexing.list_field_names(collection)[2:]
        context["fields"] = [name for name in names if not name.endswith("_as_written")]
    return render(request, "topics/new.html", context)


def _create_tree_from_form(request: Request, collection: Collection, step: Step | None) -> Tree:
    form, user, source = request.POST, request.user, request.GET.get("from", "words")
    name = form.get("name", "")
    if source == "scheme":
        file = request.FILES.get("file")
        scheme = file.read(MAX_SCHEME_BYTES + 1) if file else form.get("outline", "").encode()
        return schemes.create_tree_from_scheme(
            collection, user, name, scheme, partial(messages.info, request)
        )
    if source == "field":
        min_topic_size = get_integer(form, "smallest", 1)
        return field_topics.request_field_draft(
            collection, user, name, form.get("field", ""), min_topic_size
        ).tree
    if source == "nothing":
        return schemes.create_empty_tree(collection, user, name)
    sizes = {key: get_integer(form, key, 0) for key in ("breadth", "depth", "smallest") if form.get(key)}
    parameters = word_topics.DraftParameters(
        **sizes, first_level=form.get("field", ""), options={}, by=form.get("by", "")
    )
    return word_topics.request_draft(collection, user, name, parameters, step).tree


@require_POST
def keep_cards(request: Request, step_id: int) -> HttpResponse:
    step = get_authorized_step(request.user, step_id, Role.VIEWER)
    get_authorized_collection(request.user, step.session.collection.slug, Role.CURATOR)
    tree_id, _, parent = request.POST.get("keep_in", "").partition(":")
    tree, edit = cluster_topics.keep_clusters(
        step,
        request.user,
        get_integer_list(request.POST, "clusters"),
        get_authorized_tree(request.user, parse_integer(tree_id), Role.CURATOR) if tree_id else None,
        request.POST.get("tree_name", ""),
        parse_integer(parent) if parent else None,
        parse_subgroup_keys(request.POST),
    )
    messages.success(request, f"{edit.summary}.")
    return redirect("topic", tree.pk, edit.added_ids[0])


@require_http_methods(["GET", "POST"])
def edit_settings(request: Request, tree_id: int) -> HttpResponse:
    tree, form_error = get_authorized_tree(request.user, tree_id, Role.CURATOR), None
    if request.method == "POST":
        try:
            with guard_write(request, tree, get_tree_state):
                trees.update_settings(
                    tree, request.user, *map(request.POST.get, ("name", "language", "uri_base"))
                )
        except UserError as error:
            form_error = error
        else:
            messages.success(request, "Saved.")
            return redirect("tree-settings", tree.pk)
    context = {
        "tree": tree,
        "collection": tree.collection,
        "problem": form_error,
        "given": request.POST,
        "tree_state": get_tree_state(tree),
    }
    return render(request, "topics/settings.html", context)


@require_POST
def delete_tree(request: Request, tree_id: int) -> HttpResponse:
    tree = get_authorized_tree(request.user, tree_id, Role.CURATOR)
    trees.delete_tree(tree, request.user)
    messages.success(request, f"Deleted “{tree.name}”.")
    return redirect("trees", tree.collection.slug)


@require_POST
def undelete_tree(request: Request, tree_id: int) -> HttpResponse:
    tree = get_authorized_tree(request.user, tree_id, Role.OWNER, include_deleted=True)
    trees.undelete_tree(tree)
    messages.success(request, f"Restored “{tree.name}”.")
    return redirect("tree", tree.pk)
