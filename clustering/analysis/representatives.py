"""Selection of a few documents or sentences that together cover a group."""

import re
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from clustering.corpus import Corpus
from clustering.numerics.array_types import Integers
from clustering.numerics.sampling import sample_by_hash
from clustering.options import Options
from clustering.storage import compute_offsets
from clustering.vectors.weighting import TermVectorizer

_MAX_UNSPLIT_LENGTH = 160
_SENTENCE_BREAK = re.compile(
    r"""\n\s*\n | (?<=[。！？])
    | (?<!\b\w\.) (?<!\b(?:al|vs|Mr|Ms|Dr|St|cf|Eq|No)\.) (?<!\b(?:Mrs|Fig|Inc|Ltd)\.)  # Abbreviations.
      (?: (?<=[.!?؟।]) | (?<=[.!?]["”)]) ) \s+ (?![\sa-z])""",
    re.VERBOSE,
)
_TOTAL_SAMPLE_SIZE, _MIN_GROUP_SAMPLE_SIZE, _MAX_GROUP_SAMPLE_SIZE = 2400, 100, 300
_MAX_REPEAT_COSINE = 0.7
_LENGTH_QUANTILE = 0.8
_FULL_DOCUMENT_TERM_COUNT, _FULL_SENTENCE_TERM_COUNT = 25, 8
_BACKGROUND_WEIGHT = 0.5
_USED_TERM_WEIGHT = 0.65
_ATYPICAL_WEIGHT = 0.1  # Otherwise late choices stand for the documents that were assigned by mistake.


class RepresentativeSelector:
    """Ranks the documents of each of the nonempty `groups` of rows of `corpus`, from a sample."""

    def __init__(self, corpus: Corpus, groups: Sequence[Integers]) -> None:
        self.corpus = corpus
        sample_size = np.clip(
            _TOTAL_SAMPLE_SIZE // len(groups), _MIN_GROUP_SAMPLE_SIZE, _MAX_GROUP_SAMPLE_SIZE
        )
        self._samples = [rows[sample_by_hash(corpus.hashes[rows], int(sample_size))] for rows in groups]
        self._vectorizer = TermVectorizer.fit(corpus.counts, np.concatenate(self._samples), Options())
        self._vectors = [self._vectorizer.transform(corpus.counts, rows).stored for rows in self._samples]

    def rank_documents(self, group: int, limit: int) -> list[int]:
        """Return up to `limit` rows of `group`, each the best for the documents that earlier ones miss.

        This is greedy facility location. Near copies are skipped, and bare titles yield to fuller documents.
        """
        vectors = self._vectors[group]
        cosines, term_counts = (vectors @ vectors.T).toarray(), np.diff(vectors.indptr)
        full_count = np.clip(np.quantile(term_counts, _LENGTH_QUANTILE), 1, _FULL_DOCUMENT_TERM_COUNT)
        weights = np.minimum(np.maximum(term_counts, 0.5) / full_count, 1) ** 2
        typicality = cosines.sum(axis=1) - cosines.diagonal()
        weights[typicality < np.median(typicality)] *= _ATYPICAL_WEIGHT
        coverage, selected = np.zeros(len(cosines), np.float32), list[int]()
        while len(selected) < limit and weights.any():
            best = int(((np.maximum(cosines - coverage, 0).sum(axis=1) + 1e-6) * weights).argmax())
            selected.append(best)
            coverage = np.maximum(coverage, cosines[best])
            weights[cosines[best] > _MAX_REPEAT_COSINE] = weights[best] = 0
        return list(self._samples[group][selected].tolist())

    def select_sentences(
        self, candidates: Sequence[Sequence[tuple[int, str]]], limit: int
    ) -> list[list[int]]:
        """Return, per group, the indices of up to `limit` of its `candidates`, which are (row, sentence).

        They are typical of the group and not of the others, come from different rows, and vary in wording.
        """
        texts = [text for group in candidates for _, text in group]
        vectors = self._vectorizer.transform(self.corpus.vectorize(texts), np.arange(len(texts))).stored
        means = np.array([group_vectors.mean(axis=0) for group_vectors in self._vectors])
        backgrounds = (means.sum(axis=0) - means) / max(len(means) - 1, 1)
        profiles = np.maximum(means - _BACKGROUND_WEIGHT * backgrounds, 0)
        spans = pairwise(compute_offsets([len(group) for group in candidates]).tolist())
        selections = []
        for group, profile, (start, end) in zip(candidates, profiles, spans, strict=True):
            sentences, rows = vectors[start:end], np.array([row for row, _ in group])
            weights = np.minimum(np.diff(sentences.indptr) / _FULL_SENTENCE_TERM_COUNT, 1)
            selected: list[int] = []
            while len(selected) < limit and (scores := sentences @ profile * weights).any():
                selected.append(best := int(scores.argmax()))
                vector = sentences[[best]].toarray()[0]
                weights[(rows == rows[best]) | (sentences @ vector > _MAX_REPEAT_COSINE)] = 0
                profile[vector > 0] *= _USED_TERM_WEIGHT
            selections.append(selected)
        return selections


def split_sentences(text: str) -> list[str]:
    """Return the sentences of `text`, with spaces collapsed. A short text stays whole."""
    parts = [text] if len(text) <= _MAX_UNSPLIT_LENGTH else _SENTENCE_BREAK.split(text)
    return [" ".join(words) for part in parts if (words := part.split())]
