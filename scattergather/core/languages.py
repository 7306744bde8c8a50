from typing import Any

from django.conf.locale import LANG_INFO


def get_language_name(tag: str) -> str:
    """Return the English name of the language `tag`, or `tag` if it is unknown."""
    languages: dict[str, Any] = LANG_INFO
    return "Chinese" if tag == "zh" else str(languages.get(tag, {}).get("name", tag))
