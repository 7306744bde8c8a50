"""Finding the documents that version 0.1 stored from a file that is now read differently."""

from collections import defaultdict
from collections.abc import Mapping, Sequence, Set

from scattergather import readers
from scattergather.documents.models import Collection
from scattergather.imports.models import Import
from scattergather.imports.services.candidates import Candidate
from scattergather.readers.identity import strip_id_suffix

MAX_LEGACY_READINGS = 8
MAX_COMPARISONS = 100


def list_legacy_options(collection: Collection) -> list[readers.ReadOptions]:
    """Return the distinct options with which version 0.1 imported files into `collection`, latest first."""
    imports = Import.objects.filter(collection=collection, counts__isnull=False, origin="").order_by("-pk")
    options = (
        readers.ReadOptions(**values | {"passages": False})
        for values in imports.values_list("options", flat=True)
        if "separate_answers" not in values  # Later versions store this option with every import.
    )
    return list(dict.fromkeys(options))[:MAX_LEGACY_READINGS]


def match_legacy_documents(
    records: Sequence[readers.Record], candidates: Mapping[str, Candidate], claimed_ids: Set[str]
) -> dict[int, tuple[Candidate, readers.Record]]:
    """Return, by index in `records`, the stored document that equals a legacy record, and that record."""
    if not candidates or not any(record.legacy_records for record in records):
        return {}
    candidates_by_key: dict[tuple[str, ...], list[Candidate]] = defaultdict(list)
    for stored_id, candidate in candidates.items():
        if stored_id not in claimed_ids:
            candidates_by_key[_build_key(candidate.record)].append(candidate)
    matches = {}
    for index, record in enumerate(records):
        for legacy_record in record.legacy_records:
            if equal_candidates := candidates_by_key.get(_build_key(legacy_record)):
                scores = [
                    _count_equal_fields(candidate.record, legacy_record)
                    for candidate in equal_candidates[:MAX_COMPARISONS]
                ]
                # An id that numbers the rows does not identify a response without text.
                if legacy_record.title or legacy_record.text or max(scores) == len(legacy_record.metadata):
                    matches[index] = equal_candidates.pop(scores.index(max(scores))), legacy_record
                    break
    return matches


def _build_key(record: readers.Record) -> tuple[str, ...]:
    """Whitespace is ignored, since a text that was reassembled from passages has other line breaks."""
    return strip_id_suffix(record.id), record.title, "".join(record.text.split())


def _count_equal_fields(stored: readers.Record, legacy_record: readers.Record) -> int:
    return sum(
        stored.metadata.get(name) == value or name == "date" for name, value in legacy_record.metadata.items()
    )
