"""Formatting and validation of short texts."""

from collections.abc import Sequence

from scattergather.errors import UserError

MAX_NAME_LENGTH = 200
MAX_NOTE_LENGTH = 10_000
_JOINERS = "\u200c\u200d"  # Invisible, but part of the spelling of Persian and Indic words, and of emoji.


def format_count(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def format_name_list(names: list[str], max_count: int = 3) -> str:
    if len(names) > max_count:
        names = [*names[: max_count - 1], f"{len(names) - max_count + 1:,} more"]
    return join_names(names)


def join_names(names: Sequence[str], conjunction: str = " and ") -> str:
    """Return the nonempty list `names` separated by commas, with `conjunction` before the last."""
    return conjunction.join(filter(None, [", ".join(names[:-1]), names[-1]]))


def _replace_unprintable(text: str) -> str:
    return "".join(
        character if character.isprintable() or character in _JOINERS else " " for character in text
    )


def to_single_line(text: str) -> str:
    """Return `text` with each run of whitespace and control characters replaced by one space."""
    return " ".join(_replace_unprintable(text).split())


def clean_note(note: str) -> str:
    if len(note) > MAX_NOTE_LENGTH:
        raise UserError(f"A note can have at most {MAX_NOTE_LENGTH:,} characters, not {len(note):,}.")
    return "\n".join(map(_replace_unprintable, note.splitlines())).strip()


def clean_name(name: str) -> str:
    name = to_single_line(name)
    if not name.strip(f" {_JOINERS}") or len(name) > MAX_NAME_LENGTH:
        raise UserError(f"Give a name of 1 to {MAX_NAME_LENGTH} characters.")
    return name
