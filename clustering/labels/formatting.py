"""The one style of every name: sentence case, commas and a final conjunction."""

import re
from collections.abc import Sequence

from clustering.text.casing import capitalize_first_letter
from clustering.text.scanner import is_unspaced

WORDLESS_LABEL = "No usable words"

# Per language: the conjunction, and the word that introduces the name of a mixed cluster.
_NAME_WORDS = {
    "ca": ("i", "Diversos"), "cs": ("a", "Různé"), "da": ("og", "Blandet"), "de": ("und", "Gemischt"),
    "el": ("και", "Διάφορα"), "en": ("and", "Mixed"), "es": ("y", "Varios"), "fi": ("ja", "Sekalaista"),
    "fr": ("et", "Divers"), "hu": ("és", "Vegyes"), "id": ("dan", "Campuran"), "it": ("e", "Vari"),
    "nl": ("en", "Diversen"), "no": ("og", "Blandet"), "pl": ("i", "Różne"), "pt": ("e", "Diversos"),
    "ro": ("și", "Diverse"), "ru": ("и", "Разное"), "sv": ("och", "Blandat"), "tr": ("ve", "Çeşitli"),
    "uk": ("і", "Різне"), "und": ("and", "Mixed"), "zh": ("", "综合"), "ja": ("", "その他"),
}  # fmt: skip
_DEFAULT_NAME_WORDS = ("", "Mixed")
_SHARED_HEAD = re.compile(r"(?P<modifier>\S+) (?P<head>[a-z ]{3,})\n\S+ (?P=head)")
_FIRST_WORD = re.compile(r"[^ ,-]*")


def format_name(parts: Sequence[str], language: str, *, is_mixed: bool = False, subject: str = "") -> str:
    """Return `parts` as a name in `language`, after the broader `subject`.

    If `is_mixed`, the name starts with a marker or, after a `subject`, ends with "etc.".
    """
    if not parts:
        return WORDLESS_LABEL
    if subject and is_mixed:
        name = f"{subject}: {', '.join(parts)}, etc."
    elif prefix := subject or (_NAME_WORDS.get(language, _DEFAULT_NAME_WORDS)[1] if is_mixed else ""):
        name = f"{prefix}: {join_parts(parts, language)}"
    else:
        name = join_parts(parts, language)
    # A word with its own capitals, such as "mRNA", is kept as it is.
    return capitalize_first_letter(name, language) if _FIRST_WORD.findall(name)[0].islower() else name


def join_parts(parts: Sequence[str], language: str) -> str:
    """Return the nonempty `parts` as a list with the conjunction of `language`."""
    conjunction = _NAME_WORDS.get(language, _DEFAULT_NAME_WORDS)[0]
    *leading, last = parts
    if language == "en" and len(leading) == 1 and (shared := _SHARED_HEAD.fullmatch(f"{leading[0]}\n{last}")):
        leading[0] = shared["modifier"]  # "Information and relation extraction"
    if leading and conjunction and not any(f" {conjunction} " in part for part in parts):
        return f"{', '.join(leading)} {conjunction} {last}"
    return ("、" if all(map(is_unspaced, parts)) and language in ("zh", "ja") else ", ").join(parts)
