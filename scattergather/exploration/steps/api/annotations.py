from datetime import datetime
from typing import Any

from django.http import StreamingHttpResponse
from ninja import Field, Router, Schema
from pyroaring import BitMap

from scattergather.accounts.requests import ApiRequest
from scattergather.core.web.pagination import Limit, Offset, slice_items
from scattergather.core.web.preconditions import CONDITIONAL, guard_write, set_etag
from scattergather.core.web.schemas import RequestBody
from scattergather.documents.api import DocumentPage, build_document_page
from scattergather.documents.services.lookup import resolve_document_numbers
from scattergather.errors import NotFoundError, UserError
from scattergather.exploration.annotations.models import AnnotationChange, Note, Tag
from scattergather.exploration.annotations.preconditions import get_tag_state
from scattergather.exploration.annotations.services import changes
from scattergather.exploration.annotations.services.access import ReaderContext, get_authorized_reader
from scattergather.exploration.annotations.services.marks import DocumentMarks, VisibleMarks
from scattergather.exploration.steps.api.inspection import get_authorized_listing
from scattergather.exploration.steps.api.schemas import ScopedCriteriaIn
from scattergather.exploration.steps.downloads import download_documents
from scattergather.exploration.steps.formats import FormatName
from scattergather.exploration.steps.services import document_export
from scattergather.exploration.steps.services.listing import ListQuery

router = Router(tags=["tags and notes"])


class AnnotationTargetIn(ScopedCriteriaIn):
    """Either `ids`, or a `step`: all its documents, one `cluster`'s, or those that meet the criteria."""

    ids: list[str] | None = None
    step: int | None = None


class TaggingIn(AnnotationTargetIn):
    name: str
    shared: bool = False
    remove: bool = False


class NoteTextIn(RequestBody):
    text: str
    shared: bool = False


class NewNoteIn(AnnotationTargetIn, NoteTextIn):
    pass


class ReadMarkIn(AnnotationTargetIn):
    read: bool = True


class TagNameIn(RequestBody):
    name: str


class AnnotationUndoIn(RequestBody):
    change: int | None = Field(None, ge=0, lt=2**63, description="Defaults to your latest change.")


class TagOut(Schema):
    id: int
    name: str
    shared: bool
    size: int

    @staticmethod
    def resolve_size(tag: Tag) -> int:
        return len(tag.members)


class NoteOut(Schema):
    id: int
    text: str
    shared: bool
    author: str
    created_at: datetime
    number: int | None = Field(description="The document number. Null for a note on several documents.")

    @staticmethod
    def resolve_author(note: Note) -> str:
        return str(note.author or "")


class DocumentMarksOut(Schema):
    tags: list[TagOut]
    notes: list[NoteOut]
    read: bool


class AnnotationChangeOut(Schema):
    id: int
    summary: str
    undone: bool
    tag: int | None = Field(validation_alias="tag_id")
    note: int | None = Field(validation_alias="written_id")


def _resolve_target(
    request: ApiRequest, slug: str, target: AnnotationTargetIn
) -> tuple[ReaderContext, BitMap]:
    reader, list_query = (
        get_authorized_reader(request.auth, slug),
        ListQuery(target.to_criteria(), target.cluster, target.everywhere),
    )
    if target.ids is not None and target.step is None and list_query == ListQuery():
        return reader, BitMap(resolve_document_numbers(reader.collection, target.ids))
    if target.ids is not None or target.step is None:
        raise UserError("Give either `ids`, or `step` with an optional `cluster` and criteria.")
    listing = get_authorized_listing(request, target.step, list_query)
    if listing.step.session.collection != reader.collection:
        raise NotFoundError(f"Step {target.step} is not in collection {slug!r}.")
    return listing.marks.reader, listing.members


@router.get(
    "/collections/{slug}/tags", operation_id="scattergather_annotating_api_list_tags", response=list[TagOut]
)
def list_tags(request: ApiRequest, slug: str, offset: Offset = 0, limit: Limit | None = None) -> list[Tag]:
    """List the shared tags and your personal tags."""
    return slice_items(VisibleMarks(get_authorized_reader(request.auth, slug)).tags, offset, limit)


@router.post(
    "/collections/{slug}/tags",
    operation_id="scattergather_annotating_api_tag_documents",
    response=AnnotationChangeOut,
)
def tag_documents(request: ApiRequest, slug: str, body: TaggingIn) -> AnnotationChange:
    reader, members = _resolve_target(request, slug, body)
    return changes.set_tag(reader, body.name, body.shared, members, added=not body.remove)


@router.get("/collections/{slug}/tags/{int:tag_id}", operation_id="get_tag", response=TagOut)
def get_tag(request: ApiRequest, slug: str, tag_id: int) -> Tag:
    tag = VisibleMarks(get_authorized_reader(request.auth, slug)).get_tag(tag_id)
    set_etag(request, get_tag_state(tag))
    return tag


