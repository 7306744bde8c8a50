"""Word search in many short strings, ignoring case, accents and punctuation."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

_SPACE = ord(" ")
_CHUNK_SIZE = 1 << 20
# Latin, Greek and Cyrillic accents, and Hebrew and Arabic vowel points. Other marks are significant.
_ACCENTS = r"[\x{300}-\x{36f}\x{591}-\x{5bd}\x{64b}-\x{652}\x{ad}\x{200c}\x{200d}]+"
# In scripts without spaces each character is indexed as a word, so any substring can be found.
_UNSPACED = r"([\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\x{30fc}])"
LETTER_FOLDING = {"ß": "ss", "ς": "σ", "ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"}
_BYTE_FOLDING = bytes(
    code if code > 127 else ord(chr(code).lower()) if chr(code).isalnum() else _SPACE for code in range(256)
)
_ASCII_WORD = re.compile("[a-z0-9]+")


def split_folded_words(text: str) -> list[str]:
    """Return the words of `text`, folded as `WordFinder` compares them."""
    if text.isascii():
        return _ASCII_WORD.findall(text.lower())
    folded = _fold_unicode(pa.array([unicodedata.normalize("NFC", text)], pa.large_string()))
    return str(folded[0].as_py()).encode().translate(_BYTE_FOLDING).decode().split()


def _fold_unicode(strings: pa.Array) -> pa.Array:
    strings = pc.utf8_lower(pc.utf8_normalize(strings, "NFKD"))
    for letter, folded in LETTER_FOLDING.items():
        strings = pc.replace_substring(strings, letter, folded)
    strings = pc.replace_substring_regex(strings, _ACCENTS, "")
    strings = pc.replace_substring_regex(strings, r"[^\pL\pN\pM ]+", " ")
    return pc.replace_substring_regex(strings, _UNSPACED, r" \1 ")


class WordFinder:
    """Folded strings concatenated for scanning, as in b" warren weaver \\n noam chomsky \\n"."""

    def __init__(self, text: NDArray[np.uint8], ends: NDArray[np.intp]) -> None:
        self.text = text
        self.ends = ends

    @classmethod
    def build(cls, strings: pa.Array) -> WordFinder:
        """Return a finder over the Arrow array `strings`."""
        is_non_ascii = pc.invert(pc.string_is_ascii(strings))
        if pc.any(is_non_ascii).as_py():
            strings = pc.replace_with_mask(strings, is_non_ascii, _fold_unicode(strings.filter(is_non_ascii)))
        before, after, between = (pa.scalar(text, strings.type) for text in (" ", "  ", ""))
        padded = pc.binary_join_element_wise(before, strings, after, between)
        ends = np.cumsum(pc.binary_length(padded).to_numpy(), dtype=np.intp) - 1
        size = int(ends[-1]) + 1 if len(ends) else 0
        text = np.frombuffer(bytearray(padded.buffers()[2] or b"")[:size].translate(_BYTE_FOLDING), np.uint8)
        text[ends] = ord("\n")
        kept = text != _SPACE
        kept[1:] |= text[:-1] != _SPACE
        kept[:1] = True
        text = text[kept]
        return cls(text, np.flatnonzero(text == ord("\n")))

    def find(
        self, slots: Sequence[Sequence[str]], *, prefix: bool = False, match_whole: bool = False
    ) -> NDArray[np.intp]:
        """Return the indices of the strings that contain one word from each of `slots`, consecutively.

        `prefix` matches the last word as a prefix. `match_whole` requires the string to have no other words.
        """
        if not slots or not all(slots):
            return np.empty(0, np.intp)
        needles = [[f"{word} ".encode() for word in slot] for slot in slots]
        if prefix:
            needles[-1] = [needle[:-1] for needle in needles[-1]]
        prefixes = ({needle[:length] for needle in needles[0]} for length in (3, 2, 1, 0))
        positions = self._find_word_starts(next(shared.pop() for shared in prefixes if len(shared) == 1))
        if match_whole:
            positions = positions[self.text[positions - 2] == ord("\n")]
        for slot in needles:
            positions = np.concatenate([self._match_needle(positions, needle) for needle in slot])
        if match_whole and not prefix:
            positions = self._match_needle(positions, b"\n") - 1
        is_match = np.zeros(len(self.ends), bool)
        is_match[np.searchsorted(self.ends, positions)] = True
        return np.flatnonzero(is_match)

    def _find_word_starts(self, common_prefix: bytes) -> NDArray[np.intp]:
        starts = [np.empty(0, np.intp)]
        for chunk_start in range(0, len(self.text), _CHUNK_SIZE):
            chunk = self.text[chunk_start : chunk_start + _CHUNK_SIZE + len(common_prefix) + 1]
            length = max(len(chunk) - len(common_prefix) - 1, 0)
            is_match = chunk[:length] == _SPACE
            for shift, byte in enumerate(common_prefix, 1):
                is_match &= chunk[shift : shift + length] == byte
            starts.append(np.flatnonzero(is_match) + chunk_start + 1)
        return np.concatenate(starts)

    def _match_needle(self, positions: NDArray[np.intp], needle: bytes) -> NDArray[np.intp]:
        """Return the end of `needle` for each of `positions` at which it occurs. Newlines bound the scan."""
        for byte in needle:
            positions = positions[self.text[positions] == byte] + 1
        return positions
