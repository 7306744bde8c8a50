"""Rejoining of the words that a PDF's line and page breaks have divided."""

import re
from collections import Counter
from itertools import pairwise

# PDFium replaces a hyphen and its line break by one of the first two characters.
_LINE_END_HYPHEN = re.compile(r"[\x02\ufffe]\n?|(?<=[^\W\d_])[-‐] ?\n(?=[^\W\d_])")
_BREAK = "\x02\n"
_DIVIDED_WORD = re.compile(r"(?<![\w-])([\w-]*+)\x02\n(?=([\w-]*+))")
_WORD = re.compile(r"\w++(?:-\w++)*+")
_PAGE_END_HYPHEN = re.compile(r"[^\W\d_][-‐\x02\xad]\Z")
_PAGE_NUMBER = re.compile(r"\W*(?:page\s*)?\d{1,4}(?:\s*(?:of|/)\s*\d{1,4})?\W*", re.IGNORECASE)
_MARGIN_LINE_COUNT = 2
# English words that form hyphenated compounds, for a word that occurs only once in its document.
_FIRST_ELEMENTS = re.compile(
    "self|well|long|short|high|low|large|small|full|half|cross|real|open|first|second|third|two|three|four|"
    "five|twenty|thirty|forty|fifty|sixty|cost|decision|evidence|follow|fine|state|world|middle|peer|user|"
    "problem|time|data|english"
)
_LAST_ELEMENTS = re.compile(
    "based|term|related|driven|specific|scale|level|oriented|free|known|dependent|aware|making|effective|"
    "friendly|induced|associated|centred|centered|owned|focused|intensive|efficient|sensitive|resistant|"
    "linked|mediated|defined|grained|risk|quality|income|up|rich|wide|range|year"
)
# Endings that make one word with a first element: "high-lighted", "low-ered", "data-bases".
_SOLID_ENDING = re.compile(
    r"(?:e[dnrs]s?$|est$|ered|ering|en(?:ed|ing)|ing|ish|ly|ness|less|ment|light|lin|way|land|age|a[rt]|itud|evit|ti|th|teen|fold|some"
    r"|base|set|stamp|table|frame|out|over|cut|hand|hood|name|word|road|wide|com|fall|ist|ism|i[sz])"
)
_CONJUNCTIONS = frozenset({"and", "or", "und", "oder"})


def join_pages(pages: list[str]) -> str:
    """Return the text of `pages`, separated by blank lines, with divided words rejoined."""
    page_lines = [_LINE_END_HYPHEN.sub(_BREAK, page).strip().split("\n") for page in pages if page.strip()]
    margin_counts = Counter(
        line
        for lines in page_lines
        for line in set(map(_remove_digits, lines[:_MARGIN_LINE_COUNT] + lines[-_MARGIN_LINE_COUNT:]))
    )
    for lines, next_lines in pairwise(page_lines):
        _move_word_ending(lines, next_lines, margin_counts)
    text = "\n\n".join(filter(None, ("\n".join(lines).strip() for lines in page_lines)))
    text = re.sub("\xad\n?", "", text)
    if "\x02" not in text:
        return text
    word_counts = Counter(_WORD.findall(text.lower()))
    text = _DIVIDED_WORD.sub(lambda match: match[1] + _choose_joiner(match[1], match[2], word_counts), text)
    return text.replace("\x02", "-")


def _remove_digits(line: str) -> str:
    return re.sub(r"\d+", "", line).strip()


def _move_word_ending(lines: list[str], next_lines: list[str], margin_counts: Counter[str]) -> None:
    """Move the rest of a word that ends the page `lines` from `next_lines`, past footers and headers."""

    def find_body_line(page: list[str], indices: range) -> int:
        return next(
            (
                index
                for index in indices[: _MARGIN_LINE_COUNT + 1]
                if margin_counts[_remove_digits(page[index])] < 2 and not _PAGE_NUMBER.fullmatch(page[index])
            ),
            indices[0],
        )

    last = find_body_line(lines, range(len(lines))[::-1])
    first = find_body_line(next_lines, range(len(next_lines)))
    ending, _, remainder = next_lines[first].lstrip().partition(" ")
    if _PAGE_END_HYPHEN.search(line := lines[last].rstrip()) and ending[:1].islower():
        lines[last] = line[:-1] + ("" if line.endswith("\xad") else _BREAK) + ending
        next_lines[first] = remainder
        if last == len(lines) - 1 and first == 0:  # Nothing interrupts the sentence.
            lines[last] = f"{lines[last]} {remainder}".rstrip()
            next_lines[first] = ""


def _choose_joiner(start: str, end: str, word_counts: Counter[str]) -> str:
    """Return "-" if the hyphen between `start` and `end` is part of the word, otherwise usually ""."""
    first, last = start.lower(), end.lower()
    solid_count, hyphenated_count = word_counts[first + last], word_counts[f"{first}-{last}"]
    if solid_count or hyphenated_count:
        return "-" if hyphenated_count > solid_count else ""
    if last in _CONJUNCTIONS and (
        _FIRST_ELEMENTS.fullmatch(first) or first in ("pre", "post", "inter", "micro")
    ):
        return "- "  # "short- and long-term"
    if not (start[-1:].isalpha() and end[:1].isalpha()) or start[-1].isupper() != end[0].isupper():
        return "-" if start and end else ""
    head, tail = first.rpartition("-")[2], last.partition("-")[0]
    is_compound = (
        (_FIRST_ELEMENTS.fullmatch(head) and not _SOLID_ENDING.match(tail) and len(tail) > 2)
        or (
            _LAST_ELEMENTS.fullmatch(tail)
            and len(head) > 3
            and head not in ("world", "nation", "care", "down")
        )
        or ("-" in first + last and not {head, tail}.isdisjoint({"of", "the", "to", "by", "and"}))
    )
    return "-" if is_compound else ""
