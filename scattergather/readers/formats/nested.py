"""Finds the records in nested data, and flattens them."""

from collections.abc import Iterator
from typing import Any

from scattergather.readers.columns import COMMON_NAMES, PROSE_NAMES
from scattergather.readers.formats.interface import Fields, PartItem, RawRecord
from scattergather.readers.mapping import normalize_field_name
from scattergather.readers.records import Rejection

WRAPPER_KEYS = frozenset(
    {
        "results",
        "items",
        "records",
        "documents",
        "docs",
        "hits",
        "data",
        "articles",
        "rows",
        "papers",
        "works",
        "posts",
        "entries",
        "publications",
    }
)


def unwrap_records(value: Any) -> list[Any]:
    """Return the records in the top-level JSON `value`, which may itself be a single record."""
    if not isinstance(value, dict) or not value:
        return [value]
    children = list(value.values())
    if isinstance(value.get("columns"), list) and isinstance(value.get("data"), list):  # From pandas.
        return [dict(zip(value["columns"], row, strict=False)) for row in value["data"]]
    prose = [value[name] for name in value if normalize_field_name(name) in PROSE_NAMES]
    if prose and all(isinstance(column, dict) and column.keys() == children[0].keys() for column in children):
        return [{name: value[name][row] for name in value} for row in children[0]]
    if prose and all(isinstance(column, list) and len(column) == len(children[0]) for column in children):
        return [dict(zip(value, row, strict=True)) for row in zip(*children, strict=True)]
    if all(isinstance(record, dict) and _has_prose(record) for record in children) and len(children) > 1:
        return [{"id": key, **record} for key, record in value.items()]
    lists = list(_find_record_lists(value, 3))
    return max(lists, key=lambda candidate: (candidate[0], len(candidate[1])))[1] if lists else [value]


def _has_prose(record: Fields) -> bool:
    return any(normalize_field_name(name) in PROSE_NAMES for name in record)


def _find_record_lists(wrapper: Fields, depth: int) -> Iterator[tuple[bool, list[Any]]]:
    """Yield (has a known wrapper key, list) for each list in `wrapper` that may contain records."""
    is_record = _has_prose(wrapper)
    for name, value in wrapper.items():
        if isinstance(value, list) and (value or not is_record):
            is_named = name.lower() in WRAPPER_KEYS
            holds_records = any(
                isinstance(item, dict) and (not is_record or _has_prose(item)) for item in value[:20]
            )
            if (is_named and not is_record) or (holds_records and (is_named or not is_record)):
                yield is_named, value
        elif isinstance(value, dict) and depth and not is_record:
            yield from _find_record_lists(value, depth - 1)


def build_raw_record(location: str, value: Any) -> PartItem:
    """Return `value` as a record, with nested objects flattened to names such as "journal.name"."""
    if not isinstance(value, dict):
        if isinstance(value, str):
            return RawRecord(location, {"text": value})
        return Rejection(
            location,
            f"It is not a record: a JSON object with named fields was expected, not {type(value).__name__}.",
        )
    if "abstract_inverted_index" in value and isinstance(value["abstract_inverted_index"], dict | None):
        index = value.pop("abstract_inverted_index") or {}
        value["abstract"] = value.get("abstract") or _reconstruct_abstract(index)
    if isinstance(value.get("author"), list) and (names := _list_literal_names(value["author"])):
        value.setdefault("group_authors", names)
    if isinstance(value.get("biblio"), dict) and "first_page" in value["biblio"]:  # OpenAlex
        value = {name: entry for name, entry in value.pop("biblio").items() if entry} | value
    if dict not in map(type, value.values()):
        return RawRecord(location, value)
    return RawRecord(location, dict(_flatten_fields("", value, 4)))


def _list_literal_names(authors: list[Any]) -> list[str]:
    """Return the names that CSL marks as indivisible, such as those of organizations."""
    names = (author.get("literal") for author in authors if isinstance(author, dict))
    return [name for name in names if name and isinstance(name, str)]


def _flatten_fields(prefix: str, record: Fields, depth: int) -> Iterator[tuple[str, Any]]:
    for name, value in record.items():
        is_person = normalize_field_name(name) in COMMON_NAMES.authors
        if isinstance(value, dict) and depth and not is_person:
            yield from _flatten_fields(f"{prefix}{name}.", value, depth - 1)
        else:
            yield prefix + name, value


def _reconstruct_abstract(index: Fields) -> str:
    """Return the abstract for an OpenAlex inverted `index`, which maps words to positions."""
    lists = ((word, positions) for word, positions in index.items() if isinstance(positions, list))
    positioned_words = sorted(
        (position, word) for word, positions in lists for position in positions if isinstance(position, int)
    )
    return " ".join(word for _, word in positioned_words)
