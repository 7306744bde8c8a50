"""Token boundary rules. No rule crosses whitespace, so each distinct run is scanned only once."""

import re
import unicodedata
from typing import Any

import numpy as np

from clustering.numerics.jit import compile_cached
from clustering.storage import Array
from clustering.text.characters import (
    DIGIT,
    EXTENDER,
    LETTER,
    SPACE,
    UNSPACED,
    UPPER,
    WORD_START,
    classify_characters,
    decode_code_points,
    encode_code_points,
)

# Kinds of token. A literal (a number, an address) can be searched for but is never clustered.
WORD, LITERAL, MARK, FULL_STOP, PARAGRAPH, JOINER, LINE = range(7)
MAX_TOKEN_LENGTH = 64

_WORD_CHARACTER = LETTER | DIGIT | EXTENDER
_LOOKAHEAD_LENGTH = 8


def _encode_characters(characters: str) -> tuple[int, ...]:
    return tuple(map(ord, characters))


def _encode_keys(words: str) -> tuple[int, ...]:
    return tuple(int.from_bytes(word.encode()) for word in words.split())


_DOT, _COMMA, _BACKSLASH, _AT, _AND, _OPEN, _CLOSE = _encode_characters(".,\\@&{}")
_APOSTROPHES, HYPHENS, _STOPS = (
    _encode_characters("'’"),
    _encode_characters("-‐‑"),
    _encode_characters(".!?。！？।؟"),
)
_IN_MAIL_ADDRESS, _AFTER_ADDRESS = _encode_characters("._+-"), _encode_characters(".,;:!?)]>\"'")
_SCRIPTED, _ACCENTS = _encode_characters("_^"), _encode_characters("\"'`^~")
_ELIDED = _encode_keys("c d j l m n s t qu jusqu lorsqu puisqu un all dall dell nell sull quest quell")
_PREFIXES = _encode_keys("anti co multi non pre quasi re semi")
_SHARPS, _DIMENSIONS = _encode_keys("c# f# j#"), _encode_keys("1d 2d 3d 4d 2g 3g 4g 5g 6g")
_WWW, _NET, _PLUSES, _SCHEME_END = _encode_keys("www. .net ++ ://")

_LATEX_ACCENT = re.compile(r"""\\(["'`^~])\{?([A-Za-z])\}?""")
_COMBINING = dict(zip("\"'`^~", "\u0308\u0301\u0300\u0302\u0303", strict=True))


def scan_text(text: str) -> tuple[Array, Array, Array, Array]:
    """Return the code points of `text`, and the start, end and kind of each token, shape (n_tokens,)."""
    codes = encode_code_points(text + "\0" * _LOOKAHEAD_LENGTH)
    classes = classify_characters(codes)
    if not text.isascii():
        _mark_word_starts(codes, classes)
    return codes, *_scan_tokens(codes, classes)


def normalize_spellings(tokens: str) -> str:
    """Return `tokens` with LaTeX accents converted to Unicode and soft hyphens removed."""
    if "\\" in tokens:
        tokens = tokens.replace("{\\", "\\")
        tokens = _LATEX_ACCENT.sub(
            lambda match: unicodedata.normalize("NFC", match[2] + _COMBINING[match[1]]), tokens
        )
    return tokens.replace("\u00ad", "")


def is_unspaced(token: str) -> bool:
    """Return whether `token` starts in a script that has no spaces between words."""
    return token >= "\u0e00" and bool(classify_characters(encode_code_points(token[0]))[0] & UNSPACED)


def _mark_word_starts(codes: Array, classes: Array) -> None:
    """Set WORD_START in `classes` for scripts without spaces, using ICU's dictionaries."""
    if not (classes & UNSPACED).any():
        return
    from icu4py.breakers import WordBreaker

    is_unspaced_text = classes & (UNSPACED | EXTENDER) != 0
    positions = np.flatnonzero(is_unspaced_text | np.roll(is_unspaced_text, 1))
    runs = decode_code_points(np.where(is_unspaced_text[positions], codes[positions], np.uint32(ord("\n"))))
    ends = np.cumsum(np.fromiter(map(len, WordBreaker(runs, "und")), np.int64))
    classes[positions[ends[:-1]]] |= WORD_START


@compile_cached
def _scan_tokens(codes: Array, classes: Array) -> tuple[Array, Array, Array]:
    starts, ends = np.empty(len(codes), np.int64), np.empty(len(codes), np.int64)
    kinds = np.empty(len(codes), np.uint8)
    token_count = 0
    position: Any = np.int64(0)  # A literal type would compile each callee twice.
    while position < len(codes):
        if classes[position] & SPACE:
            position += 1
            continue
        end, kind = position + 1, WORD
        if classes[position] & UNSPACED:
            while classes[end] & (UNSPACED | EXTENDER) and not classes[end] & WORD_START:
                end += 1
        elif classes[position] & (LETTER | DIGIT):
            while classes[end] & _WORD_CHARACTER:
                end += 1
            if classes[position] & DIGIT or not classes[end] & SPACE:
                end, kind = _scan_word(codes, classes, position, end)
        else:
            end, kind = _scan_punctuation(codes, classes, position)
        starts[token_count], ends[token_count] = position, end
        kinds[token_count] = LITERAL if kind == WORD and end - position >= MAX_TOKEN_LENGTH else kind
        token_count, position = token_count + 1, end
    return starts[:token_count], ends[:token_count], kinds[:token_count]


