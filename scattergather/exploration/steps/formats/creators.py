"""The authors and editors of a record, with each name divided as reference managers require."""

import re
from typing import NamedTuple

from scattergather.exploration.steps.formats.records import ExportRecord, to_strings
from scattergather.readers.values import parse_authors

_ORGANIZATION = re.compile(
    r"\b(?:and|of|for|the|on|für|pour|und|inc|ltd|llc|gmbh|team|group|project|network|agency|office|bureau"
    r"|council|committee|commission|ministry|department|society|academy|consortium|collaborat\w+|investigators"
    r"|organi[sz]a[tc]i\w+|associa[tz]ion\w*|foundation|institut\w*|universi\w+|corporation|company|library"
    r"|museum|laborator\w+|cent(?:er|re)s?|authority|administration|government|parliament|union|nations"
    r"|national|international|federation|programme|services?|survey|initiative|world bank"
    r"|health|statistics|research|without|hospital|college|school|alliance|coalition|forum|partnership|trust"
    r"|fund|task force|secretariat|directorate|minist[eè]r\w+|bundes\w+|gesellschaft|soci[eé]t[eé])\b|&",
    re.IGNORECASE,
)
_INITIALS = re.compile(r"(?:[^\W\d_]\.-?){1,4}|[^\W\d_]{1,3}")
_SUFFIX = re.compile(r"[JS]r\.?|II|III|IV|[23][nr]d")
_PARTICLES = frozenset(
    {"van", "von", "de", "del", "della", "di", "da", "dos", "du", "le", "la", "ter", "st."}
)
_MAX_NAME_WORDS = 6


class Creator(NamedTuple):
    family_name: str  # Or the whole name of an organization.
    given_name: str = ""
    suffix: str = ""


def pop_creators(record: ExportRecord) -> dict[str, list[Creator]]:
    """Remove the authors and editors from `record`, and return them by role."""
    authors = to_strings(record.pop("authors", None))
    editors = [
        name for field in ("editors", "editor") for name in parse_authors(record.pop(field, None) or [])
    ]
    series_editors = to_strings(record.pop("series_editors", None))
    if "marc_700" in record or "marc_702" in record:  # The MARC reader lists editors among the authors too.
        authors = [name for name in authors if name not in editors]
    groups = set(to_strings(record.get("group_authors")))
    if groups.issubset(authors + editors):
        record.pop("group_authors", None)
    names_by_role = {"author": authors, "editor": editors, "series_editor": series_editors}
    return {
        role: [Creator(name) if name in groups else parse_name(name) for name in names if name.strip()]
        for role, names in names_by_role.items()
    }


def parse_name(name: str) -> Creator:
    """Divide "Byron, Ada", "Ada Byron" or "Byron AA". The name of an organization is not divided."""
    parts = [" ".join(part.split()) for part in name.split(",") if part.strip()] or [name]
    words = parts[0].split()
    # A single word before a comma is a surname, even "Center" or "On".
    is_organization = len(words) > 1 and _ORGANIZATION.search(parts[0]) and not _has_initials(words)
    if is_organization or len(words) > _MAX_NAME_WORDS or len(parts) > 3:
        return Creator(", ".join(parts))
    suffix = next((part for part in parts[1:] if _SUFFIX.fullmatch(part)), "")
    if given_names := [part for part in parts[1:] if part != suffix]:
        return Creator(parts[0], " ".join(given_names), suffix)
    if len(words) > 2 and _SUFFIX.fullmatch(words[-1]):
        suffix = words.pop()
    if len(words) < 2:
        return Creator(", ".join(parts))
    if _has_initials(words):
        index = next(index for index in range(1, len(words)) if all(map(_is_initials, words[index:])))
        return Creator(" ".join(words[:index]), " ".join(words[index:]), suffix)
    index = next(
        (index for index in range(1, len(words) - 1) if words[index].lower() in _PARTICLES), len(words) - 1
    )
    return Creator(" ".join(words[index:]), " ".join(words[:index]), suffix)


def _has_initials(words: list[str]) -> bool:
    """Return whether `words` are a surname followed by initials, as in PubMed and Scopus."""
    return _is_initials(words[-1]) and not _is_initials(words[0])


def _is_initials(word: str) -> bool:
    return word.isupper() and bool(_INITIALS.fullmatch(word))
