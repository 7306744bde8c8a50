"""Verification of heading matches against the tokens, which term vectors do not preserve."""

import numpy as np

from clustering.classification.documents import DocumentVectorizer
from clustering.classification.headings import HeadingMatcher
from clustering.corpus import Corpus, Tokens
from clustering.numerics.array_types import Flags, Floats, Integers
from clustering.numerics.jit import CsrArrays, compile_cached, get_csr_arrays
from clustering.text.vocabulary import CAPITALIZED

_MIN_PROMINENT_MENTION_COUNT = 3
_MAX_PROSE_CAPITALIZATION = 0.6
_MAX_PHRASE_GAP, _PHRASE_FACTOR = 2, 2.0
_EARLY_TOKEN_COUNT, _LATE_FACTOR = 16, 0.8
_BATCH_SIZE = 20_000


def verify_mentions(
    vectorizer: DocumentVectorizer, matcher: HeadingMatcher, rows: Integers, topics: Integers
) -> tuple[Floats, Floats, Flags]:
    """Return three arrays for the pairs of `rows` and `topics`, which must match.

    The first is the share of the heading's words in the row that are not names with the same stem, such as
    the surname Gardener for "Gardening". The second is a factor that rewards adjacent words and an early
    mention. The third is whether the mention is prominent: a phrase, early or repeated.
    """
    validity, prominence = np.ones((2, len(rows)), np.float32)
    is_prominent = np.zeros(len(rows), bool)
    axes, order = vectorizer.term_vectorizer.axes, np.argsort(rows)
    is_heading_axis = np.bincount(matcher.terms.indices, minlength=matcher.terms.shape[1] + 1) > 0
    for start in range(0, len(rows), _BATCH_SIZE):
        batch = order[start : start + _BATCH_SIZE]
        distinct_rows, documents = np.unique_inverse(rows[batch])
        tokens = vectorizer.corpus.read_tokens(distinct_rows)
        positions = np.flatnonzero((tokens.terms >= 0) & is_heading_axis[axes[tokens.terms.clip(0)]])
        validity[batch], prominence[batch], is_prominent[batch] = _scan_mentions(
            np.searchsorted(positions, tokens.offsets),
            tokens.offsets,
            positions,
            axes[tokens.terms[positions]].astype(np.int64),
            _find_names(vectorizer.corpus, tokens, positions, matcher.words),
            documents,
            topics[batch].astype(np.int64),
            get_csr_arrays(matcher.terms),
        )
    return validity, prominence, is_prominent


def _find_names(corpus: Corpus, tokens: Tokens, positions: Integers, heading_words: set[str]) -> Flags:
    """Return whether each token at `positions` is capitalized, in prose, and not a heading's word."""
    is_capitalized = corpus.spelling_cases[tokens.spellings] == CAPITALIZED
    spellings, inverse = np.unique_inverse(tokens.spellings[positions])
    singulars = {word.removesuffix("s") for word in heading_words}
    words = corpus.spellings.take(spellings)
    is_variant = np.array([word.casefold().removesuffix("s") not in singulars for word in words], bool)
    # Capitals mean nothing in title case.
    capital_counts, word_counts = (
        np.diff(np.append(0, np.cumsum(flags & (tokens.terms >= 0)))[tokens.offsets])
        for flags in (is_capitalized, True)
    )
    is_prose = capital_counts < _MAX_PROSE_CAPITALIZATION * word_counts
    documents = np.searchsorted(tokens.offsets, positions, "right") - 1
    is_name: Flags = is_variant[inverse] & is_capitalized[positions] & is_prose[documents]
    return is_name


@compile_cached
def _scan_mentions(
    offsets: Integers,
    starts: Integers,
    positions: Integers,
    axes: Integers,
    is_name: Flags,
    documents: Integers,
    topics: Integers,
    topic_terms: CsrArrays,
) -> tuple[Floats, Floats, Flags]:
    topic_offsets, topic_axes, _ = topic_terms
    validity, prominence = np.ones(len(topics), np.float32), np.ones(len(topics), np.float32)
    is_prominent = np.zeros(len(topics), np.bool_)
    for pair, topic in enumerate(topics):
        mention_count, name_count, previous = 0, 0, -1
        has_phrase = is_early = False
        for token in range(offsets[documents[pair]], offsets[documents[pair] + 1]):
            for entry in range(topic_offsets[topic], topic_offsets[topic + 1]):
                if topic_axes[entry] == axes[token]:
                    mention_count, name_count = mention_count + 1, name_count + is_name[token]
                    if previous >= 0 and axes[previous] != axes[token]:
                        has_phrase |= positions[token] - positions[previous] <= _MAX_PHRASE_GAP
                    is_early |= positions[token] - starts[documents[pair]] < _EARLY_TOKEN_COUNT
                    previous = token
        validity[pair] = 1 - name_count / max(mention_count, 1)
        is_repeated = mention_count - name_count >= _MIN_PROMINENT_MENTION_COUNT
        is_prominent[pair] = name_count < mention_count and (has_phrase or is_early or is_repeated)
        prominence[pair] = (_PHRASE_FACTOR if has_phrase else 1.0) * (1.0 if is_early else _LATE_FACTOR)
    return validity, prominence, is_prominent
