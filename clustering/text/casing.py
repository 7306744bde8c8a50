"""Case conversion that respects the dotted and dotless I of Turkish and Azerbaijani."""

DOTLESS_I_LANGUAGES = frozenset(["tr", "az"])


def convert_to_lowercase(text: str, language: str = "") -> str:
    """Return `text` in lower case. `language` is an ISO 639-1 code."""
    if language in DOTLESS_I_LANGUAGES:
        text = text.replace("I", "ı")
    return text.replace("İ", "i").lower()


def capitalize_first_letter(text: str, language: str = "") -> str:
    """Return `text` with its first character in title case and the others unchanged."""
    is_dotted = language in DOTLESS_I_LANGUAGES and text.startswith("i")
    return ("İ" if is_dotted else text[:1].title()) + text[1:]
