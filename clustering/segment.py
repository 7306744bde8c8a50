"""An immutable batch of analyzed texts, independent of the collection that it is added to."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial
from itertools import repeat
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from xxhash import xxh3_64_intdigest

from clustering.errors import ClusteringError
from clustering.normalization import normalize_unicode
from clustering.storage import Array, StoredRecord, StringTable
from clustering.text.function_words import LISTED_LANGUAGES
from clustering.text.language_evidence import LanguageEvidence, collect_language_evidence
from clustering.text.packing import pack_tokens
from clustering.text.tokenization import tokenize_texts
from clustering.text.vocabulary import Vocabulary


@dataclass(frozen=True, eq=False)
class Segment(StoredRecord):
    """The tokens, vocabulary and language evidence of one batch of texts."""

    numbers: Array  # Per document: its corpus row.
    hashes: Array  # Per document: the hash of its text.
    scripts: Array  # This field and the next three are those of `LanguageEvidence`.
    languages: Array
    is_language_certain: Array = field(metadata={"storage_key": "sure"})
    bilingual: Array
    lengths: Array  # Per document: its token count.
    starts: Array  # Per document: its first index in `units`.
    units: Array  # Packed indices into `vocabulary`.
    vocabulary: Vocabulary
    stems: StringTable  # Per vocabulary entry: its stem.
    stem_languages: Array  # Per vocabulary entry: the language of its stem.

    language_names = LISTED_LANGUAGES

    @classmethod
    def analyse(cls, texts: Iterable[str], numbers: ArrayLike | None = None) -> Self:
        """Return the segment of `texts`.

        `numbers`, shape (n_texts,), are their rows, by default 0, 1, 2...
        """
        encoded = _encode_texts(texts)
        rows = _validate_row_numbers(numbers, len(encoded))
        hashes = np.fromiter(map(xxh3_64_intdigest, encoded), np.uint64, len(encoded))
        offsets, tokens, vocabulary = tokenize_texts(encoded)
        evidence = collect_language_evidence(offsets, tokens, vocabulary)
        lengths = np.diff(offsets).astype(np.int32)
        token_languages = _predict_token_languages(evidence, lengths, tokens, len(vocabulary))
        stems = vocabulary.compute_terms(np.arange(len(vocabulary)), token_languages, LISTED_LANGUAGES)
        return cls(
            rows,
            hashes,
            *evidence,
            lengths,
            *pack_tokens(offsets, tokens),
            vocabulary,
            stems,
            token_languages,
        )

    def __len__(self) -> int:
        return len(self.numbers)


def _encode_texts(texts: Iterable[str]) -> list[bytes]:
    if isinstance(texts, str | bytes):
        raise ClusteringError(f"Expected a list of texts, not the single text {texts!r:.40}.")
    text_list = list(texts)
    try:
        return list(
            map(
                str.encode,
                map(partial(normalize_unicode, "NFC"), text_list),
                repeat("utf-8"),
                repeat("replace"),
            )
        )
    except TypeError:
        position = next(position for position, text in enumerate(text_list) if not isinstance(text, str))
        raise ClusteringError(f"Text {position} is {text_list[position]!r:.40}, not a string.") from None


def _predict_token_languages(
    evidence: LanguageEvidence, lengths: Array, tokens: Array, vocabulary_size: int
) -> Array:
    """Return a language per spelling: the dominant one, unless a document in another language uses it."""
    dominant_language = np.bincount(
        evidence.languages[evidence.is_certain] if evidence.is_certain.any() else evidence.languages,
        minlength=1,
    ).argmax()
    languages = np.full(vocabulary_size, dominant_language, np.uint8)
    is_other_language = evidence.is_certain & (evidence.languages != dominant_language)
    if is_other_language.any():
        languages[tokens[np.repeat(is_other_language, lengths)]] = np.repeat(
            evidence.languages[is_other_language], lengths[is_other_language]
        )
    return languages


def _validate_row_numbers(numbers: ArrayLike | None, text_count: int) -> Array:
    row_numbers = np.arange(text_count) if numbers is None else np.asarray(numbers)
    if row_numbers.shape != (text_count,) or (
        text_count and (row_numbers.dtype.kind not in "iu" or row_numbers.min() < 0)
    ):
        raise ClusteringError(
            f"numbers must have one integer from 0 up for each of the {text_count} texts, "
            f"not {numbers!r:.60}."
        )
    if numbers is not None and len(np.unique(row_numbers)) < text_count:
        values, frequencies = np.unique(row_numbers, return_counts=True)
        raise ClusteringError(f"Two texts have the same document number, {values[frequencies.argmax()]}.")
    return row_numbers.astype(np.int64)
