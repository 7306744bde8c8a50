"""The state that each of this package's forms and routes overwrites. See web/preconditions.py."""

from django.http import HttpRequest

from scattergather.core.web.preconditions import VERSION_FIELD, State, require_version
from scattergather.exploration.annotations.models import AnnotationChange, Note, Tag
from scattergather.exploration.annotations.services import changes
from scattergather.exploration.annotations.services.access import ReaderContext


def get_tag_state(tag: Tag) -> State:
    return {"Name": tag.name}


def rewrite_latest_note(
    request: HttpRequest, reader: ReaderContext, note_id: int, text: str, shared: bool
) -> AnnotationChange:
    """Rewrite note `note_id`, or its successor if the request carries the successor's version.

    Notes are immutable, so `changes.rewrite_note` fails atomically if the successor is replaced concurrently.
    """
    note = Note.objects.filter(collection=reader.collection, author=reader.user, pk=note_id).first()
    if note is None or not note.erased:
        return changes.rewrite_note(reader, note_id, text, shared)
    while note.erased and (successor := _find_successor(note)):
        note = successor
    state = {"Deleted": True} if note.erased else {"Note": note.text, "Shared": note.shared}
    require_version(state, request.POST.get(VERSION_FIELD, ""))
    if note.erased:
        return changes.add_note(reader, text, shared, note.members)
    return changes.rewrite_note(reader, note.pk, text, shared)


def _find_successor(note: Note) -> Note | None:
    if rewrite := AnnotationChange.objects.filter(erased=note, undone=False).first():
        return rewrite.written
    undone_rewrite = AnnotationChange.objects.filter(written=note, undone=True).first()
    return undone_rewrite.erased if undone_rewrite else None
