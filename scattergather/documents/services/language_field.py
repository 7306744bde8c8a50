"""The `language` field: the imported value as a normalised tag, or else the detected language."""

import re
from collections.abc import Sequence
from functools import cache, cached_property

import numpy as np
import pyarrow as pa
from django.conf.locale import LANG_INFO
from icu4py.locale import Locale

from clustering import Corpus, Fields, FieldSegment
from clustering.fields.column import Column
from clustering.fields.segment import normalize_field_name

UNDETERMINED = "und"

# The codes of MARC and MEDLINE that differ from those of ISO 639-2/T, which ICU knows.
_BIBLIOGRAPHIC = {
    "alb": "sq", "arm": "hy", "baq": "eu", "bur": "my", "chi": "zh", "cze": "cs", "dut": "nl", "fre": "fr",
    "geo": "ka", "ger": "de", "gre": "el", "ice": "is", "mac": "mk", "mao": "mi", "may": "ms", "per": "fa",
    "rum": "ro", "slo": "sk", "tib": "bo", "wel": "cy",
}  # fmt: skip
_TAG = re.compile(r"([a-z]{2,3})(?:[-_][a-z0-9]{2,8})*")


class FieldsWithLanguage(Fields):
    """Adds detected languages at load time, because detection depends on the whole collection."""

    def __init__(self, segments: Sequence[FieldSegment], corpus: Corpus) -> None:
        super().__init__(segments, len(corpus))
        self._corpus = corpus

    def get_column(self, name: str) -> Column:
        return self._languages if normalize_field_name(name) == "language" else super().get_column(name)

    @cached_property
    def _languages(self) -> Column:
        stored_column = super().get_column("language")
        tags = [*map(_normalize_tag, stored_column.values.to_pylist())]
        is_stated = np.array([tag != UNDETERMINED for tag in tags], bool)[stored_column.codes]
        unstated_rows = np.setdiff1d(np.arange(self.size), stored_column.rows[is_stated])
        detected_codes = len(tags) + self._corpus.languages[unstated_rows].astype(np.intp)
        values = pa.array([*tags, *self._corpus.language_names], pa.large_string())
        rows, codes = (
            np.append(stored_column.rows[is_stated], unstated_rows),
            np.append(stored_column.codes[is_stated], detected_codes),
        )
        return Column(rows, codes, values, self.size)


def _normalize_tag(value: str) -> str:
    """Return the language tag for `value`. An unknown code or name, such as "Python", is unchanged."""
    normalized = value.casefold().removesuffix(".")
    code = match[1] if (match := _TAG.fullmatch(normalized)) else ""
    tags_by_name = _get_tags_by_name()
    return (
        tags_by_name.get(normalized)
        or tags_by_name.get(code)
        or (code and tags_by_name.get(Locale(code).language))
        or value
    )


@cache
def _get_tags_by_name() -> dict[str, str]:
    tags = {"chinese": "zh", "zh": "zh", "中文": "zh", UNDETERMINED: UNDETERMINED, **_BIBLIOGRAPHIC}
    for tag, language_info in LANG_INFO.items():
        for name in (tag, language_info.get("name", tag), language_info.get("name_local", tag)):
            tags[str(name).casefold()] = tag.partition("-")[0]
    return tags
