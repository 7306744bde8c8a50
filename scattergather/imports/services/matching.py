"""Deciding which stored document each record updates, if any, and staging the result."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count, groupby
from typing import NamedTuple

from pyroaring import BitMap

from scattergather import readers
from scattergather.documents.services.revisions import Revision
from scattergather.imports.services.candidates import Candidate, CandidateLoader
from scattergather.imports.services.legacy_documents import match_legacy_documents
from scattergather.imports.services.report import DUPLICATE_REASON
from scattergather.imports.services.shortlists import Shortlist
from scattergather.readers.identity import build_suffixed_id, strip_id_suffix
from scattergather.readers.markup import strip_markup
from scattergather.readers.merging import is_empty, merge_records, subtract_record
from scattergather.readers.passages import split_record
from scattergather.readers.records import UnreadableError
from scattergather.readers.similarity import choose_threshold, find_repeated_content, score_match

CONTAINED_SCORE = 2


class MatchResult(NamedTuple):
    outcome: str
    number: int
    source_id: str
    where: str
    reason: str


class DocumentMatcher:
    """Stages an import's records so that files which arrive together act as if imported in turn.

    A record can update what an earlier file stored, but two records of one file never become one document.
    With `trusts_ids`, a record replaces the document that has its id, whatever their contents.
    """

    def __init__(self, revision: Revision, options: readers.ReadOptions, trusts_ids: bool) -> None:
        self.outdated = revision.collection.outdated.copy()
        self.has_passages = revision.collection.has_passages
        self.has_written = False
        self.newly_withdrawn = BitMap()  # New passages of withdrawn documents.
        self._revision = revision
        self._loader = CandidateLoader(revision)
        self._cuts_passages = options.passages
        self._trusts_ids = trusts_ids
        self._part: readers.PartIdentity | None = None
        self._claimed_ids: set[str] = set()  # The documents that records of `_part` have become.
        self._pending: dict[int, readers.Record] = {}
        self._seen_numbers = BitMap()
        self._collision_counts: Counter[str] = Counter()
        self._collision_examples: dict[str, str] = {}

    def store_records(self, records: Sequence[readers.Record]) -> list[MatchResult | readers.Rejection]:
        results: list[MatchResult | readers.Rejection] = []
        for batch in _split_at_shared_ids(records):
            source_ids = {version.id for record in batch for version in (record, *record.legacy_records)}
            suffixed_ids = {
                candidate_id for key in source_ids for candidate_id in self._loader.get_suffixed_ids(key)
            }
            if batch[0].part is batch[-1].part is self._part:
                suffixed_ids -= self._claimed_ids
            candidates = self._loader.load_candidates(source_ids | suffixed_ids, self.outdated)
            for part, group in groupby(batch, lambda record: record.part):
                if part is not self._part:
                    self._part, self._claimed_ids = part, set()
                results += self._store_part(list(group), candidates)
            self._revision.stage_records(self._pending)
            self.has_written |= bool(self._pending)
            self._pending = {}
        return results

    def release_ids(self) -> None:
        """Free the ids that were seen, before the index needs the memory. No more records can be stored."""
        del self._loader, self._claimed_ids

    def build_notices(self) -> Iterator[readers.Notice]:
        for name, collision_count in self._collision_counts.items():
            yield readers.Notice(
                f"Different documents share an id ({collision_count:,} in {name}). All were kept, "
                f"the new ones under a longer id, such as “{self._collision_examples[name]}”."
            )

    def _store_part(
        self, records: list[readers.Record], candidates: dict[str, Candidate]
    ) -> Iterator[MatchResult | readers.Rejection]:
        legacy_matches = match_legacy_documents(records, candidates, self._claimed_ids)
        self._claimed_ids.update(candidate.record.id for candidate, _ in legacy_matches.values())
        others = {
            position: record for position, record in enumerate(records) if position not in legacy_matches
        }
        matches = self._match_records(others, candidates) if candidates else {}
        for position, record in enumerate(records):
            try:
                if position in legacy_matches:
                    yield from self._update_legacy_document(*legacy_matches[position], record, candidates)
                elif position in matches:
                    yield from self._update_document(matches[position], record)
                else:
                    yield from self._add_document(record, record.id in candidates)
            except UnreadableError as error:
                yield readers.Rejection(record.where, str(error))

    def _match_records(
        self, records: dict[int, readers.Record], candidates: dict[str, Candidate]
    ) -> dict[int, Candidate]:
        """Return the document that each record is a version of, by position. The best pairs come first."""
        # For each id in the file: the document with that id, and those that were added beside it.
        families: dict[str, dict[str, Candidate]] = {}
        by_fingerprint: dict[tuple[str, int], list[str]] = defaultdict(list)
        for key in {record.id for record in records.values()}:
            stored_ids = [key, *sorted(self._loader.get_suffixed_ids(key) - self._claimed_ids)]
            families[key] = {
                candidate_id: candidates[candidate_id]
                for candidate_id in stored_ids
                if candidate_id in candidates and candidate_id not in self._claimed_ids
            }
            for stored_id, candidate in families[key].items():
                by_fingerprint[key, candidate.record.fingerprint].append(stored_id)
        matches: dict[int, Candidate] = {}

        def claim_document(position: int, stored_id: str) -> None:
            if position not in matches and stored_id not in self._claimed_ids:
                matches[position] = families[records[position].id].pop(stored_id)
                self._claimed_ids.add(stored_id)

        for position, record in records.items():
            for stored_id in by_fingerprint.get((record.id, record.fingerprint), ()):
                claim_document(position, stored_id)
        unmatched = {
            position: record
            for position, record in records.items()
            if position not in matches and families[record.id]
        }
        repeated_content = find_repeated_content(list(records.values())) if unmatched else set()
        shortlists = {key: Shortlist(families[key]) for key in {record.id for record in unmatched.values()}}
        pairs, best_scores = [], [1.0] * len(matches)
        for position, record in unmatched.items():
            family = families[record.id]
            if self._trusts_ids and len(family) == 1 and record.id in family:
                continue
            scores = [
                (
                    _score_candidate(family[candidate_id].record, record, repeated_content),
                    position,
                    candidate_id,
                )
                for candidate_id in shortlists[record.id].select_ids(record)
            ]
            pairs += scores
            best_scores.append(max(scores)[0] if scores else 0)
        threshold = choose_threshold(best_scores)
        # Among equal scores, the record with the fewest alternatives chooses first.
        tie_counts = Counter((score, position) for score, position, _ in pairs)
        for score, position, stored_id in sorted(pairs, key=lambda pair: (-pair[0], tie_counts[pair[:2]])):
            if score >= threshold:
                claim_document(position, stored_id)
        if self._trusts_ids:
            for position, record in unmatched.items():
                if record.id in families[record.id]:
                    claim_document(position, record.id)
        return matches

    def _add_document(self, record: readers.Record, is_id_stored: bool) -> Iterator[MatchResult]:
        reason = ""
        if is_id_stored or record.id in self._claimed_ids or self._loader.is_taken(record.id):
            reason = f"A different document has the id {record.id}."
            record = replace(record, id=self._find_free_id(record))
            name = (
                self._part.name if self._part and not self._part.is_whole_file else "files of the same name"
            )
            self._collision_counts[name] += 1
            self._collision_examples.setdefault(name, record.id)
        self._claimed_ids.add(record.id)
        self._loader.register_id(record.id)
        for piece in split_record(record) if self._cuts_passages or record.answers else (record,):
            number, piece = self._stage_new_row(piece, is_passage=piece is not record)
            yield MatchResult("added", number, piece.id, piece.where, reason)

    def _update_legacy_document(
        self,
        candidate: Candidate,
        legacy_record: readers.Record,
        record: readers.Record,
        candidates: dict[str, Candidate],
    ) -> Iterator[MatchResult]:
        """Replace what `candidate` has from `legacy_record`, including its id unless `record.id` is taken."""
        legacy_id = candidate.record.id
        is_taken = (
            record.id in candidates or record.id in self._claimed_ids or self._loader.is_taken(record.id)
        )
        new_id = legacy_id if is_taken else record.id
        self._claimed_ids.add(new_id)
        rows = {
            number: replace(row, id=new_id + row.id.removeprefix(legacy_id))
            for number, row in candidate.rows.items()
        }
        for number, row in rows.items():
            self._loader.register_id(row.id)
            if new_id != legacy_id:
                self._pending[number] = row
        stored = replace(subtract_record(candidate.record, legacy_record), id=new_id)
        yield from self._update_document(Candidate(stored, rows), record)

    def _update_document(self, candidate: Candidate, record: readers.Record) -> Iterator[MatchResult]:
        stored = candidate.record
        if stored.fingerprint == record.fingerprint:
            merged = stored
        elif self._trusts_ids:
            merged = record
        else:
            merged = merge_records(stored, record)
        if merged.id != stored.id or merged.where != record.where or record.answers:
            merged = replace(merged, id=stored.id, where=record.where, answers=record.answers)
        if stored.answers and not record.text:  # A table that only adds fields keeps the answers apart.
            merged = replace(merged, answers=stored.answers if merged.text == stored.text else ())
        is_cut = self._cuts_passages or merged.answers or (candidate.is_cut and not record.text)
        numbers_by_id = {strip_id_suffix(row.id): number for number, row in candidate.rows.items()}
        withdrawn = self._revision.collection.withdrawn
        uncut_numbers = [number for number, row in candidate.rows.items() if row.id == stored.id]
        is_withdrawn = all(number in withdrawn for number in uncut_numbers or candidate.rows)
        self.outdated.update(candidate.rows)
        for piece in split_record(merged) if is_cut else (merged,):
            number, reason = numbers_by_id.get(strip_id_suffix(piece.id)), ""
            if number is None:
                outcome = "added"
                number, piece = self._stage_new_row(piece, is_passage=piece is not merged)
                if is_withdrawn:
                    self.newly_withdrawn.add(number)
            elif _has_equal_content(candidate.rows[number], piece):
                is_duplicate = number in self._seen_numbers and _has_equal_content(stored, record)
                outcome, reason = ("duplicate", DUPLICATE_REASON) if is_duplicate else ("unchanged", "")
            else:
                outcome = "updated"
                self._pending[number] = piece = replace(piece, id=candidate.rows[number].id)
            self.outdated.discard(number)
            self._seen_numbers.add(number)
            yield MatchResult(outcome, number, piece.id, piece.where, reason)

    def _stage_new_row(self, row: readers.Record, is_passage: bool) -> tuple[int, readers.Record]:
        if is_passage and self._loader.is_taken(row.id):
            row = replace(row, id=self._find_free_id(row))
        self._loader.register_id(row.id)
        self.has_passages = self.has_passages or "passage_of" in row.metadata
        number = self._revision.allocate_number()
        self._pending[number] = row
        self._seen_numbers.add(number)
        return number, row

    def _find_free_id(self, record: readers.Record) -> str:
        source_ids = (build_suffixed_id(record, attempt) for attempt in count())
        return next(source_id for source_id in source_ids if not self._loader.is_taken(source_id))


def _score_candidate(stored: readers.Record, record: readers.Record, repeated_content: set[str]) -> float:
    """Return the match score. If `stored` contains all of `record`, it exceeds any similarity."""
    # Version 0.1 stored titles and texts with their markup.
    if "text_as_written" in record.metadata or "title_as_written" in record.metadata:
        stored = replace(stored, title=strip_markup(stored.title), text=strip_markup(stored.text))
    is_contained = (
        record.title in ("", stored.title)
        and record.text in ("", stored.text)
        and all(
            is_empty(value) or stored.metadata.get(name) == value for name, value in record.metadata.items()
        )
    )
    return CONTAINED_SCORE if is_contained else score_match(stored, record, repeated_content)


def _has_equal_content(first: readers.Record, second: readers.Record) -> bool:
    """Compare fingerprints, then fields: a directory field is hashed separately, so fingerprints can
    differ.
    """
    return first.fingerprint == second.fingerprint or (
        (first.title, first.text, first.metadata) == (second.title, second.text, second.metadata)
    )


def _split_at_shared_ids(records: Sequence[readers.Record]) -> Iterator[list[readers.Record]]:
    """Start a new batch at each file that shares an id with an earlier one, which must be staged first."""
    batch: list[readers.Record] = []
    batch_ids: set[str] = set()
    for _, group in groupby(records, lambda record: record.part):
        part_records = list(group)
        part_ids = {strip_id_suffix(record.id) for record in part_records}
        if not batch_ids.isdisjoint(part_ids):
            yield batch
            batch, batch_ids = [], set()
        batch += part_records
        batch_ids |= part_ids
    if batch:
        yield batch
