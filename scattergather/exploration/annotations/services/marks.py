"""The tags, notes and read marks that one user can see."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from django.db.models import Max, Q, QuerySet
from pyroaring import BitMap

from scattergather.core.batching import inline_integers, iter_batches
from scattergather.documents.bitmaps import union_bitmaps
from scattergather.errors import NotFoundError
from scattergather.exploration.annotations.models import AnnotationChange, Note, Tag
from scattergather.exploration.annotations.services.access import ReaderContext

READ_TAG_NAME = ""  # The name of the tag that holds read marks.


@dataclass(frozen=True)
class DocumentMarks:
    number: int
    tags: list[Tag]
    notes: list[Note]
    read: bool


class VisibleMarks:
    """Lazily loaded marks, restricted to `reader.accessible_documents`.

    The marks of a folded copy are reported on its kept document.
    """

    def __init__(self, reader: ReaderContext, version: int | None = None) -> None:
        self.reader, self._version = reader, version

    def get_version(self) -> int:
        """Return the id of the latest change to a visible tag or read mark, or 0."""
        version: int = self._get_tag_changes().aggregate(latest=Max("pk", default=0))["latest"]
        return version

    def load_version(self, version: int | None) -> VisibleMarks:
        """Return the tags and read marks without the changes after `version`. None means the current ones."""
        return self if version is None else VisibleMarks(self.reader, version)

    def _get_tag_changes(self) -> QuerySet[AnnotationChange]:
        return AnnotationChange.objects.filter(tag__in=Tag.objects.filter(self.reader.visibility_filter))

    def _revert_later_changes(self, tags: list[Tag], version: int) -> None:
        tags_by_id = {tag.pk: tag for tag in tags}
        later = self._get_tag_changes().filter(pk__gt=version, undone=False).order_by("-pk")
        for tag_id, added, changed in later.values_list("tag", "added", "changed"):
            if tag := tags_by_id.get(tag_id):
                tag.members = tag.members - changed if added else tag.members | changed

    @cached_property
    def _visible_tags(self) -> list[Tag]:
        tags = list(Tag.objects.filter(self.reader.visibility_filter).order_by("key", "pk"))
        if self._version is not None:
            self._revert_later_changes(tags, self._version)
        for tag in tags:
            tag.members = self.reader.fold_map.map_to_kept(tag.members) & self.reader.accessible_documents
        return tags

    @cached_property
    def tags(self) -> list[Tag]:
        return [tag for tag in self._visible_tags if tag.name != READ_TAG_NAME and tag.members]

    @cached_property
    def read(self) -> BitMap:
        return union_bitmaps(tag.members for tag in self._visible_tags if tag.name == READ_TAG_NAME)

    @cached_property
    def tagged(self) -> BitMap:
        return union_bitmaps(tag.members for tag in self.tags)

    def get_tag(self, tag_id: int, allow_empty: bool = False) -> Tag:
        """A shared tag without documents counts as deleted, unless `allow_empty` is set."""
        for tag in self._visible_tags:
            if (
                tag.pk == tag_id
                and tag.name != READ_TAG_NAME
                and (allow_empty or tag.members or not tag.shared)
            ):
                return tag
        raise NotFoundError(f"There is no tag {tag_id}. It may be someone else's, or no longer in use.")

    def count_by_tag(self, documents: BitMap) -> list[tuple[Tag, int]]:
        counts = ((tag, tag.members.intersection_cardinality(documents)) for tag in self.tags)
        return [(tag, count) for tag, count in counts if count]

    def _query_notes(self) -> QuerySet[Note]:
        return (
            Note.objects.filter(self.reader.visibility_filter, erased=False)
            .select_related("author")
            .order_by("pk")
        )

    def _map_to_kept(self, note: Note) -> Note:
        fold_map = self.reader.fold_map
        note.members = fold_map.map_to_kept(note.members)
        note.number = None if note.number is None else fold_map.resolve_number(note.number)
        return note

    def list_notes(self) -> list[Note]:
        notes = map(self._map_to_kept, self._query_notes())
        return [note for note in notes if note.members.intersect(self.reader.accessible_documents)]

    def list_group_notes(self, groups: Sequence[BitMap]) -> list[list[Note]]:
        """Return, for each of `groups`, the notes whose members equal that group."""
        accessible_documents, fold_map = self.reader.accessible_documents, self.reader.fold_map
        # A stored cluster loses a folded copy, whereas a tag's list gains the kept document.
        notes = [
            (
                note,
                (
                    note.members & accessible_documents,
                    fold_map.map_to_kept(note.members) & accessible_documents,
                ),
            )
            for note in self._query_notes().filter(number=None)
        ]
        return [[note for note, targets in notes if group and group in targets] for group in groups]

    def list_document_marks(self, numbers: Sequence[int]) -> list[DocumentMarks]:
        """Return the marks of each document in `numbers`, which is one page or batch."""
        requested = BitMap(numbers)
        tags = [tag for tag in self.tags if tag.members.intersect(requested)]
        notes: dict[int, list[Note]] = {number: [] for number in numbers}
        notes_by_id = {
            note.pk: note
            for batch in iter_batches(self.reader.fold_map.include_copies(requested))
            for note in self._query_notes().filter(Q(number__in=inline_integers(batch)) | Q(number=None))
        }
        for note_id in sorted(notes_by_id):
            note = self._map_to_kept(notes_by_id[note_id])
            for number in note.members & requested:
                notes[number].append(note)
        return [
            DocumentMarks(
                number, [tag for tag in tags if number in tag.members], notes[number], number in self.read
            )
            for number in numbers
        ]
