import re

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET, require_http_methods, require_POST

from scattergather.accounts.requests import Request
from scattergather.core.jobs.services import queueing
from scattergather.core.jobs.status import get_status
from scattergather.core.web.pagination import get_page
from scattergather.core.web.preconditions import guard_write
from scattergather.core.web.requests import get_integer, get_integer_list
from scattergather.documents.models import DuplicateGroup
from scattergather.documents.preconditions import get_analysis_state, get_name_state
from scattergather.documents.services import collections, duplicates, indexing, lookup, presentation
from scattergather.documents.services.access import Role, get_authorized_collection, get_collection_role
from scattergather.documents.services.withdrawal import set_withdrawn_with_copies

PAGE_SIZE = 25
COPY_LIMIT = 4
FIELD_LIMIT = 12
COMMON_FIELDS = ("title", "text", "subjects", "authors", "source")


@require_POST
def create_collection(request: Request) -> HttpResponse:
    return redirect(
        "collection", collections.create_collection(request.user, request.POST.get("name", "")).slug
    )


@require_http_methods(["GET", "POST"])
def edit_settings(request: Request, slug: str) -> HttpResponse:
    collection = get_authorized_collection(request.user, slug, Role.CURATOR)
    if request.method == "POST":
        with guard_write(request, collection, get_analysis_state):
            indexing.change_analysis(
                collection,
                stop_words=re.split(r"[,;\r\n，、；]", request.POST.get("stop_words", "")),
                clustered_fields=request.POST.getlist("fields"),
                keep_boilerplate="keep_boilerplate" in request.POST,
            )
        messages.success(request, "Saved. New steps use these settings.")
        return redirect("collection-settings", slug)
    job = queueing.get_latest_job(indexing.REINDEX_COLLECTION, collection.pk)
    names, clustered_fields = (
        indexing.list_field_names(collection),
        collection.clustered_fields or ["title", "text"],
    )
    primary_fields = [
        name for name in names if len(names) <= FIELD_LIMIT or name in (*COMMON_FIELDS, *clustered_fields)
    ]
    context = {
        "collection": collection,
        "is_owner": get_collection_role(collection, request.user) == Role.OWNER,
        "job": None if get_status(job) == "done" else job,
        "field_names": primary_fields,
        "other_fields": sorted(set(names) - set(primary_fields), key=str.casefold),
        "clustered_fields": clustered_fields,
        "analysis_state": get_analysis_state(collection),
        "name_state": get_name_state(collection),
        "boilerplate": indexing.list_boilerplate(collection),
    }
    return render(request, "documents/settings.html", context)


@require_POST
def control_reindex(request: Request, slug: str) -> HttpResponse:
    collection = get_authorized_collection(request.user, slug, Role.CURATOR)
    if job := queueing.get_latest_job(indexing.REINDEX_COLLECTION, collection.pk):
        queueing.cancel_or_retry(job, request.POST.get("action"))
    return redirect("collection-settings", slug)


@require_POST
def rename_collection(request: Request, slug: str) -> HttpResponse:
    collection = get_authorized_collection(request.user, slug, Role.OWNER)
    with guard_write(request, collection, get_name_state):
        collections.rename_collection(collection, request.POST.get("name", ""))
    return redirect("collection", slug)


@require_POST
def delete_collection(request: Request, slug: str) -> HttpResponse:
    collection = get_authorized_collection(request.user, slug, Role.OWNER)
    collections.delete_collection(collection)
    messages.success(request, f"“{collection.name}” is deleted.")
    return redirect("home")


@require_GET
def show_document(request: Request, slug: str, number: int) -> HttpResponse:
    collection = get_authorized_collection(request.user, slug, Role.PATRON)
    document = lookup.get_document_by_number(collection, number)
    context = {
        "collection": collection,
        "can_curate": (get_collection_role(collection, request.user) or 0) >= Role.CURATOR,
        "withdrawn": number in collection.withdrawn,
        "shown": presentation.DisplayedDocument(
            document, [(document.title, False)], [(document.text, False)]
        ),
    }
    return render(request, "documents/document.html", context)


@require_GET
def show_passage_source(request: Request, slug: str, number: int) -> HttpResponse:
    """Show the whole document that passage `number` was split from."""
    collection = get_authorized_collection(request.user, slug, Role.PATRON)
    context = {
        "collection": collection,
        "number": number,
        "passages": presentation.list_sibling_passages(collection, number),
    }
    return render(request, "documents/passages.html", context)


@require_http_methods(["GET", "POST"])
def manage_withdrawals(request: Request, slug: str) -> HttpResponse:
    collection = get_authorized_collection(request.user, slug, Role.CURATOR)
    if request.method == "POST":
        ids = filter(None, map(str.strip, request.POST.get("ids", "").splitlines()))
        numbers = [
            *get_integer_list(request.POST, "number"),
            *lookup.resolve_document_numbers(collection, ids),
        ]
        set_withdrawn_with_copies(collection, numbers, request.POST.get("action") != "restore")
        return redirect("withdrawn", slug)
    page = get_page(request, collection.withdrawn, PAGE_SIZE)
    documents = collection.get_documents().filter(number__in=list(page)).order_by("number")
    return render(
        request, "documents/withdrawn.html", {"collection": collection, "page": page, "documents": documents}
    )


@require_http_methods(["GET", "POST"])
def show_duplicates(request: Request, slug: str) -> HttpResponse:
    collection = get_authorized_collection(request.user, slug, Role.CURATOR)
    if request.method == "POST":
        group_ids = get_integer_list(request.POST, "group") or None
        if group_ids and "keep" in request.POST:
            duplicates.keep_document(collection, group_ids[0], get_integer(request.POST, "keep", 0))
        else:
            duplicates.set_folded(collection, group_ids, request.POST.get("action") == "fold")
        return redirect(request.get_full_path())
    groups = DuplicateGroup.objects.filter(collection=collection).order_by("pk")
    page = get_page(request, groups, PAGE_SIZE)
    group_numbers = [(group, [group.kept, *group.copies[:COPY_LIMIT]]) for group in page]
    documents = lookup.iter_documents(
        collection, (number for _, numbers in group_numbers for number in numbers)
    )
    documents_by_number = {
        document.number: presentation.DisplayedDocument(document, [], []) for document in documents
    }
    job = queueing.get_latest_job(duplicates.FIND_DUPLICATES, collection.pk)
    context = {
        "collection": collection,
        "page": page,
        "groups": [
            (
                group,
                [
                    documents_by_number[document_number]
                    for document_number in numbers
                    if document_number in documents_by_number
                ],
            )
            for group, numbers in group_numbers
        ],
        "waiting": groups.filter(folded=False).count(),
        "job": None if get_status(job) == "done" else job,
    }
    return render(request, "documents/duplicates.html", context)
