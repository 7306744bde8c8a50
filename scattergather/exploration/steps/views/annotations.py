"""Views for tags, notes and read marks, on a step's page and on the collection's tags page."""

from typing import Any

from django.contrib import messages
from django.http import HttpResponse, StreamingHttpResponse
from django.shortcuts import redirect, render
from django.utils.text import slugify
from django.views.decorators.http import require_GET, require_POST
from django_htmx.http import trigger_client_event
from pyroaring import BitMap

from clustering.errors import ClusteringError
from scattergather.accounts.requests import Request
from scattergather.core.web.pagination import get_page
from scattergather.core.web.preconditions import guard_write
from scattergather.core.web.requests import get_integer, get_integer_list
from scattergather.documents.services.access import can_role_explore, get_explorable_collection
from scattergather.errors import UserError
from scattergather.exploration.annotations.models import AnnotationChange, Tag
from scattergather.exploration.annotations.preconditions import get_tag_state, rewrite_latest_note
from scattergather.exploration.annotations.services import changes
from scattergather.exploration.annotations.services.access import ReaderContext, get_authorized_reader
from scattergather.exploration.annotations.services.marks import VisibleMarks
from scattergather.exploration.steps.formats import FORMATS
from scattergather.exploration.steps.services import document_export, steps
from scattergather.exploration.steps.services.cards import load_headings
from scattergather.exploration.steps.services.criteria import Criteria
from scattergather.exploration.steps.services.document_list import PAGE_SIZE
from scattergather.exploration.steps.services.listing import CollectionListing
from scattergather.exploration.steps.services.settings import ScatterSettings
from scattergather.exploration.steps.views.exports import create_export_response
from scattergather.exploration.steps.views.list_queries import get_listing

NOTE_PAGE_SIZE = 50


@require_GET
def show_marks(request: Request, step_id: int | None = None, slug: str = "") -> HttpResponse:
    """Render every fragment that shows marks, for out-of-band swaps. Forms are not replaced."""
    listing = get_listing(request, step_id, slug)
    marks, members = listing.marks, listing.unfiltered
    notes = marks.list_group_notes(listing.groups)
    context = {
        "step_id": step_id,
        "listing": listing,
        "reader": marks.reader,
        "tags": _count_tags(listing),
        "all_tags": marks.tags,
        "untagged": len(members - marks.tagged),
        "unread": len(members - marks.read),
        "latest": changes.find_latest_change(marks.reader),
        "cards": list(zip(map(marks.count_by_tag, listing.groups), notes, strict=True)),
        "listed": marks.list_document_marks(
            _filter_accessible(listing, get_integer_list(request.GET, "listed")[:PAGE_SIZE])
        ),
        "opened": marks.list_document_marks(
            _filter_accessible(listing, get_integer_list(request.GET, "opened")[:1])
        ),
    }
    if "list_count" in request.GET:
        context |= _get_list_status(listing, get_integer(request.GET, "list_count", 0))
    return render(request, "exploration/annotations/marks.html", context)


def _count_tags(listing: CollectionListing) -> list[tuple[Tag, int]]:
    """Return the filter column's tags with their counts. A ticked tag stays, so that it can be unticked."""
    counts = listing.marks.count_by_tag(listing.unfiltered)
    missing_ids = set(listing.list_query.criteria.tags) - {tag.pk for tag, _ in counts}
    return [
        *counts,
        *((listing.marks.get_tag(tag_id, allow_empty=True), 0) for tag_id in sorted(missing_ids)),
    ]


def _get_list_status(listing: CollectionListing, displayed_count: int) -> dict[str, Any]:
    """An undo can change even a list with a pinned version. The page then has to fetch the list again."""
    try:
        return {
            "must_reload": len(listing.members) != displayed_count,
            "is_outdated": listing.is_outdated(),
            "list_notes": listing.marks.list_group_notes([listing.members])[0],
        }
    except ClusteringError:  # The query names a tag that has no documents now.
        return {"must_reload": True}


def _filter_accessible(listing: CollectionListing, numbers: list[int]) -> list[int]:
    return [number for number in numbers if number in listing.marks.reader.accessible_documents]


