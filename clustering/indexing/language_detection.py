"""Per-document language detection that uses the whole collection.

Documents with conclusive function words are training examples. py3langid, too slow to run on every document,
verifies samples of them and identifies languages without examples. Other documents are classified against the
examples, so none is assigned a language absent from the collection.
"""

from collections.abc import Iterable
from itertools import compress, islice, pairwise

import numpy as np
from scipy.sparse import csr_array

from clustering.indexing.token_stream import TokenStream
from clustering.storage import Array
from clustering.text.characters import SCRIPT_LANGUAGES
from clustering.text.function_words import LISTED_LANGUAGES, get_language_bit
from clustering.text.language_identifier import LONG_TEXT_LENGTH, identify_language
from clustering.text.scanner import MARK, WORD

MAX_EXAMPLE_COUNT = 1500  # Per language.
VERIFICATION_SAMPLE_SIZE = 20  # Examples per language that py3langid verifies.
UNKNOWN_SAMPLE_SIZE = 80  # Unmatched documents that py3langid identifies, plus 1% of their number.
MAX_EXCERPT_WORDS = 60
_HASH_BUCKET_COUNT = 1 << 17


def detect_languages(stream: TokenStream) -> tuple[Array, tuple[str, ...]]:
    """Return a language index per row of `stream`, shape (n_rows,), and the codes, most frequent first."""
    predicted = stream.merge_segment_values([segment.languages for segment in stream.segments])
    is_certain = stream.merge_segment_values(
        [segment.is_language_certain for segment in stream.segments]
    ).astype(bool)
    scripts = stream.merge_segment_values([segment.scripts for segment in stream.segments])
    hash_order = stream.hash_order
    rows_by_language: dict[str, list[Array]] = {}
    for script in np.flatnonzero(np.bincount(scripts)):
        rows = hash_order[scripts[hash_order] == script]
        examples = {}
        for code in np.flatnonzero(np.bincount(predicted[rows[is_certain[rows]]])).tolist():
            language, group = LISTED_LANGUAGES[code], rows[is_certain[rows] & (predicted[rows] == code)]
            if language == "en" or _is_confirmed(stream, group, language):
                examples[language] = group
            else:
                is_certain[group] = False
        for language, group in _assign_languages(
            stream, examples, rows[~is_certain[rows]], SCRIPT_LANGUAGES[script]
        ):
            rows_by_language.setdefault(language, []).append(group)
    sizes = {language: sum(map(len, groups)) for language, groups in rows_by_language.items()}
    names = sorted(filter(sizes.get, sizes), key=lambda language: (-sizes[language], language))
    codes = np.zeros(len(stream), np.uint8)
    for code, language in enumerate(names):
        codes[np.concatenate(rows_by_language[language])] = code
    return codes, tuple(names) or ("en",)


