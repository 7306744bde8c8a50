"""The outcome types that the read pipeline yields."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from scattergather.readers import limits
from scattergather.readers.mapping import normalize_field_name
from scattergather.readers.values import convert_to_text, sanitize_text

PASSWORD_MESSAGE = "It is protected by a password. Save a copy without one."


@dataclass(frozen=True, slots=True, eq=False)
class PartIdentity:
    """One file or sheet of a read. Instances compare by identity, since two uploads can have one name."""

    name: str
    columns: tuple[str, ...]
    is_whole_file: bool  # The file is one document, whose id is the file's name.


class Answer(NamedTuple):
    column_number: int
    question: str
    text: str


@dataclass(slots=True)
class Record:
    """A document. Its fingerprint is a signed 64-bit hash of its title, text and metadata."""

    id: str
    title: str
    text: str
    metadata: dict[str, Any]
    where: str
    original: bytes | None
    fingerprint: int
    part: PartIdentity | None = field(default=None, compare=False)
    answers: tuple[Answer, ...] = field(default=(), compare=False)  # Each becomes a document.
    legacy_records: tuple[Record, ...] = field(default=(), compare=False)  # As version 0.1 read it.


@dataclass(frozen=True, slots=True)
class Duplicate:
    """A record that occurred earlier in the same read."""

    id: str
    where: str


@dataclass(frozen=True, slots=True)
class Rejection:
    """A record, a file or the rest of a file that could not be read."""

    where: str
    reason: str

    def __post_init__(self) -> None:
        # A reason may quote the input.
        object.__setattr__(self, "reason", sanitize_text(self.reason))


@dataclass(frozen=True, slots=True)
class Deletion(Rejection):
    """A repository's deletion marker for a record. Only harvests apply it."""

    id: str


@dataclass(frozen=True, slots=True)
class Notice:
    message: str

    def __post_init__(self) -> None:
        object.__setattr__(self, "message", sanitize_text(self.message))


@dataclass(frozen=True, slots=True)
class FileLayout:
    """The columns of one file or sheet and their roles. `problem` is the error if it is unreadable."""

    name: str
    format: str
    columns: tuple[str, ...] = ()
    title_field: str | None = None
    text_fields: tuple[str, ...] = ()
    id_field: str | None = None
    date_field: str | None = None
    problem: str | None = None
    is_whole_file: bool = False
    open_questions: tuple[str, ...] = ()


class UnreadableError(ValueError):
    """A file or record cannot be read. The message is a sentence for the user."""


class DeletedRecordError(UnreadableError):
    def __init__(self, identifier: str) -> None:
        super().__init__(f"The repository marks {identifier} as deleted.")
        self.identifier = identifier


def describe_read_error(error: Exception) -> str:
    """Return a user-facing message for `error`, which any format library may have raised."""
    if isinstance(error, UnreadableError):
        return str(error)
    if isinstance(error, RecursionError):
        return limits.format_nesting_error()
    if isinstance(error, OSError) and error.strerror:
        return f"The file cannot be read: {error.strerror.lower()}."
    detail = " ".join(str(error).split())[:200].rstrip(".") or type(error).__name__
    return f"It is damaged and cannot be read ({detail})."


def build_clustering_text(
    title: str, text: str, metadata: Mapping[str, Any], fields: Sequence[str] = ()
) -> str:
    """Return the text to cluster by: `title` and `text` (or the subjects), or the named `fields`."""
    if fields:
        values = {**metadata, "title": title, "text": text}
        return "\n\n".join(convert_to_text(_find_field_values(values, name), "; ") for name in fields)
    if not text or text.isspace():
        text = convert_to_text(metadata.get("subjects"), "; ")
    return f"{title}\n\n{text}"


def _find_field_values(value: Any, name: str) -> Any:
    """Return the values at the dotted path `name`, comparing normalized names as the index does."""
    if isinstance(value, list):
        return [_find_field_values(child, name) for child in value]
    if not isinstance(value, Mapping):
        return None
    if name in value:
        return value[name]
    matches = []
    for key, child in value.items():
        head, tail = name.split(".")[: key.count(".") + 1], name.split(".")[key.count(".") + 1 :]
        if normalize_field_name(key) == normalize_field_name(".".join(head)):
            matches.append(_find_field_values(child, ".".join(tail)) if tail else child)
    return matches
