"""Detection of the placeholders that services leave for missing text, such as "[deleted]"."""

import re

import numpy as np

from clustering.indexing.spelling_hashes import match_words
from clustering.indexing.token_block import TokenBlock
from clustering.storage import Array, StringTable

_CUES = ("deleted", "removed", "redacted", "omitted", "unavailable", "withheld", "inaudible")
_MAX_TOKENS_BEFORE, _MAX_TOKENS_AFTER = 3, 4
# Matched against the folded tokens, each followed by a space.
_OPENING = re.compile(r"[\[<] (?:[^\W\d]+ ){0,2}\Z")
_CLOSING = re.compile(r"(?:[^\W\d]+ ){0,3}[\]>] ")


def find_placeholder_cues(spelling_hashes: Array) -> Array:
    """Return which spellings can be the main word of a placeholder, shape (n_spellings,)."""
    return match_words(spelling_hashes, _CUES)


def find_placeholder_spans(block: TokenBlock, folded: StringTable, is_cue: Array) -> list[tuple[int, int]]:
    """Return the start and end of each placeholder in `block`, whose tokens index `folded` and `is_cue`."""
    positions = np.flatnonzero(is_cue.take(block.tokens))
    spans: dict[int, int] = {}
    for position, document in zip(positions.tolist(), block.find_documents(positions).tolist(), strict=True):
        start = max(position - _MAX_TOKENS_BEFORE, block.boundaries[document] + 1)
        end = min(position + 1 + _MAX_TOKENS_AFTER, block.boundaries[document + 1])
        opening = _OPENING.search(_join_tokens(folded, block.tokens[start:position]))
        if opening and (closing := _CLOSING.match(_join_tokens(folded, block.tokens[position + 1 : end]))):
            spans[position - opening[0].count(" ")] = position + 1 + closing[0].count(" ")
    return list(spans.items())


def _join_tokens(folded: StringTable, tokens: Array) -> str:
    return "".join(f"{folded[token]} " for token in tokens.tolist())