def _assign_languages(
    stream: TokenStream, examples: dict[str, Array], uncertain: Array, default_language: str
) -> list[tuple[str, Array]]:
    """Return (language, rows) pairs for the documents of one script."""
    assigned = list(examples.items())
    if not len(uncertain):
        return assigned
    occurrence_counts = {
        language: stream.count_spellings(rows[:MAX_EXAMPLE_COUNT]) for language, rows in examples.items()
    }
    total = int(stream.layout.lengths[np.concatenate([uncertain, *examples.values()])].sum())
    unknown_rows = _find_unknown_rows(
        stream, uncertain, sum(occurrence_counts.values(), np.zeros(len(stream.vocabulary))) > 0
    )
    if len(unknown_rows) and stream.layout.lengths[unknown_rows].sum() >= min(0.05 * total, 10_000):
        sample = unknown_rows[: UNKNOWN_SAMPLE_SIZE + min(len(unknown_rows) // 100, 1000)]
        for language, rows in _identify_unknown_rows(stream, sample, bool(examples)).items():
            occurrence_counts[language] = occurrence_counts.get(language, 0) + stream.count_spellings(rows)
    if len(occurrence_counts) < 2:
        return [*assigned, (next(iter(occurrence_counts), default_language), uncertain)]
    example_counts = np.array([len(examples.get(language, ())) for language in occurrence_counts])
    choices = _classify_by_trigrams(stream, uncertain, occurrence_counts, example_counts)
    return [
        *assigned,
        *((language, uncertain[choices == code]) for code, language in enumerate(occurrence_counts)),
    ]


def _find_unknown_rows(stream: TokenStream, rows: Array, is_known: Array) -> Array:
    """Return the `rows` in which most words occur in no example."""
    kinds = stream.vocabulary.kinds
    # Punctuation votes against, since tables and encoded files have no language.
    votes = np.where(kinds == WORD, np.where(is_known, -1, 1), np.where(kinds == MARK, -1, 0))
    return rows[_sum_over_tokens(stream, rows, votes.astype(np.float32)) > 0]


def _identify_unknown_rows(stream: TokenStream, rows: Array, has_examples: bool) -> dict[str, Array]:
    """Return new examples by language. A language needs enough confident or many unconfident predictions."""
    texts = _read_excerpts(stream, rows)
    predictions = [identify_language(text) for text in texts]
    predicted = np.array([prediction.language for prediction in predictions])
    is_confident = np.array([prediction.is_confident for prediction in predictions], bool)
    has_min_length = np.array([len(text) > 12 for text in texts])
    weights = is_confident * np.array([3 if len(text) > LONG_TEXT_LENGTH else 1 for text in texts])
    rows_by_language: dict[str, Array] = {}
    for language in np.unique(predicted).tolist():
        is_language = (predicted == language) & has_min_length
        if not _has_varied_vocabulary(compress(texts, is_language)):
            continue
        if is_language.sum() >= max(10, 0.15 * len(rows)):
            rows_by_language[language] = rows[is_language]
        elif weights[is_language].sum() >= max(3, 0.04 * len(rows)):
            rows_by_language[language] = rows[is_language & is_confident]
    if rows_by_language:
        return rows_by_language
    # Identify short texts jointly. If examples exist, this may add only English.
    combined = identify_language(" ".join(texts))
    is_credible = (
        combined.is_confident
        and _has_varied_vocabulary(texts)
        and (not has_examples or combined.language == "en")
    )
    return {combined.language: rows} if is_credible else {}


def _has_varied_vocabulary(texts: Iterable[str]) -> bool:
    """Return whether `texts` have enough distinct words to be evidence of a language."""
    words = " ".join(texts).split()
    return len(set(words)) >= min(0.4 * len(words), 150)


def _is_confirmed(stream: TokenStream, rows: Array, language: str) -> bool:
    """Return whether py3langid agrees on `language`. Related languages share function words."""
    predicted = [
        identify_language(text).language for text in _read_excerpts(stream, rows[:VERIFICATION_SAMPLE_SIZE])
    ]
    return predicted.count(language) > 0.6 * len(predicted)


def _classify_by_trigrams(
    stream: TokenStream, rows: Array, occurrence_counts: dict[str, Array], example_counts: Array
) -> Array:
    """Classify `rows` by naive Bayes on character trigrams and function words, re-estimating the priors."""
    vocabulary = stream.vocabulary
    counts = np.column_stack(list(occurrence_counts.values()))
    entries = np.flatnonzero(
        (vocabulary.kinds == WORD) & (sum(occurrence_counts.values(), stream.count_spellings(rows)) > 0)
    )
    trigrams = _build_trigram_matrix(stream, entries)
    # NumPy reduces a narrow matrix several times faster in column-major order.
    shares = np.asfortranarray(trigrams.T @ np.sqrt(counts[entries], dtype=np.float32))
    shares /= np.maximum(shares.sum(0), 1)
    log_probabilities = np.log(shares + 0.1 * shares.mean(1, keepdims=True) + 1e-6)
    scores = np.zeros(counts.shape, np.float32)
    # Each letter is in three trigrams.
    scores[entries] = trigrams @ (log_probabilities - log_probabilities.max(1, keepdims=True)) / 3
    for code, language in enumerate(occurrence_counts):
        scores[:, code] += 2 * (vocabulary.function_word_bits & get_language_bit(language) != 0)
    likelihoods = _sum_over_tokens(stream, rows, scores)
    # A long text that is still uncertain is not prose, so keep its weak evidence from accumulating.
    likelihoods /= np.maximum(stream.layout.lengths[rows, None] / 25, 1)
    sizes: Array = np.ones(len(occurrence_counts))
    for _ in range(4):
        choices: Array = np.argmax(likelihoods + np.log(sizes, dtype=np.float32), axis=1)
        sizes = example_counts + np.bincount(choices, minlength=len(occurrence_counts)) + 0.5
    return choices


def _build_trigram_matrix(stream: TokenStream, entries: Array) -> csr_array:
    """Return hashed byte trigrams, including word boundaries, shape (n_entries, _HASH_BUCKET_COUNT)."""
    words = stream.vocabulary.folded.take(entries)
    data = words.data.astype(np.uint32)
    keys = (np.roll(data, 1) << 16 | data << 8 | np.roll(data, -1)) * np.uint32(2654435761) >> 15
    return csr_array(
        ((data != 0).astype(np.float32), keys, words.offsets), shape=(len(entries), _HASH_BUCKET_COUNT)
    )


def _sum_over_tokens(stream: TokenStream, rows: Array, values: Array) -> Array:
    sums = []
    for block in stream.iterate_blocks(rows):
        offsets, tokens = stream.read_tokens(block)
        ones = np.ones(len(tokens), np.float32)
        sums.append(csr_array((ones, tokens, offsets), shape=(len(block), len(values))) @ values)
    return np.concatenate(sums)


def _read_excerpts(stream: TokenStream, rows: Array) -> list[str]:
    """Return the first `MAX_EXCERPT_WORDS` words of each of `rows`."""
    offsets, tokens = stream.read_tokens(rows)
    kept = np.flatnonzero(stream.vocabulary.kinds[tokens] == WORD)
    bounds = np.searchsorted(kept, offsets)
    excerpts = [kept[start:end][:MAX_EXCERPT_WORDS] for start, end in pairwise(bounds)]
    words = iter(stream.vocabulary.folded.take(tokens[np.concatenate([kept[:0], *excerpts])]))
    return [" ".join(islice(words, len(excerpt))) for excerpt in excerpts]
