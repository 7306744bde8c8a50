"""Record ids that are unique within one read and stable across reads."""

import re
import unicodedata
from typing import Any

import orjson
import xxhash

from clustering.normalization import split_long_mark_runs
from scattergather.readers import limits
from scattergather.readers.records import Deletion, Duplicate, Record, UnreadableError
from scattergather.readers.values import convert_to_text, normalize_text, sanitize_text, sanitize_value

_MAX_ID_LENGTH = 450
# Shorter content ("Yes", "Editorial") is not distinctive, so all metadata is hashed with it.
_MIN_DISTINCTIVE_LENGTH = 20
_TYPOGRAPHY = re.compile("[‘’“”–—]")
_ID_SUFFIX = re.compile(r"~[0-9a-f]{12}$")
_IDENTIFYING_KEYS = ("authors", "date", "source", "url")


def build_record(
    source_id: str,
    title: str,
    text: str,
    metadata: dict[str, Any],
    location: str,
    original: bytes | None = None,
) -> Record:
    """Return a sanitized record. If `source_id` is empty, the id is a hash of the content."""
    try:
        content = orjson.dumps((title, text, metadata), option=orjson.OPT_SORT_KEYS)
    except orjson.JSONEncodeError:
        content = None
    if content is None or b"\\u0000" in content or _has_long_mark_run(content):
        title, text, metadata = sanitize_value([title, text, metadata])
        content = orjson.dumps((title, text, metadata), option=orjson.OPT_SORT_KEYS)
    if len(content) > limits.MAX_RECORD_CHARACTERS and len(content.decode()) > limits.MAX_RECORD_CHARACTERS:
        raise UnreadableError(limits.format_record_length_error())
    if not source_id.isprintable():
        source_id = normalize_text(sanitize_text(source_id))
    if len(source_id) > _MAX_ID_LENGTH:
        source_id = f"{source_id[: _MAX_ID_LENGTH - 17]}~{xxhash.xxh3_64_hexdigest(source_id.encode())}"
    source_id = source_id or _compute_content_id(title, text, metadata)
    return Record(source_id, title, text, metadata, location, original, _hash_content(content))


def _has_long_mark_run(content: bytes) -> bool:
    return not content.isascii() and split_long_mark_runs(text := content.decode()) != text


def _compute_content_id(title: str, text: str, metadata: dict[str, Any]) -> str:
    """Hash the identifying fields only, so that a changed citation count is an update."""
    title, text = _canonicalize_text(title), _canonicalize_text(text)
    is_distinctive = len(title) + len(text) >= _MIN_DISTINCTIVE_LENGTH
    identifying_fields = [metadata.get(key) for key in _IDENTIFYING_KEYS] if is_distinctive else metadata
    canonical_fields = _canonicalize_text(
        orjson.dumps(identifying_fields, option=orjson.OPT_SORT_KEYS).decode()
    )
    return xxhash.xxh3_64_hexdigest(f"{title}\0{text}\0{canonical_fields}".encode())


def _canonicalize_text(text: str) -> str:
    """Return `text` in NFKC form without whitespace, quotes and dashes, which other programs alter."""
    if not text.isascii():
        text = _TYPOGRAPHY.sub("", unicodedata.normalize("NFKC", text))
    return text.encode().translate(None, b" \t\r\n'\"-").decode()


def _hash_content(content: bytes) -> int:
    return xxhash.xxh3_64_intdigest(content) - 2**63


def compute_response_id(answers: list[Any], date: str) -> str:
    """Hash all of a respondent's `answers`, so that the id does not depend on which of them are the text."""
    content = _canonicalize_text(sanitize_text(convert_to_text(answers)))
    # Whether a multiple-choice answer is split at these separators depends on the other responses.
    return xxhash.xxh3_64_hexdigest(f"{date}\0{content}".encode().translate(None, b",;"))


def add_repeat_suffix(record: Record, counts: dict[int | str, int], key: int | str) -> None:
    """Append the occurrence count of `key` to a repeated id: equal rows are separate observations."""
    count = counts[key] = counts.get(key, 0) + 1
    if count > 1:
        record.id = f"{record.id}-{count}"


def build_suffixed_id(record: Record, attempt: int = 0) -> str:
    """Return the id that `record` gets on a collision. Each `attempt` gives a different id."""
    return f"{record.id}~{(record.fingerprint + attempt) % 2**48:012x}"


def strip_id_suffix(source_id: str) -> str:
    """Return `source_id` without the suffix that `build_suffixed_id` appends."""
    return _ID_SUFFIX.sub("", source_id)


def set_record_directory(record: Record, directory: str) -> None:
    record.metadata["folder_of_file" if "folder" in record.metadata else "folder"] = directory
    record.fingerprint ^= _hash_content(directory.encode())


class IdRegistry:
    def __init__(self, first_wins: bool = False, keeps_ids: bool = False) -> None:
        self.keeps_ids = keeps_ids
        self._fingerprints: dict[str, int] = {}
        self._first_wins = first_wins

    def begin_part(self) -> None:
        """Reset the registry if the caller compares files (`keeps_ids` without `first_wins`)."""
        if self.keeps_ids and not self._first_wins:
            self._fingerprints.clear()

    def register_deletion(self, deletion: Deletion) -> Deletion | Duplicate:
        if self._first_wins:
            if deletion.id in self._fingerprints:
                return Duplicate(deletion.id, deletion.where)
            self._fingerprints[deletion.id] = 0
        return deletion

    def register_record(self, record: Record) -> Record | Duplicate:
        """Return `record`, with a content-derived suffix if its id collides, or a Duplicate."""
        source_id = record.id
        while (existing_fingerprint := self._fingerprints.get(record.id)) is not None:
            if existing_fingerprint == record.fingerprint or self._first_wins:
                return Duplicate(record.id, record.where)
            record.id = build_suffixed_id(record)
        self._fingerprints[record.id] = record.fingerprint
        if self.keeps_ids:
            record.id = source_id
        return record
