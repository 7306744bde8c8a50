"""Classification into topics that are defined by headings, examples or both."""

from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from functools import cached_property
from numbers import Real
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from clustering.classification import explanations
from clustering.classification.cluster_space import ClusterSpace
from clustering.classification.documents import DocumentVectorizer, DocumentVectors
from clustering.classification.features import SHORTLIST_SIZE, Shortlists
from clustering.classification.headings import Heading, HeadingMatcher
from clustering.classification.model import HeldOutExamples, TopicModel
from clustering.classification.predictions import NO_TOPIC, Predictions
from clustering.classification.seeds import collect_seeds
from clustering.classification.training_data import TrainingData
from clustering.corpus import Corpus
from clustering.errors import ClusteringError
from clustering.numerics.array_types import Flags, Floats, Integers, Sparse
from clustering.validation import has_terms, select_rows_with_terms, validate_integer, validate_rows
from clustering.vectors.dense import DenseMatrix, validate_vectors
from clustering.vectors.weighting import count_document_frequencies

_BATCH_SIZE = 10_000
_MAX_CARRIED_GROWTH = 0.1
_MIN_NEW_TERM_FREQUENCY = 10  # In documents. Such a term may mark a new subject, so it needs an axis.

type Documents = ArrayLike | DocumentVectors | None  # Corpus rows, or the result of `vectorize_texts`.


