"""Changing tags, notes and read marks, and undoing those changes."""

import unicodedata
from typing import Any

from django.db import transaction
from pyroaring import BitMap

from scattergather.accounts.models import User
from scattergather.core.text import clean_name, format_count
from scattergather.errors import ConflictError, ForbiddenError, NotFoundError, UserError
from scattergather.exploration.annotations.models import AnnotationChange, Note, Tag
from scattergather.exploration.annotations.services.access import ReaderContext
from scattergather.exploration.annotations.services.marks import READ_TAG_NAME
from scattergather.exploration.sessions.services.sessions import record_change
from scattergather.readers.values import sanitize_text

MAX_NOTE_LENGTH = 10_000
MAX_TAG_COUNT = 1000  # Per user and collection. Shared tags count separately.


def _format_document_count(members: BitMap) -> str:
    return format_count(len(members), "document")


def _restrict_to_accessible(reader: ReaderContext, members: BitMap) -> BitMap:
    if not (accessible_members := members & reader.accessible_documents):
        raise UserError("Choose at least one document.")
    return accessible_members


def _compute_tag_key(name: str) -> str:
    return unicodedata.normalize("NFC", name.casefold())


def _publish_shared_change(reader: ReaderContext, shared: bool) -> None:
    if shared and reader.session:
        record_change(reader.session, affects_trail=False)


def _record_change(reader: ReaderContext, summary: str, shared: bool, **fields: Any) -> AnnotationChange:
    _publish_shared_change(reader, shared)
    return AnnotationChange.objects.create(
        collection=reader.collection,
        author=reader.user,
        session=reader.session,
        summary=summary,
        shared=shared,
        **fields,
    )


def _lock_tag(reader: ReaderContext, name: str, shared: bool) -> Tag:
    owner_fields = {"collection": reader.collection, "owner": reader.get_authorized_owner(shared)}
    tag, created = Tag.objects.select_for_update().get_or_create(
        **owner_fields, key=_compute_tag_key(name), defaults={"name": name}
    )
    if created and Tag.objects.filter(**owner_fields).count() > MAX_TAG_COUNT:
        raise UserError(f"Cannot add the tag “{name}”: there can be at most {MAX_TAG_COUNT:,} tags.")
    if not tag.members:
        tag.name = name
    return tag


def _update_tag_members(tag: Tag, members: BitMap, added: bool) -> BitMap:
    """Add `members` to `tag`, or remove them unless `added`. Return the documents whose state changed."""
    previous_members, tag.members = tag.members, tag.members | members if added else tag.members - members
    tag.save(update_fields=["name", "members"])
    return previous_members ^ tag.members


@transaction.atomic
def set_tag(
    reader: ReaderContext, name: str, shared: bool, members: BitMap, added: bool = True
) -> AnnotationChange:
    members, tag = _restrict_to_accessible(reader, members), _lock_tag(reader, clean_name(name), shared)
    members = members if added else reader.fold_map.include_copies(members)
    changed = _update_tag_members(tag, members, added)
    if added:
        summary = f"Tagged {_format_document_count(changed)} “{tag.name}”"
    else:
        summary = f"Removed “{tag.name}” from {_format_document_count(reader.fold_map.map_to_kept(changed))}"
    return _record_tagging(reader, summary, tag, added, members, changed)


def _record_tagging(
    reader: ReaderContext, summary: str, tag: Tag, added: bool, members: BitMap, changed: BitMap
) -> AnnotationChange:
    """Record a tag change. A repeat of the latest change returns that change, so one undo suffices."""
    latest: AnnotationChange | None = (
        None if changed else _list_undoable_changes(reader).order_by("pk").last()
    )
    if (
        latest
        and (latest.tag_id, latest.added, latest.requested) == (tag.pk, added, members)
        and not AnnotationChange.objects.filter(
            tag=tag, pk__gt=latest.pk, undone=False, automatic=False
        ).exists()
    ):
        return latest
    map_to_kept = reader.fold_map.map_to_kept
    if unchanged_count := len(map_to_kept(members) - map_to_kept(changed)):
        summary += f" ({unchanged_count:,} needed no change)"
    return _record_change(
        reader, summary, tag.shared, tag=tag, added=added, requested=members, changed=changed
    )


