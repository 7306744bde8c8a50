"""Character classes for the tokenizer, as bit flags."""

import sys
import unicodedata

import numpy as np

from clustering.storage import Array

LETTER, DIGIT, EXTENDER, UNSPACED, UPPER, LOWER, SPACE, WORD_START = (1 << bit for bit in range(8))
SCRIPT_SHIFT = 8
_KNOWN = 1 << 15

# The default language of each script. Unlisted scripts are treated as Latin.
SCRIPT_LANGUAGES = ("en", "ru", "ar", "el", "he", "hi", "th", "ko", "zh")
_SCRIPTS = {
    "CYRILLIC": 1, "ARABIC": 2, "GREEK": 3, "HEBREW": 4, "DEVANAGARI": 5, "THAI": 6, "HANGUL": 7,
    "CJK": 8, "IDEOGRAPHIC": 8, "HIRAGANA": 8, "KATAKANA": 8,
}  # fmt: skip
_UNSPACED_SCRIPTS = {"CJK", "IDEOGRAPHIC", "HIRAGANA", "KATAKANA", "THAI", "LAO", "KHMER", "MYANMAR"}

_class_table = np.zeros(sys.maxunicode + 1, np.uint16)  # Filled lazily.


def encode_code_points(text: str) -> Array:
    """Return the code points of `text` as uint32, shape (len(text),)."""
    return np.frombuffer(bytearray(text, "utf-32-le", "surrogatepass"), np.uint32)


def decode_code_points(codes: Array) -> str:
    """Return the string of the uint32 code points `codes`."""
    return str(codes.data, "utf-32-le", "surrogatepass")


def classify_characters(codes: Array) -> Array:
    """Return the class bits of each code point in `codes`, in the same shape."""
    classes: Array = _class_table.take(codes)
    if classes.all():
        return classes
    for code in np.unique(codes[classes == 0]).tolist():
        _class_table[code] = _compute_character_class(chr(code)) | _KNOWN
    return _class_table.take(codes)


def extract_scripts(classes: Array) -> Array:
    """Return the index into `SCRIPT_LANGUAGES` encoded in each of `classes`, in the same shape."""
    return (classes >> SCRIPT_SHIFT & 15).astype(np.uint8)


def _compute_character_class(character: str) -> int:
    category = unicodedata.category(character)
    if character.isspace() or category in ("Cc", "Cs") or character in "\u200b\u200e\u200f\ufeff":
        return SPACE
    if category[0] == "M" or character in "\u00ad\u200c\u200d":
        return EXTENDER
    if category == "Nd":
        return DIGIT
    if category[0] != "L" and character != "〇":
        return 0
    script = unicodedata.name(character, "").removeprefix("HALFWIDTH ").replace("-", " ").partition(" ")[0]
    case = UPPER * character.isupper() | LOWER * character.islower()
    return (
        (UNSPACED if script in _UNSPACED_SCRIPTS else LETTER) | case | _SCRIPTS.get(script, 0) << SCRIPT_SHIFT
    )