class TopicClassifier:
    """A classifier for the documents of `corpus`, which also learns from the clusters of its `rows`.

    `vectors`, shape (n_documents, n_dimensions), adds embeddings. Calling `fit` again reuses the clusters.
    """

    def __init__(
        self, corpus: Corpus, vectors: ArrayLike | None = None, rows: ArrayLike | None = None
    ) -> None:
        self.corpus = corpus
        self._rows = np.unique(select_rows_with_terms(corpus, rows))
        embeddings = None if vectors is None else validate_vectors(vectors, len(corpus))
        self._vectorizer = DocumentVectorizer(corpus, self._rows, embeddings)
        self._fitted: tuple[TrainingData, TopicModel, Sparse] | None = None

    @cached_property
    def _space(self) -> ClusterSpace:
        return ClusterSpace(self._vectorizer, self._rows)

    def fit(
        self,
        headings: Sequence[str | Heading | None] | None = None,
        examples: Sequence[ArrayLike] | None = None,
        *,
        negatives: Sequence[ArrayLike] | None = None,
        parents: Sequence[int] | Integers | None = None,
        unassigned: ArrayLike = (),
        unconfirmed: ArrayLike = (),
        heading_vectors: ArrayLike | None = None,
    ) -> Self:
        """Learn one topic per entry of `headings` and `examples`, and return `self`.

        Per topic, `examples` and `negatives` hold the rows that are and are not in it, `parents` an index or
        NO_TOPIC, and `heading_vectors` an embedding. Rows in `unassigned` are in no topic. Examples in
        `unconfirmed` train but do not calibrate, because automatic assignments would inflate confidence.
        """
        data = TrainingData.validate(self.corpus, headings, examples, negatives, parents, unassigned)
        matcher = HeadingMatcher(self._vectorizer, data.headings) if any(data.headings) else None
        heading_embeddings = None
        if heading_vectors is not None:
            heading_embeddings = self._vectorizer.project_embeddings(
                self._validate_embeddings(heading_vectors, len(data.paths))
            )
        seeds = collect_seeds(self._vectorizer, self._space, self._rows, data, matcher, heading_embeddings)
        if not seeds.examples.nnz + seeds.matches.nnz:
            raise ClusteringError(
                f"None of the {len(data.paths):,} topics has a heading that occurs in the documents, "
                "or an example with words."
            )
        model = TopicModel(self._space, data, seeds, matcher, validate_rows(self.corpus, unconfirmed))
        term_sums = (seeds.examples + seeds.matches) @ seeds.documents.terms
        self._fitted = data, model, explanations.compute_word_weights(term_sums, self._space.term_totals)
        return self

    def carry_over(
        self, corpus: Corpus, vectors: ArrayLike | None = None, rows: ArrayLike | None = None
    ) -> Self | None:
        """Return a fitted copy for `corpus`, a later version of this classifier's, with its new `vectors`.

        Return None if a new classifier is needed: a text that it learned from has changed, `rows` has grown
        by a tenth since it was created, or the new rows share a term that it has not seen.
        """
        self._get_fitted()
        rows = select_rows_with_terms(corpus, rows)
        new_rows = rows[~np.isin(rows, self._rows, kind="table")]
        if (
            not (corpus.has_tokens and self.corpus.has_tokens)
            or len(corpus) < len(self.corpus)
            or len(new_rows) >= _MAX_CARRIED_GROWTH * len(self._rows)
            or (corpus.hashes[self._rows] != self.corpus.hashes[self._rows]).any()
        ):
            return None
        classifier, embeddings = (
            copy(self),
            None if vectors is None else validate_vectors(vectors, len(corpus)),
        )
        classifier.corpus, classifier._vectorizer = corpus, self._vectorizer.carry_over(corpus, embeddings)
        frequencies = count_document_frequencies(corpus.counts, new_rows)
        has_new_term = (
            frequencies[classifier._vectorizer.find_unseen_terms()] >= _MIN_NEW_TERM_FREQUENCY
        ).any()
        return None if has_new_term else classifier

    def _get_fitted(self) -> tuple[TrainingData, TopicModel, Sparse]:
        if self._fitted is None:
            raise ClusteringError("Call fit before using this TopicClassifier.")
        return self._fitted

    @property
    def _model(self) -> TopicModel:
        return self._get_fitted()[1]

    @property
    def paths(self) -> Integers:
        """Each topic's path from the top level, padded with NO_TOPIC, shape (n_topics, n_levels)."""
        return self._get_fitted()[0].paths

    @property
    def examples(self) -> list[Integers]:
        """Each topic's distinct example rows that have terms."""
        return self._get_fitted()[0].examples

    @property
    def is_supported(self) -> Flags:
        """Whether any document is behind each topic, shape (n_topics,). The others have probability 0."""
        return self._model.is_supported

    @property
    def held_out(self) -> HeldOutExamples | None:
        """The examples that calibrated the probabilities, or None if there were too few."""
        return self._model.held_out

    def vectorize_rows(self, rows: Documents = None) -> DocumentVectors:
        """Return the vectors of the corpus `rows`."""
        if isinstance(rows, DocumentVectors):
            return rows
        return self._vectorizer.transform_rows(validate_rows(self.corpus, rows))

    def vectorize_texts(self, texts: Iterable[str], vectors: ArrayLike | None = None) -> DocumentVectors:
        """Return `texts` from outside the corpus, with their embeddings `vectors`, to pass as `rows`."""
        counts = self.corpus.vectorize(texts)
        if vectors is None and not self._vectorizer.input_dimensions:
            return self._vectorizer.transform_counts(counts, np.zeros((counts.shape[0], 0)))
        return self._vectorizer.transform_counts(counts, self._validate_embeddings(vectors, counts.shape[0]))

    def _validate_embeddings(self, vectors: ArrayLike | None, row_count: int) -> DenseMatrix:
        embeddings = validate_vectors(np.asarray(vectors), row_count)
        if embeddings.shape[1] != self._vectorizer.input_dimensions:
            raise ClusteringError(
                f"The classifier's vectors have {self._vectorizer.input_dimensions} dimensions, "
                f"but these have {embeddings.shape[1]}."
            )
        return embeddings

    def _iterate_shortlists(self, rows: Documents) -> Iterator[Shortlists]:
        if isinstance(rows, DocumentVectors):
            yield from self._model.extractor.iterate_shortlists(rows)
            return
        rows = validate_rows(self.corpus, rows)
        for start in range(0, max(len(rows), 1), _BATCH_SIZE):
            documents = self._vectorizer.transform_rows(rows[start : start + _BATCH_SIZE])
            yield from self._model.extractor.iterate_shortlists(documents)

    def predict(self, rows: Documents = None) -> Integers:
        """Return the likeliest topic of each of `rows`, or NO_TOPIC if it has no terms, shape (n_rows,)."""
        topics = np.concatenate(list(map(self._model.find_likeliest_topics, self._iterate_shortlists(rows))))
        if isinstance(rows, DocumentVectors):
            return np.where(np.diff(rows.terms.indptr), topics, NO_TOPIC)
        return np.where(has_terms(self.corpus, validate_rows(self.corpus, rows)), topics, NO_TOPIC)

    def predict_proba(self, rows: Documents = None) -> Floats:
        """Return the probability of each topic, shape (n_rows, n_topics). A row need not sum to 1."""
        return np.asarray(self.assign(rows, 0).toarray())

    def assign(self, rows: Documents = None, min_probability: float | None = None) -> Sparse:
        """Return the probabilities from `min_probability` up as CSR, shape (n_rows, n_topics).

        The default maximizes micro-F1 on the held-out examples, or is 0.5 if there are none.
        """
        if min_probability is None:
            min_probability = self._model.assignment_threshold
        if not isinstance(min_probability, Real) or not 0 <= min_probability <= 1:
            raise ClusteringError(f"min_probability must be a number from 0 to 1, not {min_probability!r}.")
        parts = [
            self._model.select_probabilities(shortlists, min_probability)
            for shortlists in self._iterate_shortlists(rows)
        ]
        return sparse.vstack(parts, "csr").sorted_indices()

    def suggest(self, rows: Documents = None, count: int = 3) -> Predictions:
        """Return the `count` likeliest topics of each of `rows`, and the topic that is safe to assign."""
        if validate_integer(1, count, "count must be") > SHORTLIST_SIZE:
            raise ClusteringError(f"count must be at most {SHORTLIST_SIZE}, not {count}.")
        return Predictions.concatenate(
            [
                self._model.build_predictions(shortlists, count)
                for shortlists in self._iterate_shortlists(rows)
            ]
        )

    def find_topic_words(self, topic: int, max_word_count: int = 10) -> list[str]:
        """Return up to `max_word_count` words that distinguish `topic`, most distinctive first."""
        scores = self._get_fitted()[2][self._validate_topics([topic], 1, minimum=0)]
        return explanations.select_top_words(self._vectorizer, scores, max_word_count)[0]

    def find_supporting_words(
        self, rows: Documents, topics: ArrayLike, max_word_count: int = 5
    ) -> list[list[str]]:
        """Return, for each of `rows`, up to `max_word_count` words that support its entry in `topics`."""
        documents = self.vectorize_rows(rows)
        scores = explanations.compute_contributions(
            self._get_fitted()[2], documents.terms, self._validate_topics(topics, len(documents), NO_TOPIC)
        )
        return explanations.select_top_words(self._vectorizer, scores, max_word_count)

    def _validate_topics(self, topics: ArrayLike, count: int, minimum: int) -> Integers:
        array, topic_count = np.asarray(topics), len(self.paths)
        if array.shape != (count,) or (
            count and (array.dtype.kind not in "iu" or array.min() < minimum or array.max() >= topic_count)
        ):
            raise ClusteringError(
                f"Expected {count} topic indices from {minimum} to {topic_count - 1}, not {topics!r:.60}."
            )
        return array.astype(np.int64)
