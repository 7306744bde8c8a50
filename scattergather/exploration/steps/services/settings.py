"""The settings of a scatter."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal

from clustering.options import Options
from scattergather.core.text import clean_name
from scattergather.errors import UserError

MAX_GROUP_COUNT = 100
MAX_WORD_COUNT = 100

GroupCount = int | Literal["auto"]


@dataclass(frozen=True)
class ScatterSettings:
    groups: GroupCount = "auto"
    split_by: str = ""  # If set, group by this field's values instead of clustering.
    options: Options = field(default_factory=Options)
    by: str = ""  # "words", "meaning" or "both". Empty selects the collection's default.
    ignored_words: tuple[str, ...] = ()
    stressed_words: tuple[str, ...] = ()
    periods: str = ""  # How `split_by` divides a date. Empty selects its commonest years.

    def __post_init__(self) -> None:
        if self.groups != "auto" and not 1 <= self.groups <= MAX_GROUP_COUNT:
            raise UserError(
                f"The number of groups must be from 1 to {MAX_GROUP_COUNT}, or auto, not {self.groups}."
            )
        if (word_count := len(self.ignored_words) + len(self.stressed_words)) > MAX_WORD_COUNT:
            raise UserError(f"A step can ignore or stress at most {MAX_WORD_COUNT} words, not {word_count}.")

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> ScatterSettings:
        options = Options.from_keywords(data["options"])
        ignored, stressed = tuple(data.get("ignored_words", ())), tuple(data.get("stressed_words", ()))
        return cls(
            data["groups"],
            data["split_by"],
            options,
            data.get("by", "words"),
            ignored,
            stressed,
            data.get("periods", ""),
        )

    def to_json(self) -> dict[str, Any]:
        """Empty lists and periods are omitted, so that older steps have equal settings and cache keys."""
        values = asdict(self) | {"periods": self.periods if self.split_by and self.periods else ()}
        return {name: value for name, value in values.items() if value != ()}

    def derive_settings(
        self,
        groups: GroupCount | None = None,
        split_by: str = "",
        options: dict[str, Any] | None = None,
        by: str = "",
        periods: str = "",
    ) -> ScatterSettings:
        """Return these settings with the given overrides. `split_by` and `periods` are never inherited."""
        merged_options = Options.from_keywords({**asdict(self.options), **(options or {})})
        groups = self.groups if groups is None else groups
        return replace(
            self, groups=groups, split_by=split_by, options=merged_options, by=by or self.by, periods=periods
        )

    def change_words(
        self, ignore: Sequence[str] = (), stress: Sequence[str] = (), restore: Sequence[str] = ()
    ) -> ScatterSettings:
        """Return these settings with the words in `ignore` and `stress` added, and `restore` removed."""
        ignored, stressed, restored = (
            {word.casefold(): word for word in map(clean_name, words)} for words in (ignore, stress, restore)
        )
        if conflicts := ignored.keys() & stressed.keys():
            raise UserError(f"The word “{ignored[min(conflicts)]}” cannot be both ignored and stressed.")
        changed = ignored | stressed | restored

        def list_unchanged(words: tuple[str, ...]) -> list[str]:
            return [word for word in words if word.casefold() not in changed]

        return replace(
            self,
            ignored_words=(*list_unchanged(self.ignored_words), *ignored.values()),
            stressed_words=(*list_unchanged(self.stressed_words), *stressed.values()),
        )
