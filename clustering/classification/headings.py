"""Subject headings, and how well documents match their words."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from clustering.classification.documents import DocumentVectorizer
from clustering.corpus import Corpus
from clustering.numerics.array_types import Integers, Sparse
from clustering.text import extract_words
from clustering.vectors.matrix import replace_data

# "Syntax and parsing" names two things that a document need not both mention.
_SUBJECT_SEPARATOR = re.compile(r"[,;&/、，]| and | or | und | et ", re.IGNORECASE)
_QUALIFIER = re.compile(r"\([^()]*\)")
_HALF_SATURATION_WEIGHT = 0.08
_MIN_COVERAGE = 0.5
_NOTE_WEIGHT = 0.5
_NOTE_COVERAGE = 0.4  # A document with this share of a note's words covers it fully.


@dataclass(frozen=True)
class Heading:
    """A topic's preferred `label`, its `synonyms` and its scope `note`."""

    label: str
    synonyms: Sequence[str] = ()
    note: str = ""


class HeadingMatcher:
    """Matches documents against `headings`, which has one entry per topic.

    Each label, synonym, part of either and note is a query. A query's score grows with the weight of its
    terms in the document, and with the square of the share of their idf that the document covers.
    """

    def __init__(self, vectorizer: DocumentVectorizer, headings: Sequence[Heading | None]) -> None:
        queries = [
            (topic, *query)
            for topic, heading in enumerate(headings)
            if heading
            for query in _list_queries(heading)
        ]
        topics, texts, weights, coverages = zip(*queries, strict=True)
        term_vectorizer = vectorizer.term_vectorizer
        idf = sparse.csr_array(vectorizer.corpus.vectorize(texts)[:, term_vectorizer.terms], dtype=np.float32)
        idf.data = term_vectorizer.idf[idf.indices]
        # A word that no document has is part of the query too.
        word_counts = _count_content_words(vectorizer.corpus, texts)
        unknown_idf = np.maximum(word_counts - np.diff(idf.indptr), 0) * term_vectorizer.idf.max()
        totals = (idf.sum(axis=1) + unknown_idf) * coverages
        idf.data /= np.repeat(totals, np.diff(idf.indptr))
        self._shares = idf.T.tocsr()
        self._query_weights = sparse.csr_array(
            (np.array(weights, np.float32), (np.arange(len(topics)), topics)), (len(topics), len(headings))
        )
        self.terms = (self._query_weights.T @ idf).tocsr()  # Shape (n_topics, n_terms).
        self.words = {word for text in texts for word in re.findall(r"\w+", text.casefold())}

    def compute_matches(self, vectors: Sparse) -> Sparse:
        """Return the scores of the term `vectors` as CSR, shape (n_documents, n_topics)."""
        entries = np.flatnonzero((np.diff(self._shares.indptr) > 0)[vectors.indices])
        weights = vectors.data[entries]
        # One complex product gives both the strength and the coverage of each query.
        values = weights / (weights + _HALF_SATURATION_WEIGHT) + np.complex64(1j)
        offsets = np.searchsorted(entries, vectors.indptr).astype(np.int32)
        products = sparse.csr_array((values, vectors.indices[entries], offsets), vectors.shape) @ self._shares
        coverage = products.data.imag
        scores = products.data.real / np.maximum(coverage, 1) * np.minimum(coverage, 1) ** 2
        matches = replace_data(products, scores * (coverage >= _MIN_COVERAGE))
        matches.eliminate_zeros()
        return matches @ self._query_weights


def _count_content_words(corpus: Corpus, texts: Sequence[str]) -> Integers:
    """Return the number of distinct terms in each of `texts`, in the main language of `corpus`."""
    language = corpus.language_names[np.bincount(corpus.languages).argmax()]
    ends = np.cumsum([len(text) + 2 for text in texts]).tolist()
    pairs = {
        (bisect_right(ends, word.start), word.term)
        for word in extract_words("\n\n".join(texts), language)
        if not word.is_stop and len(word.term) > 1 and word.term.isalpha()
    }
    return np.bincount([index for index, _ in pairs], minlength=len(texts))


def _list_queries(heading: Heading) -> list[tuple[str, float, float]]:
    """Return (text, weight, share of its words that is full coverage) for each query of `heading`."""
    names = dict.fromkeys([heading.label, *heading.synonyms])
    queries = []
    for name in names:
        name = _QUALIFIER.sub(" ", name)
        parts = [part for part in _SUBJECT_SEPARATOR.split(name) if part.strip()]
        queries.append((name, 1.0, 1.0))
        if len(parts) > 1:
            queries += [(part, 1 / len(parts), 1.0) for part in parts]
    note = " ".join([*_QUALIFIER.findall(" ".join(names)), heading.note])
    return [*queries, (note, _NOTE_WEIGHT, _NOTE_COVERAGE)] if note.strip() else queries