def delete_tag(reader: ReaderContext, tag: Tag) -> AnnotationChange:
    """Remove all documents from `tag`. An empty tag is hidden, and an undo restores it."""
    return set_tag(reader, tag.name, tag.shared, tag.members, added=False)


@transaction.atomic
def rename_tag(reader: ReaderContext, tag: Tag, name: str) -> None:
    name, owner = clean_name(name), reader.get_authorized_owner(tag.shared)
    same_name_tags = Tag.objects.filter(collection=reader.collection, owner=owner, key=_compute_tag_key(name))
    for other_tag in same_name_tags.exclude(pk=tag.pk).select_for_update():
        if other_tag.members:
            raise ConflictError(f"There is already a tag called “{other_tag.name}”.")
        other_tag.delete()
    tag.name, tag.key = name, _compute_tag_key(name)
    tag.save(update_fields=["name", "key"])


@transaction.atomic
def set_read_marks(reader: ReaderContext, members: BitMap, read: bool = True) -> AnnotationChange:
    members, tag = _restrict_to_accessible(reader, members), _lock_tag(reader, READ_TAG_NAME, False)
    members = members if read else reader.fold_map.include_copies(members)
    changed = _update_tag_members(tag, members, read)
    count_text = _format_document_count(reader.fold_map.map_to_kept(changed))
    summary = f"Marked {count_text} as {'read' if read else 'unread'}"
    return _record_tagging(reader, summary, tag, read, members, changed)


@transaction.atomic
def record_document_opened(reader: ReaderContext, number: int) -> None:
    """Mark document `number` as read, without recording an undoable change."""
    tag = _lock_tag(reader, READ_TAG_NAME, False)
    if changed := _update_tag_members(tag, BitMap([reader.require_document(number)]), True):
        _record_change(reader, "", False, tag=tag, changed=changed, automatic=True)


def _mark_note_erased(reader: ReaderContext, note_id: int) -> Note:
    note = Note.objects.select_for_update().filter(reader.visibility_filter, pk=note_id, erased=False).first()
    if note is None or not reader.fold_map.map_to_kept(note.members).intersect(reader.accessible_documents):
        raise NotFoundError(f"There is no note {note_id} in this collection.")
    if note.author_id != reader.user.pk:
        raise ForbiddenError(f"Only its author can change note {note_id}.")
    note.erased = True
    note.save(update_fields=["erased"])
    return note


def _normalize_text(text: str) -> str:
    return sanitize_text(text).replace("\r\n", "\n").strip()


def _create_note(reader: ReaderContext, text: str, shared: bool, members: BitMap) -> Note:
    text = _normalize_text(text)
    if not 0 < len(text) <= MAX_NOTE_LENGTH:
        raise UserError(f"Write a note of 1 to {MAX_NOTE_LENGTH:,} characters, not {len(text):,}.")
    return Note.objects.create(
        collection=reader.collection,
        author=reader.user,
        owner=reader.get_authorized_owner(shared),
        text=text,
        members=members,
        number=members.min() if len(members) == 1 else None,
    )


@transaction.atomic
def add_note(reader: ReaderContext, text: str, shared: bool, members: BitMap) -> AnnotationChange:
    """Add a note. A repeat of the reader's latest change returns that change instead of adding a copy."""
    members = _restrict_to_accessible(reader, members)
    # The row lock serializes concurrent repeats.
    User.objects.select_for_update(no_key=True).get(pk=reader.user.pk)
    latest: AnnotationChange | None = (
        _list_undoable_changes(reader).select_related("written").order_by("pk").last()
    )
    previous = latest.written if latest and not latest.erased_id else None
    content = (_normalize_text(text), shared, members)
    if latest and previous and (previous.text, previous.shared, previous.members) == content:
        return latest
    note = _create_note(reader, text, shared, members)
    return _record_change(
        reader, f"Wrote a note on {_format_document_count(note.members)}", shared, written=note
    )


