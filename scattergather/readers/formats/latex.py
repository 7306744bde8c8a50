"""Conversion of LaTeX in bibliography fields to plain text."""

import logging
import re
from functools import cache, lru_cache
from typing import Any

from scattergather.readers.values import normalize_text

# The decoder is slow, and would drop the text after a bare "%", so it is given only single commands.
_ACCENT = r"""\\(?:[`'^"~=.]\s*|[bcdHkrtuv](?:\s+|(?=[{\\])))(?:\{\s*\\?\w{0,2}\s*\}|\\[ij]\b\s?|\w)"""
_MARKUP = re.compile(
    rf"{_ACCENT}|\\[A-Za-z]+\s*(?=\{{[^}}])|\\[A-Za-z]+ ?|\\.|[{{}}]|(?<=[\w.,])~|``|''|-{{2,3}}"
)
_INLINE_MATH = re.compile(r"(?<!\\)\$(?=\S)([^$]{1,200})(?<=[^\s\\])\$(?!\d)")
_REPLACEMENTS = {
    "{": "",
    "}": "",
    "~": " ",
    "``": "“",
    "''": "”",
    "--": "–",
    "---": "—",
    "\\\\": " ",
    "\\-": "",
}
_UNKNOWN_TO_DECODER = {
    "\\LaTeX": "LaTeX",
    "\\TeX": "TeX",
    "\\BibTeX": "BibTeX",
    "\\textbraceleft": "{",
    "\\textbraceright": "}",
    "\\textasciicircum": "^",
}

logging.getLogger("pylatexenc").setLevel(logging.CRITICAL)


def convert_latex(latex: str) -> str:
    return normalize_text(
        _MARKUP.sub(lambda match: _decode_markup(match[0]), _INLINE_MATH.sub(r"{\1}", latex))
    )


@lru_cache(maxsize=4096)
def _decode_markup(markup: str) -> str:
    if markup in _REPLACEMENTS:
        return _REPLACEMENTS[markup]
    if len(markup) == 2 and markup[1] in "%&_#${} ":
        return markup[1]
    command = markup.rstrip()
    try:
        text = _UNKNOWN_TO_DECODER.get(command) or str(_load_decoder().latex_to_text(command)).strip()
    except Exception:  # Commands that require arguments raise various errors. The arguments are kept.
        return ""
    if "%" in text:  # The unfilled template of such a command.
        return ""
    # A space ends a command, as in "Stra\ss e", but after a symbol it also separates two words.
    is_letter = len(command) <= 4 and text.isalpha() and text < "\u0370"
    return text + " " if text and markup != command and not is_letter else text


@cache
def _load_decoder() -> Any:
    from pylatexenc.latex2text import LatexNodes2Text

    return LatexNodes2Text()
