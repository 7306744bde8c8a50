"""The pages of a release, which topic URIs resolve to. They need neither authentication nor JavaScript."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import wraps
from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect
from django.utils.http import urlencode
from django.views.decorators.http import require_safe
from django.views.decorators.vary import vary_on_headers
from pyroaring import BitMap

from scattergather.accounts.authentication import get_client_address
from scattergather.accounts.services import visitors
from scattergather.core.web.pagination import get_page
from scattergather.core.web.requests import get_integer
from scattergather.documents.services import presentation
from scattergather.documents.services.lookup import iter_documents
from scattergather.errors import READABLE_ERRORS, ConflictError, UserError
from scattergather.publishing.services import exports
from scattergather.publishing.services.access import get_access_by_slugs
from scattergather.publishing.services.changes import compare_releases
from scattergather.publishing.views.downloads import build_export_response
from scattergather.publishing.views.release_requests import ReleaseRequest, get_optional_user
from scattergather.search import queries
from scattergather.topics.services.snapshot_cache import load_exportable_snapshot
from scattergather.topics.services.topic_summaries import sort_by_typicality
from scattergather.topics.snapshots import Snapshot

TOPIC_PAGE_SIZE, DOCUMENT_PAGE_SIZE, CHANGE_PAGE_SIZE = 200, 20, 500

_FORMAT_BY_MEDIA_TYPE = {
    "text/html": "html",
    "application/xhtml+xml": "html",
    **{format.media_type: name for name, format in exports.SKOS_FORMATS.items()},
    "application/x-turtle": "turtle",
    "application/json": "jsonld",
    "application/xml": "rdfxml",
}


def _wrap_release_view(view: Callable[..., HttpResponseBase]) -> Callable[..., HttpResponseBase]:
    @login_not_required
    @require_safe
    @vary_on_headers("Accept")
    @wraps(view)
    def handle_request(
        request: HttpRequest,
        slug: str,
        tree_slug: str,
        release_number: int | None = None,
        **path_parameters: int,
    ) -> HttpResponseBase:
        if get_optional_user(request) is None:
            visitors.record_request(
                visitors.build_anonymous_patron(), get_client_address(request), is_action=False
            )
        response = view(
            ReleaseRequest(
                request, get_access_by_slugs(get_optional_user(request), slug, tree_slug), release_number
            ),
            **path_parameters,
        )
        # Browsers honor this only for requests without cookies, so it exposes nothing private.
        response["Access-Control-Allow-Origin"] = "*"
        return response

    return handle_request


def _negotiate_syntax(request: HttpRequest) -> str | None:
    """Return the RDF syntax selected by `format` or the Accept header, or None for HTML."""
    name = (
        request.GET.get("format")
        or _FORMAT_BY_MEDIA_TYPE[request.get_preferred_type([*_FORMAT_BY_MEDIA_TYPE]) or "text/html"]
    )
    if name != "html" and name not in exports.SKOS_FORMATS:
        raise UserError(
            f"There is no format {name[:40]!r}. "
            f"Choose one of these formats: html, {', '.join(exports.SKOS_FORMATS)}."
        )
    return None if name == "html" else name


def _build_rdf_response(snapshot: Snapshot, syntax: str, topic: int | None = None) -> HttpResponse:
    return HttpResponse(
        exports.serialize_skos(snapshot, syntax, topic), exports.SKOS_FORMATS[syntax].content_type
    )


def _redirect_to_successor(release_request: ReleaseRequest, successor: int) -> HttpResponse:
    query_string = urlencode(
        {
            name: release_request.request.GET[name]
            for name in ("format", "lang")
            if name in release_request.request.GET
        }
    )
    return redirect(
        f"{release_request.path}{successor}" + (query_string and f"?{query_string}"), permanent=True
    )


def _serve_working_tree(release_request: ReleaseRequest, topic_id: int | None) -> HttpResponse:
    """Serve `topic_id` from the working tree, so that members can resolve unreleased URIs."""
    tree, working = release_request.reader.tree, load_exportable_snapshot(release_request.reader.tree)
    successor = None if topic_id is None else working.resolve_successor(topic_id)
    if successor is not None and successor != topic_id:
        return _redirect_to_successor(release_request, successor)
    if syntax := _negotiate_syntax(release_request.request):
        return _build_rdf_response(working, syntax, topic_id)
    return redirect("tree", tree.pk) if successor is None else redirect("topic", tree.pk, successor)


@_wrap_release_view
def show_scheme(release_request: ReleaseRequest) -> HttpResponse:
    if release_request.number is None and not release_request.reader.releases:
        return _serve_working_tree(release_request, None)
    presenter = release_request.view
    if syntax := _negotiate_syntax(release_request.request):
        return _build_rdf_response(presenter.tree, syntax)
    page = get_page(release_request.request, presenter.list_children(None), TOPIC_PAGE_SIZE)
    return release_request.render_page(
        "scheme",
        page=page,
        narrower=presenter.build_entries_with_previews(page),
        filed=presenter.get_subtree_documents(None),
    )


@_wrap_release_view
def show_topic(release_request: ReleaseRequest, topic_id: int) -> HttpResponse:
    access = release_request.reader
    if (
        release_request.number is None
        and access.can_read_working_tree
        and not (access.releases and topic_id in release_request.view.tree.topics)
    ):
        return _serve_working_tree(release_request, topic_id)
    presenter, syntax = release_request.view, _negotiate_syntax(release_request.request)
    successor, topic = presenter.tree.resolve_successor(topic_id), presenter.tree.get_topic(topic_id)
    if successor is not None and successor != topic_id:
        return _redirect_to_successor(release_request, successor)
    if syntax:
        return _build_rdf_response(presenter.tree, syntax, topic_id)
    if successor is None:
        return release_request.render_page("retired", status=410, entry=presenter.build_entry(topic_id))
    children_page = get_page(
        release_request.request, presenter.list_children(topic_id), TOPIC_PAGE_SIZE, "topics"
    )
    documents = presenter.get_subtree_documents(topic_id)
    page = (
        None
        if documents is None
        else get_page(
            release_request.request, _order_documents(release_request, documents), DOCUMENT_PAGE_SIZE
        )
    )
    page_documents = iter_documents(access.tree.collection, page.object_list if page else ())
    return release_request.render_page(
        "topic",
        topic=topic,
        entry=presenter.build_entry(topic_id),
        path=presenter.build_entries(presenter.tree.get_path(topic_id)[:-1]),
        names=presenter.list_other_labels(topic),
        notes=presenter.list_notes(topic),
        broader=presenter.build_entries(topic.extra_parents),
        related=presenter.build_entries(topic.related),
        below=children_page,
        narrower=presenter.build_entries_with_previews(children_page),
        page=page,
        documents=[(presentation.DisplayedDocument(document, [], []), []) for document in page_documents],
        syntaxes=exports.SKOS_FORMATS,
    )


def _order_documents(release_request: ReleaseRequest, documents: BitMap) -> Sequence[int]:
    if documents:
        with suppress(ConflictError):  # Fall back to import order while the index is rebuilt.
            return list(sort_by_typicality(release_request.reader.tree.collection, documents).tolist())
    return list(documents)


@_wrap_release_view
def show_alphabetical_index(release_request: ReleaseRequest) -> HttpResponse:
    letters = release_request.view.group_by_initial()
    letter = (
        requested_letter
        if (requested_letter := release_request.request.GET.get("letter", "")) in letters
        else next(iter(letters))
    )
    page = get_page(release_request.request, letters[letter], TOPIC_PAGE_SIZE)
    entries = [(name, release_request.view.build_entry(topic)) for name, topic in page]
    return release_request.render_page(
        "alphabetical", letters=[*letters], letter=letter, page=page, entries=entries
    )


@_wrap_release_view
def search_release(release_request: ReleaseRequest) -> HttpResponse:
    presenter, query = (
        release_request.view,
        release_request.request.GET.get("q", "").replace("\0", " ").strip(),
    )
    topics = get_page(release_request.request, presenter.search_topics(query), DOCUMENT_PAGE_SIZE, "topics")
    context: dict[str, Any] = {
        "query": query,
        "topics": topics,
        "hits": [presenter.build_hit(*result) for result in topics],
    }
    if query and (within := presenter.get_subtree_documents(None)):
        collection = release_request.reader.tree.collection
        try:
            page = get_page(
                release_request.request,
                queries.search_documents(collection, query, within).rows,
                DOCUMENT_PAGE_SIZE,
            )
        except READABLE_ERRORS as error:  # An invalid document query can still match a topic label.
            context["problem"] = error
        else:
            snippets = presentation.build_snippets(collection, [int(number) for number in page], query)
            filed = [
                (result, presenter.build_entries(presenter.tree.get_document_topics(result.document.number)))
                for result in snippets
            ]
            context |= {"page": page, "documents": filed}
    return release_request.render_page("search", **context)


@_wrap_release_view
def export_release(release_request: ReleaseRequest) -> HttpResponseBase:
    return build_export_response(
        release_request.reader, release_request.release, release_request.request.GET.get("format", "turtle")
    )


@_wrap_release_view
def show_changes(release_request: ReleaseRequest) -> HttpResponse:
    access, parameters = release_request.reader, release_request.request.GET
    to_number = (
        None
        if parameters.get("to") == "working"
        else get_integer(parameters, "to", release_request.release.number)
    )
    previous = (
        release.number for release in access.releases if to_number is None or release.number < to_number
    )
    from_number = get_integer(parameters, "from", next(previous, to_number or 0))
    if to_number is not None:
        from_number, to_number = sorted((from_number, to_number))
    page = get_page(
        release_request.request, compare_releases(access, from_number, to_number), CHANGE_PAGE_SIZE
    )
    return release_request.render_page("changes", earlier=from_number, later=to_number, page=page)
