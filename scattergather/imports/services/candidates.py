"""Loading the stored documents that an incoming record could be a version of."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace

from django.db.models import Q
from pyroaring import BitMap

from scattergather import readers
from scattergather.core.batching import iter_batches
from scattergather.documents.models import Document
from scattergather.documents.services.revisions import Revision
from scattergather.readers.identity import strip_id_suffix
from scattergather.readers.passages import PASSAGE_FIELDS
from scattergather.readers.records import Answer

CONTENT_COLUMNS = ("number", "source_id", "title", "text", "metadata", "original", "fingerprint")
_PASSAGE_ID = re.compile(r"(.+)#\d+")


@dataclass(slots=True)
class Candidate:
    """One source document. `rows` holds its uncut row and its passages by number, outdated ones included."""

    record: readers.Record
    rows: dict[int, readers.Record]
    is_cut: bool = False


class CandidateLoader:
    """Reads the revision's published and staged documents. `register_id` must see each id that is staged."""

    def __init__(self, revision: Revision) -> None:
        self._collection = revision.collection
        self._documents = revision.collection.get_documents(revision.version)
        self._known_ids: set[str] = set()
        self._suffixed_ids: dict[str, set[str]] = defaultdict(set)
        self._passage_ids: dict[str, set[str]] = defaultdict(set)
        is_derived = Q(source_id__contains="~") | Q(source_id__contains="#")
        # The revision has removed superseded rows, so the index on (collection, source_id) suffices.
        derived_documents = Document.objects.filter(is_derived, collection=self._collection)
        for source_id in derived_documents.values_list("source_id", flat=True).iterator():
            self.register_id(source_id)

    def register_id(self, source_id: str) -> None:
        self._known_ids.add(source_id)
        if "~" in source_id or "#" in source_id:
            self._index_id(source_id)

    def is_taken(self, source_id: str) -> bool:
        """Exact for ids that are staged or contain "~" or "#". `load_candidates` finds the others."""
        return source_id in self._known_ids

    def get_suffixed_ids(self, source_id: str) -> set[str]:
        """Return the ids of the documents that were added beside the one with `source_id`."""
        return self._suffixed_ids.get(source_id) or set()

    def load_rows(self, source_ids: Iterable[str]) -> dict[str, tuple[int, readers.Record]]:
        """Return the number and the content of each stored row, by id."""
        if not self._collection.next_number:
            source_ids = self._known_ids.intersection(source_ids)
        rows = {}
        for batch in iter_batches(source_ids):
            for row in self._documents.filter(source_id__in=batch).values_list(*CONTENT_COLUMNS):
                rows[row[1]] = row[0], build_record(*row[1:])
        return rows

    def load_candidates(self, source_ids: set[str], outdated: BitMap) -> dict[str, Candidate]:
        """Return the documents with `source_ids`. One that is cut is reassembled from its passages."""
        rows = self.load_rows(source_ids)
        candidates = {key: Candidate(record, {number: record}) for key, (number, record) in rows.items()}
        cut_ids = source_ids & self._passage_ids.keys()
        passage_rows = self.load_rows(
            [passage_id for key in cut_ids for passage_id in self._passage_ids[key]]
        )
        passages_by_source: dict[str, dict[int, readers.Record]] = defaultdict(dict)
        for number, passage in passage_rows.values():
            if (key := str(passage.metadata.get("passage_of"))) in cut_ids:
                passages_by_source[key][number] = passage
        for key, passages in passages_by_source.items():
            current_passages = [passage for number, passage in passages.items() if number not in outdated]
            if current_passages:
                uncut_rows = candidates[key].rows if key in candidates else {}
                candidates[key] = Candidate(_join_passages(key, current_passages), uncut_rows, is_cut=True)
            if key in candidates:
                candidates[key].rows |= passages
        return candidates

    def _index_id(self, source_id: str) -> None:
        base_id = strip_id_suffix(source_id)
        if base_id != source_id:
            self._suffixed_ids[base_id].add(source_id)
        if passage := _PASSAGE_ID.fullmatch(base_id):
            self._passage_ids[passage[1]].add(source_id)
            self._index_id(passage[1])


def build_record(
    source_id: str,
    title: str,
    text: str,
    metadata: dict[str, object],
    original: bytes | None,
    fingerprint: int,
) -> readers.Record:
    return readers.Record(source_id, title, text, metadata, "", original and bytes(original), fingerprint)


def _join_passages(source_id: str, passages: list[readers.Record]) -> readers.Record:
    passages = sorted(passages, key=lambda passage: str(passage.metadata.get("passage")).zfill(10))
    metadata = {name: value for name, value in passages[0].metadata.items() if name not in PASSAGE_FIELDS}
    text = "\n\n".join(passage.text for passage in passages)
    answers = tuple(
        Answer(number, str(passage.metadata["survey_question"]), passage.text)
        for passage in passages
        if "survey_question" in passage.metadata
        and isinstance(number := passage.metadata.get("passage"), int)
    )
    return replace(passages[0], id=source_id, text=text, metadata=metadata, fingerprint=0, answers=answers)
