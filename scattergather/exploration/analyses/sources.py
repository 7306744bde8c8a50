"""The inputs of every analysis: an index with its documents, and named sets of those documents."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from hashlib import blake2b
from typing import TYPE_CHECKING, Any, cast
from urllib.parse import urlencode

from django.core.cache.backends.locmem import LocMemCache
from pyroaring import BitMap

from scattergather.documents.bitmaps import to_bitmap, to_rows
from scattergather.documents.models import Document
from scattergather.documents.services.index_files import LoadedIndex

if TYPE_CHECKING:
    from clustering.numerics.array_types import Integers

# Everyone in a session opens the same pins, after every edit.
_results = LocMemCache(__name__, {"TIMEOUT": 3600, "OPTIONS": {"MAX_ENTRIES": 500}})


@dataclass(frozen=True)
class Count:
    """`documents` out of `total`. They are the intersection of the sets that `selectors` describe."""

    documents: int
    total: int
    selectors: tuple[str, ...]

    @property
    def share(self) -> float:
        return self.documents / self.total if self.total else 0.0

    @property
    def query(self) -> str:
        """The query string for the routes that list these documents."""
        return urlencode([("set", selector) for selector in self.selectors])


@dataclass(frozen=True, eq=False)
class DocumentSet:
    """Named documents. Each of `selectors` is a query string that the pages can resolve to a set."""

    name: str
    members: BitMap
    selectors: tuple[str, ...] = ()
    index: int | None = None  # Of the cluster that it is, or that it is a subgroup of.
    terms: Sequence[str] = ()
    subgroups: Sequence[DocumentSet] = ()
    is_residual: bool = False  # Its documents have no words, or fit no cluster.
    subgroup_index: int | None = None

    @cached_property
    def rows(self) -> Integers:
        return to_rows(self.members)

    @property
    def size(self) -> int:
        return len(self.members)

    @property
    def is_subgroup(self) -> bool:
        return self.subgroup_index is not None

    @property
    def number(self) -> str:
        """The number on its card, such as "1" or "1.2", or "" if it is no cluster or subgroup."""
        return ".".join(str(index + 1) for index in (self.index, self.subgroup_index) if index is not None)

    def intersect(self, other: DocumentSet) -> DocumentSet:
        """Return this set, with its name, restricted to `other`."""
        return replace(
            self,
            members=self.members & other.members,
            selectors=tuple(dict.fromkeys(self.selectors + other.selectors)),
            subgroups=[part for group in self.subgroups if (part := group.intersect(other)).members],
        )

    def count_within(self, other: DocumentSet) -> Count:
        """Return how many documents of `other` are in this set."""
        selectors = tuple(dict.fromkeys(other.selectors + self.selectors))
        return Count(self.members.intersection_cardinality(other.members), other.size, selectors)


@dataclass(frozen=True)
class AnalysisSource:
    """`load_documents` returns the documents with the given numbers, in that order."""

    index: LoadedIndex
    load_documents: Callable[[Iterable[int]], Iterable[Document]]

    def get_or_compute[Result](self, compute: Callable[[], Result], *inputs: object) -> Result:
        """Return the cached result of `compute`, which must depend only on the index and on `inputs`.

        A withdrawal changes the sets among `inputs`, so no result outlives it.
        """
        digest = blake2b(f"{self.index.name} {compute.__qualname__}".encode())
        for value in inputs:
            data = value.members.serialize() if isinstance(value, DocumentSet) else repr(value).encode()
            digest.update(blake2b(data).digest())
        return cast(Result, _results.get_or_set(digest.hexdigest(), compute))

    def find_terms(self, terms: Sequence[str], documents: DocumentSet) -> list[DocumentSet]:
        """Return the documents among `documents` that a search for each of the quoted `terms` finds."""
        from clustering.fields.collection import build_row_mask

        def search_terms() -> list[BitMap]:
            row_mask = build_row_mask(documents.rows, len(self.index.corpus))
            return [to_bitmap(self.index.searcher.find_phrase(term, row_mask)) for term in terms]

        matches = self.get_or_compute(search_terms, list(terms), documents)
        return [
            DocumentSet(term, members, (encode_selector(q=f'"{term}"'),))
            for term, members in zip(terms, matches, strict=True)
        ]

    def get_language(self, number: int) -> str:
        corpus = self.index.corpus
        return str(corpus.language_names[corpus.languages[number]])


def expand_subgroups(groups: Iterable[DocumentSet]) -> list[DocumentSet]:
    """Return each of `groups` followed by its subgroups, where most of the documents often are."""
    return [part for group in groups for part in (group, *group.subgroups)]


def encode_selector(**parameters: Any) -> str:
    """Return `parameters`, named as in the URL of a step's document list, as a selector."""
    return urlencode(parameters, doseq=True)
