"""Validation of the arguments of `TopicClassifier.fit`."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from clustering.classification.headings import Heading
from clustering.classification.predictions import NO_TOPIC, build_topic_paths
from clustering.corpus import Corpus
from clustering.errors import ClusteringError
from clustering.numerics.array_types import Integers, Sparse
from clustering.validation import has_terms, validate_rows


@dataclass(frozen=True, eq=False)
class TrainingData:
    """What is known about each topic. Every field but the last has one entry per topic."""

    headings: list[Heading | None]
    examples: list[Integers]  # Distinct corpus rows that have terms.
    negatives: list[Integers]
    paths: Integers  # From `build_topic_paths`.
    unassigned: Integers  # Rows that are in no topic.

    @classmethod
    def validate(
        cls,
        corpus: Corpus,
        headings: Sequence[str | Heading | None] | None,
        examples: Sequence[ArrayLike] | None,
        negatives: Sequence[ArrayLike] | None,
        parents: Sequence[int] | Integers | None,
        unassigned: ArrayLike = (),
    ) -> TrainingData:
        """Return the arguments of `TopicClassifier.fit` in normal form, or raise `ClusteringError`."""
        topic_count = _validate_lengths(
            headings=headings, examples=examples, negatives=negatives, parents=parents
        )
        is_nonempty = has_terms(corpus, slice(None))

        def validate_row_lists(row_lists: Sequence[ArrayLike] | None) -> list[Integers]:
            if row_lists is None:
                return [np.zeros(0, np.int64)] * topic_count
            distinct_lists = (np.unique(validate_rows(corpus, np.asarray(rows))) for rows in row_lists)
            return [rows[is_nonempty[rows]] for rows in distinct_lists]

        return cls(
            [None] * topic_count if headings is None else list(map(_validate_heading, headings)),
            validate_row_lists(examples),
            validate_row_lists(negatives),
            build_topic_paths([NO_TOPIC] * topic_count if parents is None else _validate_parents(parents)),
            validate_row_lists([unassigned])[0],
        )

    @cached_property
    def ancestry(self) -> Sparse:
        """The subtree of each topic, itself included, as an indicator of shape (n_topics, n_topics)."""
        return build_membership([path[path != NO_TOPIC] for path in self.paths], len(self.paths)).T.tocsr()

    @cached_property
    def parenthood(self) -> Sparse:
        """The parent of each topic, as an indicator of shape (n_topics, n_topics)."""
        return build_membership([path[path != NO_TOPIC][-2:-1] for path in self.paths], len(self.paths))


def build_membership(row_lists: Sequence[Integers], row_count: int) -> Sparse:
    """Return the indicator matrix of `row_lists`, shape (len(row_lists), row_count)."""
    offsets = np.append(0, np.cumsum([len(rows) for rows in row_lists])).astype(np.int32)
    columns = np.concatenate(row_lists).astype(np.int32)
    return sparse.csr_array(
        (np.ones(len(columns), np.float32), columns, offsets), (len(row_lists), row_count)
    )


def _validate_lengths(**arguments: object) -> int:
    lengths = {}
    for name, value in arguments.items():
        if isinstance(value, (list, tuple, range)) or (isinstance(value, np.ndarray) and value.ndim):
            lengths[name] = len(value)
        elif value is not None:
            raise ClusteringError(f"{name} must be a list with one entry per topic, not {value!r:.60}.")
    if not (topic_count := lengths.get("headings") or lengths.get("examples")):
        raise ClusteringError("fit needs headings or examples for at least one topic.")
    if len(set(lengths.values())) > 1:
        described = ", ".join(f"{name} has {length}" for name, length in lengths.items())
        raise ClusteringError(f"Each argument of fit needs one entry per topic, but {described}.")
    return topic_count


def _validate_heading(heading: object) -> Heading | None:
    if isinstance(heading, str):
        return Heading(heading)
    if heading is None or (
        isinstance(heading, Heading)
        and not isinstance(heading.synonyms, str)
        and all(isinstance(text, str) for text in (heading.label, *heading.synonyms, heading.note))
    ):
        return heading
    raise ClusteringError(
        f"A heading must be a string, None, or a Heading of strings with a list of synonyms, "
        f"not {heading!r:.80}."
    )


def _validate_parents(parents: Sequence[int] | Integers) -> list[int]:
    for topic, parent in enumerate(parents):
        if not isinstance(parent, Integral) or not NO_TOPIC <= int(parent) < len(parents):
            raise ClusteringError(
                f"parents[{topic}] must be -1 or a topic index below {len(parents)}, not {parent!r}."
            )
    return list(map(int, parents))
