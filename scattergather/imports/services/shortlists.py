"""Limiting comparisons when many documents share an id, as after a spreadsheet has rounded long numbers."""

from collections import Counter, defaultdict, deque
from collections.abc import Mapping
from itertools import islice

from scattergather import readers
from scattergather.imports.services.candidates import Candidate

MAX_COMPARISONS = 8
MAX_DOCUMENT_FREQUENCY = 100
INDEXED_CHARACTERS = 300


class Shortlist:
    """An inverted index of the first words of the documents in `family`, which is keyed by stored id."""

    def __init__(self, family: Mapping[str, Candidate]) -> None:
        self._stored_ids = list(family)
        self._ids_by_word: dict[str, list[str]] = defaultdict(list)
        self._ids_by_content: dict[tuple[str, str], deque[str]] = defaultdict(deque)
        if len(family) > MAX_COMPARISONS:
            for stored_id, candidate in family.items():
                self._ids_by_content[candidate.record.title, candidate.record.text].append(stored_id)
                for word in _extract_first_words(candidate.record):
                    self._ids_by_word[word].append(stored_id)

    def select_ids(self, record: readers.Record) -> list[str]:
        """Return the ids of at most MAX_COMPARISONS documents, the most similar to `record`."""
        if len(self._stored_ids) <= MAX_COMPARISONS:
            return self._stored_ids
        if equal_ids := self._ids_by_content.get((record.title, record.text)):
            selected = list(islice(equal_ids, MAX_COMPARISONS))
            equal_ids.rotate(-1)  # The next record with this content gets the next document.
            return selected
        shared_counts: Counter[str] = Counter()
        for word in _extract_first_words(record):
            if len(stored_ids := self._ids_by_word.get(word, [])) <= MAX_DOCUMENT_FREQUENCY:
                shared_counts.update(stored_ids)
        return [stored_id for stored_id, _ in shared_counts.most_common(MAX_COMPARISONS)]


def _extract_first_words(record: readers.Record) -> list[str]:
    prefix = f"{record.title} {record.text[:INDEXED_CHARACTERS]}"
    return list(dict.fromkeys(prefix.casefold().split()))
