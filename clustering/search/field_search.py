"""Evaluation of `field:value` query terms."""

import re
from collections.abc import Callable, Iterable, Mapping
from difflib import get_close_matches
from functools import reduce

import numpy as np
from numpy.typing import ArrayLike

from clustering.errors import QueryError
from clustering.fields import Fields
from clustering.fields.collection import IDENTIFIER_FIELDS, build_row_mask
from clustering.fields.column import NUMBER_PATTERN, BoolMask, Column, Indices
from clustering.fields.dates import parse_date_range
from clustering.fields.segment import DATE_FIELDS, normalize_field_name
from clustering.fields.word_finder import split_folded_words
from clustering.search.query import Term

RowSets = Mapping[str, Mapping[str, ArrayLike]]

_MAX_LISTED_FIELDS = 12
_RANGE = re.compile(rf"({NUMBER_PATTERN})?\.\.({NUMBER_PATTERN})?")
_COMPARISON = re.compile(rf"([<>]=?)({NUMBER_PATTERN})")
_COMPARISON_OPERATORS = {">": np.greater, ">=": np.greater_equal, "<": np.less, "<=": np.less_equal}
_DOI = re.compile(r"10\.\d{4,9}/\S+")


class FieldSearch:
    """Matches rows by the metadata `fields` and the caller's named row `sets`."""

    def __init__(self, fields: Fields, sets: RowSets, get_word_forms: Callable[[str], Iterable[str]]) -> None:
        self.fields = fields
        self.sets = sets
        self.get_word_forms = get_word_forms

    def has_field(self, name: str) -> bool:
        """Return whether `name` resolves to a date, a metadata field or a named set."""
        return bool(
            _is_date_field(name)
            or _resolve_field_names(name, self.fields.names)
            or _resolve_field_names(name, self.sets)
        )

    def reject_mistyped_field(self, name: str) -> None:
        """Raise `QueryError` for the unknown field `name`, unless it looks like text, as in "Re:Zero"."""
        names = [*self.sets, *self.fields.names]
        close_matches = get_close_matches(name.lower(), [known.lower() for known in names], 1, 0.75)
        if not close_matches and not (name.isascii() and name.islower()):
            return
        if close_matches:
            hint = f"Did you mean “{close_matches[0]}”?"
        else:
            suffix = " and others" if len(names) > _MAX_LISTED_FIELDS else ""
            hint = f"The fields are {', '.join(names[:_MAX_LISTED_FIELDS])}{suffix}." if names else ""
            hint += " To search for the words themselves, put them in quotation marks."
        raise QueryError(f"No document has a field called “{name}”. {hint.strip()}")

    def match_term(self, name: str, term: Term) -> BoolMask:
        """Return the mask of documents whose field `name` matches `term`, shape (n_documents,)."""
        if _is_date_field(name):
            return self.fields.match_date_range(*parse_date_range(term.text + "*" * term.prefix))
        is_match = np.zeros(self.fields.size, bool)
        for set_name in _resolve_field_names(name, self.sets):
            rows_by_value = self.sets[set_name]
            normalized = normalize_field_name(term.text)
            for value in rows_by_value:
                if (
                    normalize_field_name(value).startswith(normalized)
                    if term.prefix
                    else normalize_field_name(value) == normalized
                ):
                    is_match |= build_row_mask(rows_by_value[value], self.fields.size)
        for field in _resolve_field_names(name, self.fields.names):
            column = self.fields.get_column(field)
            is_match |= column.match_rows(self._find_value_codes(column, normalize_field_name(field), term))
        return is_match

    def match_identifier(self, link: str) -> BoolMask:
        """Return the mask of documents whose id, DOI or URL is `link`, shape (n_documents,)."""
        columns = map(self.fields.get_column, IDENTIFIER_FIELDS)
        return reduce(
            np.logical_or,
            (column.match_rows(column.find_codes(_generate_link_variants(link))) for column in columns),
        )

    def _find_value_codes(self, column: Column, key: str, term: Term) -> Indices | BoolMask:
        if term.prefix and not term.text:
            return np.ones(len(column.values), bool)
        if key in ("id", "doi"):
            return column.find_codes(
                [term.text] if term.prefix else _generate_link_variants(term.text), term.prefix
            )
        if not term.quoted and (in_range := _match_numeric_range(column, term.text)) is not None:
            return in_range
        words = split_folded_words(term.text)
        if not words or (re.fullmatch(NUMBER_PATTERN, term.text) and column.is_numeric()):
            return column.find_codes([term.text], term.prefix)
        slots = [[word] for word in words]
        if key == "title":
            complete_word_count = len(words) - term.prefix
            slots[:complete_word_count] = [
                sorted({word, *self.get_word_forms(word)}) for word in words[:complete_word_count]
            ]
        if not key.startswith("author"):
            return column.finder.find(slots, prefix=term.prefix)
        # "Warren Weaver" is also catalogued as "Weaver, Warren" and "Warren A. Weaver".
        last = column.finder.find(slots[-1:], prefix=term.prefix)
        return reduce(np.intersect1d, (column.finder.find([slot]) for slot in slots[:-1]), last)


def is_link(text: str) -> bool:
    """Return whether `text` is a URL or DOI."""
    return "://" in text or bool(_DOI.match(text))


def _is_date_field(name: str) -> bool:
    return normalize_field_name(name).removesuffix("s") in DATE_FIELDS


def _generate_singulars(key: str) -> set[str]:
    return {key, key.removesuffix("s"), key.removesuffix("es"), re.sub("ies$", "y", key)}


def _resolve_field_names(query_name: str, names: Iterable[str]) -> list[str]:
    """Return the `names` equal to or nested in `query_name`, falling back to its singular or plural."""
    normalized = normalize_field_name(query_name)
    prefixes = {
        name: ".".join(normalize_field_name(name).split(".")[: normalized.count(".") + 1]) for name in names
    }
    exact = [name for name, prefix in prefixes.items() if prefix == normalized]
    return exact or [
        name
        for name, prefix in prefixes.items()
        if _generate_singulars(prefix) & _generate_singulars(normalized)
    ]


def _generate_link_variants(link: str) -> set[str]:
    trimmed_link = link.rstrip(".,;/")
    forms = {link, trimmed_link, f"{trimmed_link}/"}
    if doi := _DOI.search(trimmed_link):
        forms |= {doi[0], f"https://doi.org/{doi[0]}"}
    return forms


def _match_numeric_range(column: Column, text: str) -> BoolMask | None:
    if match := _COMPARISON.fullmatch(text):
        return np.asarray(_COMPARISON_OPERATORS[match[1]](column.numeric, float(match[2])))
    if match := _RANGE.fullmatch(text):
        return (column.numeric >= float(match[1] or "-inf")) & (column.numeric <= float(match[2] or "inf"))
    return None