@transaction.atomic
def rewrite_note(reader: ReaderContext, note_id: int, text: str, shared: bool) -> AnnotationChange:
    old_note = _mark_note_erased(reader, note_id)
    new_note = _create_note(reader, text, shared, old_note.members)
    return _record_change(
        reader, "Changed a note", shared or old_note.shared, written=new_note, erased=old_note
    )


@transaction.atomic
def erase_note(reader: ReaderContext, note_id: int) -> AnnotationChange:
    note = _mark_note_erased(reader, note_id)
    return _record_change(reader, "Deleted a note", note.shared, erased=note)


def _list_undoable_changes(reader: ReaderContext) -> Any:
    own = AnnotationChange.objects.filter(collection=reader.collection, author=reader.user)
    return own.filter(undone=False, automatic=False)


def find_latest_change(reader: ReaderContext) -> AnnotationChange | None:
    latest: AnnotationChange | None = _list_undoable_changes(reader).only("summary").order_by("pk").last()
    return latest


@transaction.atomic
def undo_change(reader: ReaderContext, change_id: int | None = None) -> AnnotationChange:
    """Undo the user's change `change_id`, by default their latest."""
    candidates = (
        _list_undoable_changes(reader)
        if change_id is None
        else _list_undoable_changes(reader).filter(pk=change_id)
    )
    change_and_tag_ids = candidates.order_by("pk").values_list("pk", "tag").last()
    # Lock the tag before the change, in the same order as `set_tag`, to avoid a deadlock.
    tag = (
        Tag.objects.select_for_update().get(pk=change_and_tag_ids[1])
        if change_and_tag_ids and change_and_tag_ids[1]
        else None
    )
    change: AnnotationChange | None = (
        candidates.select_for_update().filter(pk=change_and_tag_ids[0]).first()
        if change_and_tag_ids
        else None
    )
    if change is None:
        suffix = f" in change {change_id}" if change_id else ""
        raise NotFoundError(f"You have nothing left to undo{suffix}.")
    if tag:
        reader.get_authorized_owner(tag.shared)
        change.changed = _update_tag_members(tag, _transfer_to_later_changes(change), not change.added)
    else:
        _restore_notes(reader, change)
    change.undone = True
    change.save(update_fields=["undone", "changed"])
    _publish_shared_change(reader, change.shared)
    return change


def describe_undo(reader: ReaderContext, change: AnnotationChange) -> str:
    """Return the effect of undoing `change`, whose `changed` then holds the documents that were reverted."""
    if change.tag is None:
        return f"Undone: {change.summary[0].lower()}{change.summary[1:]}"
    if not change.changed:
        return "Nothing changed: those documents were that way before, or were changed again since"
    count_text = _format_document_count(reader.fold_map.map_to_kept(change.changed))
    if change.tag.name == READ_TAG_NAME:
        return f"Undone: marked {count_text} as {'unread' if change.added else 'read'} again"
    if change.added:
        return f"Undone: removed “{change.tag.name}” from {count_text}"
    return f"Undone: put “{change.tag.name}” back on {count_text}"


def _transfer_to_later_changes(change: AnnotationChange) -> BitMap:
    """Return the documents to revert, after moving those that a later change also requested to it."""
    remaining = change.changed
    for later_change in AnnotationChange.objects.filter(
        tag=change.tag_id, pk__gt=change.pk, undone=False
    ).order_by("pk"):
        if overlap := remaining & later_change.requested:
            later_change.changed = (
                later_change.changed | overlap
                if later_change.added == change.added
                else later_change.changed - overlap
            )
            later_change.save(update_fields=["changed"])
            remaining = remaining - overlap
    return remaining


def _restore_notes(reader: ReaderContext, change: AnnotationChange) -> None:
    if change.erased:
        reader.get_authorized_owner(change.erased.shared)
    if change.written_id and not Note.objects.filter(pk=change.written_id, erased=False).update(erased=True):
        raise ConflictError(f"Note {change.written_id} has been changed since. Undo the later change first.")
    if change.erased_id:
        Note.objects.filter(pk=change.erased_id).update(erased=False)
