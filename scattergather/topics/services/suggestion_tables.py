"""The stored (document, topic, confidence) triples of a filing preview, and their selection by a cut-off."""

from base64 import b64decode, b64encode
from collections.abc import Set
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from pyroaring import BitMap

from scattergather.documents.bitmaps import decode_bitmap, encode_bitmap, to_bitmap, to_rows
from scattergather.errors import UserError
from scattergather.topics.snapshots import Snapshot

if TYPE_CHECKING:
    from clustering.numerics.array_types import Flags, Integers

# Confidences in percent. A suggestion below MIN_CUTOFF is not stored.
MIN_CUTOFF, DEFAULT_CUTOFF, MAX_CUTOFF = 20, 50, 99
DEFAULT_MAX_SUBJECTS, MAX_SUBJECTS_LIMIT = 2, 5
_HASH_MULTIPLIER = 2_654_435_761  # Knuth's multiplicative hash.


@dataclass(frozen=True)
class SelectionOptions:
    cutoff: int = DEFAULT_CUTOFF
    max_subjects: int = DEFAULT_MAX_SUBJECTS
    excluded_topics: Set[int] = frozenset()

    def __post_init__(self) -> None:
        if not MIN_CUTOFF <= self.cutoff <= MAX_CUTOFF:
            raise UserError(f"The cut-off must be from {MIN_CUTOFF}% to {MAX_CUTOFF}%, not {self.cutoff}%.")
        if not 1 <= self.max_subjects <= MAX_SUBJECTS_LIMIT:
            raise UserError(
                f"The number of subjects must be from 1 to {MAX_SUBJECTS_LIMIT}, not {self.max_subjects}."
            )


@dataclass(frozen=True, eq=False)
class SuggestionTable:
    """Aligned arrays with one entry per suggestion, sorted by topic and then by document."""

    topics: Integers
    documents: Integers
    confidences: Integers
    descendant_confidences: Integers  # The document's highest confidence for a descendant of the topic.

    @classmethod
    def from_result(cls, result: dict[str, Any]) -> SuggestionTable:
        """Load the table from the `result` of a suggestion task."""
        import numpy as np

        groups = [to_rows(decode_bitmap(part["documents"])) for part in result["parts"]]
        topics = np.repeat(np.array([part["topic"] for part in result["parts"]], int), list(map(len, groups)))
        if "confidences" in result:
            confidences = np.frombuffer(b64decode(result["confidences"]), np.uint8).reshape(2, len(topics))
        else:  # A preview that an earlier version stored has no confidences, and is filed whole.
            confidences = np.repeat([[MAX_CUTOFF], [0]], len(topics), axis=1)
        return cls(topics, np.concatenate([topics[:0], *groups]), *confidences.astype(int)).sort_entries()

    def to_result(self) -> dict[str, Any]:
        """Return the inverse of `from_result`, with one part per topic."""
        import numpy as np

        confidences = np.array([self.confidences, self.descendant_confidences], np.uint8)
        return {
            "parts": [
                {"topic": topic, "documents": encode_bitmap(documents)}
                for topic, documents in self.group_documents().items()
            ],
            "confidences": b64encode(confidences.tobytes()).decode(),
        }

    def __len__(self) -> int:
        return len(self.topics)

    def take(self, selector: Integers | Flags | slice) -> SuggestionTable:
        arrays = (self.topics, self.documents, self.confidences, self.descendant_confidences)
        return SuggestionTable(*(array[selector] for array in arrays))

    def sort_entries(self) -> SuggestionTable:
        """Return the entries in the table's order. Of duplicates, only the most confident is kept."""
        import numpy as np

        ranked = self.take(np.argsort(-self.confidences, kind="stable"))
        return ranked.take(np.unique(ranked.topics << 32 | ranked.documents, return_index=True)[1])

    def resolve_topics(self, snapshot: Snapshot) -> SuggestionTable:
        """Replace each topic that is not live in `snapshot` by its successor, or drop its entries."""
        import numpy as np

        counts = self.count_by_topic()
        successors = [snapshot.resolve_successor(topic) or 0 for topic in counts]
        if successors == list(counts):
            return self
        topics = np.repeat(successors, list(counts.values()))
        return replace(self, topics=topics).take(topics > 0).sort_entries()

    def filter_documents(self, documents: BitMap) -> SuggestionTable:
        import numpy as np

        return self.take(np.isin(self.documents, to_rows(documents)))

    def count_by_topic(self) -> dict[int, int]:
        import numpy as np

        topics, counts = np.unique(self.topics, return_counts=True)
        return dict(zip(topics.tolist(), counts.tolist(), strict=True))

    def group_documents(self) -> dict[int, BitMap]:
        return {topic: to_bitmap(self.documents[self._find_topic(topic)]) for topic in self.count_by_topic()}

    def rank_topic(self, topic: int) -> SuggestionTable:
        """Return the entries of `topic` by descending confidence, with ties in a fixed pseudorandom order."""
        import numpy as np

        entries = self.take(self._find_topic(topic))
        return entries.take(np.lexsort((entries.documents * _HASH_MULTIPLIER % 2**32, -entries.confidences)))

    def _find_topic(self, topic: int) -> slice:
        return slice(*self.topics.searchsorted([topic, topic + 1]))

    def select(self, options: SelectionOptions) -> Selection:
        """Accept each document's most confident topics that reach the cut-off, if no descendant does."""
        import numpy as np

        eligible = self.take(~np.isin(self.topics, list(options.excluded_topics)))
        passing = eligible.take(
            (eligible.confidences >= options.cutoff) & (eligible.descendant_confidences < options.cutoff)
        )
        order = np.lexsort((-passing.confidences, passing.documents))
        documents = passing.documents[order]
        ranks = np.arange(len(order)) - documents.searchsorted(documents)
        accepted = passing.take(np.sort(order[ranks < options.max_subjects]))
        doubtful = eligible.take(~np.isin(eligible.documents, documents))
        return Selection(accepted, doubtful)


@dataclass(frozen=True)
class Selection:
    accepted: SuggestionTable
    doubtful: SuggestionTable  # The suggestions for the documents that have no accepted one.