@router.patch(
    "/collections/{slug}/tags/{int:tag_id}",
    operation_id="scattergather_annotating_api_rename_tag",
    response=TagOut,
    openapi_extra=CONDITIONAL,
)
def rename_tag(request: ApiRequest, slug: str, tag_id: int, body: TagNameIn) -> Tag:
    reader = get_authorized_reader(request.auth, slug)
    tag = VisibleMarks(reader).get_tag(tag_id)
    with guard_write(request, tag, get_tag_state):
        changes.rename_tag(reader, tag, body.name)
        return VisibleMarks(reader).get_tag(
            tag_id
        )  # The reloaded `tag` includes documents that the reader cannot see.


@router.delete(
    "/collections/{slug}/tags/{int:tag_id}",
    operation_id="scattergather_annotating_api_delete_tag",
    response=AnnotationChangeOut,
    openapi_extra=CONDITIONAL,
)
def delete_tag(request: ApiRequest, slug: str, tag_id: int) -> AnnotationChange:
    reader = get_authorized_reader(request.auth, slug)
    tag = VisibleMarks(reader).get_tag(tag_id)
    with guard_write(request, tag, get_tag_state):
        return changes.delete_tag(reader, tag)


@router.get(
    "/collections/{slug}/tags/{int:tag_id}/documents",
    operation_id="scattergather_annotating_api_list_tagged",
    response=DocumentPage,
)
def list_tagged_documents(
    request: ApiRequest, slug: str, tag_id: int, offset: Offset = 0, limit: Limit = 50
) -> dict[str, Any]:
    reader = get_authorized_reader(request.auth, slug)
    return build_document_page(reader.collection, VisibleMarks(reader).get_tag(tag_id).members, offset, limit)


@router.get(
    "/collections/{slug}/tags/{int:tag_id}/export", operation_id="scattergather_annotating_api_export_tag"
)
def export_tag(
    request: ApiRequest, slug: str, tag_id: int, format: FormatName = "csv", personal_notes: bool = False
) -> StreamingHttpResponse:
    marks = VisibleMarks(get_authorized_reader(request.auth, slug))
    return download_documents(
        request,
        document_export.select_documents(marks, marks.get_tag(tag_id).members),
        f"tag-{tag_id}",
        format,
        personal_notes,
    )


@router.get(
    "/collections/{slug}/notes",
    operation_id="scattergather_annotating_api_list_notes",
    response=list[NoteOut],
)
def list_notes(request: ApiRequest, slug: str, offset: Offset = 0, limit: Limit = 50) -> list[Note]:
    return slice_items(VisibleMarks(get_authorized_reader(request.auth, slug)).list_notes(), offset, limit)


@router.post(
    "/collections/{slug}/notes",
    operation_id="scattergather_annotating_api_add_note",
    response=AnnotationChangeOut,
)
def add_note(request: ApiRequest, slug: str, body: NewNoteIn) -> AnnotationChange:
    reader, members = _resolve_target(request, slug, body)
    return changes.add_note(reader, body.text, body.shared, members)


@router.put(
    "/collections/{slug}/notes/{int:note_id}",
    operation_id="scattergather_annotating_api_rewrite_note",
    response=AnnotationChangeOut,
)
def rewrite_note(request: ApiRequest, slug: str, note_id: int, body: NoteTextIn) -> AnnotationChange:
    """Replace the note. The replacement has a new id."""
    return changes.rewrite_note(get_authorized_reader(request.auth, slug), note_id, body.text, body.shared)


@router.delete(
    "/collections/{slug}/notes/{int:note_id}",
    operation_id="scattergather_annotating_api_erase_note",
    response=AnnotationChangeOut,
)
def erase_note(request: ApiRequest, slug: str, note_id: int) -> AnnotationChange:
    return changes.erase_note(get_authorized_reader(request.auth, slug), note_id)


@router.post(
    "/collections/{slug}/read-marks",
    operation_id="scattergather_annotating_api_mark_as_read",
    response=AnnotationChangeOut,
)
def mark_as_read(request: ApiRequest, slug: str, body: ReadMarkIn) -> AnnotationChange:
    return changes.set_read_marks(*_resolve_target(request, slug, body), body.read)


@router.get(
    "/collections/{slug}/documents/{int:number}/marks",
    operation_id="scattergather_annotating_api_get_marks",
    response=DocumentMarksOut,
)
def get_marks(request: ApiRequest, slug: str, number: int) -> DocumentMarks:
    reader = get_authorized_reader(request.auth, slug)
    return VisibleMarks(reader).list_document_marks([reader.require_document(number)])[0]


@router.post(
    "/collections/{slug}/marks/undo",
    operation_id="scattergather_annotating_api_undo_mark",
    response=AnnotationChangeOut,
)
def undo_mark(request: ApiRequest, slug: str, body: AnnotationUndoIn) -> AnnotationChange:
    """Undo one of your own changes to tags, notes or read marks."""
    return changes.undo_change(get_authorized_reader(request.auth, slug), body.change)