@compile_cached
def _scan_word(codes: Array, classes: Array, start: int, end: int) -> tuple[int, int]:
    """Return the end and kind of the token that starts with the alphanumeric run `start:end`."""
    address_end = _find_address_end(codes, classes, start, end)
    if address_end:
        return address_end, LITERAL
    key = _pack_ascii_key(codes, start, end)
    if classes[start] & DIGIT:
        while codes[end] in (_DOT, _COMMA) and classes[end - 1] & classes[end + 1] & DIGIT:
            end = _skip_class(classes, end + 1, _WORD_CHARACTER)
        return end, WORD if _pack_ascii_key(codes, start, end) in _DIMENSIONS else LITERAL
    is_single_letter, before_letter = 0 < key < 128, classes[end + 1] & LETTER
    if is_single_letter and _pack_ascii_key(codes, end, end + 2) == _PLUSES and not classes[end + 2] & LETTER:
        return end + 2, WORD
    if _pack_ascii_key(codes, start, end + 1) in _SHARPS and not before_letter:
        return end + 1, WORD
    # U.S., e.g.
    if is_single_letter and codes[end] == _DOT and before_letter and not classes[end + 2] & _WORD_CHARACTER:
        while codes[end] == _DOT and classes[end + 1] & LETTER and not classes[end + 2] & _WORD_CHARACTER:
            end += 2
        return end + (codes[end] == _DOT), WORD
    if (
        codes[end] == _AND
        and classes[start] & classes[end + 1] & UPPER
        and not classes[end + 2] & _WORD_CHARACTER
    ):
        return end + 2, WORD  # R&D
    if codes[end] in _APOSTROPHES and key in _ELIDED and before_letter and classes[end + 2] & _WORD_CHARACTER:
        return end + 1, WORD
    # X-ray, but not rent-a-car
    if codes[end] in HYPHENS and before_letter and (is_single_letter or key in _PREFIXES):
        joined = _skip_class(classes, end + 1, _WORD_CHARACTER)
        if joined - end > 3 and codes[start - 1] not in HYPHENS:
            end = joined
    while True:
        accent = end + (codes[end] == _OPEN)
        letter = accent + 2 + (codes[accent + 2] == _OPEN)
        if codes[accent] == _BACKSLASH and codes[accent + 1] in _ACCENTS and classes[letter] & LETTER:
            # Schr\"odinger
            end = _skip_class(classes, letter + 1 + (codes[letter + 1] == _CLOSE), _WORD_CHARACTER)
        elif codes[end] in _APOSTROPHES and classes[end + 1] & LETTER:
            end = _skip_class(classes, end + 1, _WORD_CHARACTER)
        else:
            return end, WORD


@compile_cached
def _find_address_end(codes: Array, classes: Array, start: int, end: int) -> int:
    """Return the end of the URL or email address at `start`, or 0 if there is none."""
    if _pack_ascii_key(codes, end, end + 3) == _SCHEME_END or _pack_ascii_key(codes, start, end + 1) == _WWW:
        position = end + 1
        while ord(" ") < codes[position] <= ord("~"):
            position += 1
    else:
        position = end
        while position - start < MAX_TOKEN_LENGTH and (
            classes[position] & _WORD_CHARACTER or codes[position] in _IN_MAIL_ADDRESS
        ):
            position += 1
        if codes[position] != _AT or not classes[position + 1] & LETTER:
            return 0
        position += 1
        while classes[position] & _WORD_CHARACTER or codes[position] in _IN_MAIL_ADDRESS:
            position += 1
    while codes[position - 1] in _AFTER_ADDRESS:
        position -= 1
    return position if position > end else 0


@compile_cached
def _scan_punctuation(codes: Array, classes: Array, start: int) -> tuple[int, int]:
    """Return the end and kind of the non-alphanumeric token at `start`."""
    code, end = codes[start], start + 1
    if _pack_ascii_key(codes, start, start + 4) == _NET and not classes[start + 4] & _WORD_CHARACTER:
        return start + 4, WORD
    if code == _BACKSLASH:  # A LaTeX command.
        while codes[end] < 128 and classes[end] & LETTER:
            end += 1
    elif code in _SCRIPTED and codes[end] == _OPEN:  # A LaTeX subscript.
        end = _skip_class(classes, end + 1, _WORD_CHARACTER)
    elif code == _AND and codes[_skip_class(classes, end, _WORD_CHARACTER)] == ord(";"):  # An HTML entity.
        end = _skip_class(classes, end, _WORD_CHARACTER) + 1
    elif code in HYPHENS and classes[start - 1] & _WORD_CHARACTER and classes[end] & _WORD_CHARACTER:
        return end, JOINER
    else:
        while codes[end] == code:
            end += 1
    return end, FULL_STOP if code in _STOPS else MARK


@compile_cached
def _skip_class(classes: Array, position: int, class_mask: int) -> int:
    while classes[position] & class_mask:
        position += 1
    return position


@compile_cached
def _pack_ascii_key(codes: Array, start: int, end: int) -> int:
    """Return up to seven ASCII characters packed in lower case into an integer, or -1 otherwise."""
    key = 0
    for position in range(start, end):
        if codes[position] > 127 or position - start > 6:
            return -1
        key = key << 8 | codes[position] | (32 if ord("A") <= codes[position] <= ord("Z") else 0)
    return key
