"""The grammatical roles and byte lengths of spellings, found without decoding the whole table."""

from typing import TYPE_CHECKING, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from clustering.indexing.spelling_hashes import match_words
from clustering.labels.word_lists import CONNECTORS, VERB_CUES
from clustering.numerics.array_types import Flags, Integers

if TYPE_CHECKING:
    from clustering.corpus import Corpus
    from clustering.storage import StringTable


class SpellingRoles(NamedTuple):
    """Arrays of shape (n_spellings,)."""

    connectors: Integers  # The code in `CONNECTORS`, or 0.
    is_verb_cue: Flags
    is_number: Flags


_roles: WeakKeyDictionary[Corpus, SpellingRoles] = WeakKeyDictionary()


def read_roles(corpus: Corpus) -> SpellingRoles:
    """Return the grammatical roles of the spellings of `corpus`."""
    if corpus in _roles:
        return _roles[corpus]
    spellings, hashes = corpus.spellings, corpus.unmasked.stream.layout.spelling_hashes
    roles = SpellingRoles(*(np.zeros(len(spellings), dtype) for dtype in (np.int8, bool, bool)))
    function_words = np.flatnonzero(match_words(hashes, [*CONNECTORS, *VERB_CUES]))
    words = [word.lower() for word in spellings.take(function_words)]
    roles.connectors[function_words] = [CONNECTORS.get(word, 0) for word in words]
    roles.is_verb_cue[function_words] = [word in VERB_CUES for word in words]
    roles.is_number[spellings.find_prefix_range("0").start : spellings.find_prefix_range("9").stop] = True
    return _roles.setdefault(corpus, roles)


def get_byte_lengths(spellings: StringTable, indices: Integers) -> Integers:
    """Return the UTF-8 length of `spellings` at `indices`, in the shape of `indices`."""
    return np.asarray(spellings.offsets[1:].take(indices) - spellings.offsets.take(indices) - 1)