@require_POST
def mark_documents(request: Request, step_id: int | None = None, slug: str = "") -> HttpResponse:
    """Apply the action `do` to the documents `number`, or else to the whole list that the URL selects."""
    listing, form = get_listing(request, step_id, slug), request.POST
    reader, action = listing.marks.reader, form.get("do", "")
    if action == "opened":
        changes.record_document_opened(reader, get_integer(form, "number", 0))
        return _create_change_response()
    if action == "undo":
        undone_change = changes.undo_change(reader, get_integer(form, "change", 0))
        return _create_change_response(changes.describe_undo(reader, undone_change), undone=undone_change.pk)
    change = _apply_action(
        request, reader, action, BitMap(get_integer_list(form, "number")) or listing.members
    )
    return _create_change_response(change.summary, change=change.pk)


def _apply_action(request: Request, reader: ReaderContext, action: str, members: BitMap) -> AnnotationChange:
    form = request.POST
    shared, note_id = "shared" in form, get_integer(form, "note", 0)
    if action in ("tag", "untag"):
        return changes.set_tag(reader, form.get("name", ""), shared, members, added=action == "tag")
    if action in ("read", "unread"):
        return changes.set_read_marks(reader, members, read=action == "read")
    if action == "note" and note_id:
        return rewrite_latest_note(request, reader, note_id, form.get("text", ""), shared)
    if action == "note":
        return changes.add_note(reader, form.get("text", ""), shared, members)
    if action == "erase":
        return changes.erase_note(reader, note_id)
    raise UserError(f"Unknown action {action[:80]!r}. Choose tag, untag, read, unread, note or erase.")


def _create_change_response(summary: str = "", **detail: int) -> HttpResponse:
    return trigger_client_event(HttpResponse(status=204), "marks:changed", {"summary": summary, **detail})


@require_GET
def show_tags(request: Request, slug: str) -> HttpResponse:
    marks = VisibleMarks(reader := get_authorized_reader(request.user, slug))
    page = get_page(request, marks.list_notes()[::-1], NOTE_PAGE_SIZE)
    headings = load_headings(reader.collection, [note.number for note in page if note.number is not None])
    context = {
        "collection": reader.collection,
        "reader": reader,
        "tags": marks.tags,
        "page": page,
        "notes": [
            (
                note,
                None if note.number is None else headings.get(note.number),
                len(note.members & reader.accessible_documents),
            )
            for note in page
        ],
        "latest": changes.find_latest_change(reader),
        "can_explore": can_role_explore(reader.collection, reader.role),
        "formats": FORMATS,
    }
    return render(request, "exploration/annotations/tags.html", context)


@require_POST
def change_tag(request: Request, slug: str, tag_id: int) -> HttpResponse:
    reader, action = get_authorized_reader(request.user, slug), request.POST.get("do")
    tag = VisibleMarks(reader).get_tag(tag_id)
    if action == "explore":
        collection = get_explorable_collection(request.user, slug)
        return redirect(
            "step",
            steps.start_session(request.user, collection, ScatterSettings(), Criteria(tags=[tag.pk])).pk,
        )
    with guard_write(request, tag, get_tag_state):
        if action == "delete":
            changes.delete_tag(reader, tag)
        else:
            changes.rename_tag(reader, tag, request.POST.get("name", ""))
    return redirect("tags", slug)


@require_POST
def undo_change(request: Request, slug: str) -> HttpResponse:
    reader = get_authorized_reader(request.user, slug)
    undone_change = changes.undo_change(reader, get_integer(request.POST, "change", 0))
    messages.info(request, f"{changes.describe_undo(reader, undone_change)}.")
    return redirect("tags", slug)


@require_GET
def export_tag(request: Request, slug: str, tag_id: int) -> StreamingHttpResponse:
    marks = VisibleMarks(get_authorized_reader(request.user, slug))
    tag = marks.get_tag(tag_id)
    return create_export_response(
        request,
        document_export.select_documents(marks, tag.members),
        f"{slug}-{slugify(tag.name, allow_unicode=True) or 'tag'}",
    )
