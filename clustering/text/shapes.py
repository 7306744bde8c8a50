"""Token shapes: one byte per token, so that boilerplate can be matched with fast regular expressions.

a: lower-case word, A: other word, f: function word, 9: number or address, Y: year, ",": punctuation, ".":
full stop, ?: other sentence end, P: blank line, L: line break, j: hyphen, $: document boundary. The other
letters are defined in `_CUES`.
"""

import re
from collections.abc import Iterator
from itertools import repeat

import numpy as np

from clustering.storage import Array
from clustering.text.scanner import WORD

_SHAPE_BY_KIND = np.frombuffer(b"A9,?PjL", np.uint8)
_CUES = {
    ".": ". 。", "@": "©", "C": "copyright", "c": "c", "(": "(", ")": ")", ":": ":",
    "=": "--", ">": "> >> >>> >>>> |",
    "1": "all alle tous todos tutti",
    "2": "rights rechte droits derechos diritti direitos",
    "3": "reserved vorbehalten réservés reservados riservati",
    "S": "abstract summary description résumé resumen resumo zusammenfassung riassunto",
    "N": "no not non kein keine nicht pas sin sem without unavailable missing",
    "V": "available provided given disponible disponibile disponível verfügbar vorhanden",
    "W": "writes wrote schrieb écrit escribió scritto schreef skrev",
    "M": "article message item record",
    "Y": " ".join(map(str, range(1900, 2100))),
}  # fmt: skip
_SHAPE_BY_CUE = {word: ord(shape) for shape, words in _CUES.items() for word in words.split()}
FUNCTION_SHAPES = b"fc1N"
CONTENT_SHAPES = b"aAC23SVWM"
IS_CONTENT, IS_WORD, IS_LITERAL = (
    np.isin(np.arange(256), list(shapes))
    for shapes in (CONTENT_SHAPES, CONTENT_SHAPES + FUNCTION_SHAPES, b"9Y")
)

_COPYRIGHT_HOLDER = rb"[AYC9,():@cfj12L]{0,20}"
_SENTENCE_START, _SENTENCE_END = rb"(?<=[$.?PL])[,(]?", rb"[,)]?(?:\.|(?=[P$]))"
_DOCUMENT_TAIL = rb"(?:(?:[^aP$]{0,25}+a){0,8}[^aP$]{0,25}+(?=P?\$)|\.)?"
_SENDER = rb"[^aPL$]{0,30}+(?:a[^aPL$]{0,20}+){0,3}L?"

# Each rule is a name, a fast search pattern, and a pattern that must immediately precede the match.
RULES = (
    ("Copyright line", rb"@(?=L?[YA(fC])" + _COPYRIGHT_HOLDER + _DOCUMENT_TAIL, rb"(?:A?C)?"),
    ("Copyright line", rb"C(?:\(c\)|:?Y)" + _COPYRIGHT_HOLDER + _DOCUMENT_TAIL, rb"(?<=[$.?PL,()])A?"),
    ("Copyright line", rb"\(c\)YL?A" + _COPYRIGHT_HOLDER + _DOCUMENT_TAIL, rb""),
    ("Copyright line", rb"2L?3\.?", rb"1[fL]{0,2}"),
    ("No abstract", rb"S[fNVM]{0,6}" + _SENTENCE_END, _SENTENCE_START + rb"[fM]{0,4}N[fVA]{0,2}"),
    ("No abstract", rb"S[f:]?NV?[fM]{0,4}" + _SENTENCE_END, _SENTENCE_START + rb"f?"),
    ("Mail quote header", rb"W:(?=[LP])", rb"(?<=[$PL])(?:[,(>]{0,6}fM[^PL$]{0,30}L)?" + _SENDER),
    ("Mail signature", rb"=L[^P$]{1,160}+(?:P[^P$]{1,80}+)?(?=P?\$)", rb"(?<=[PL])"),
)
_PATTERNS = [(re.compile(pattern), re.compile(before + rb"\Z")) for _, pattern, before in RULES]
_LOOKBEHIND_TOKENS = 60


def compute_shapes(folded: list[str], kinds: Array, is_lower: Array, is_function: Array) -> Array:
    """Return the shape byte of each of the `folded` tokens. All arrays have shape (n_tokens,)."""
    default_shapes = np.where(
        is_function, ord("f"), np.where(is_lower & (kinds == WORD), ord("a"), _SHAPE_BY_KIND[kinds])
    )
    cues = np.fromiter(map(_SHAPE_BY_CUE.get, folded, repeat(0)), np.uint8, len(folded))
    return np.where(cues, cues, default_shapes).astype(np.uint8)


def find_rule_spans(shape: bytes) -> Iterator[tuple[int, int, int]]:
    """Yield (start, end, index into `RULES`) for each rule match in `shape`."""
    for rule, (pattern, prefix_pattern) in enumerate(_PATTERNS):
        for match in pattern.finditer(shape):
            if prefix_match := prefix_pattern.search(
                shape, max(match.start() - _LOOKBEHIND_TOKENS, 0), match.start()
            ):
                yield prefix_match.start(), match.end(), rule
