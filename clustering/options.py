"""Clustering options, with the metadata from which forms, commands and API schemas are generated."""

import math
from dataclasses import Field, dataclass, field, fields
from typing import Any, cast

from clustering.errors import ClusteringError


@dataclass(frozen=True)
class Options:
    """Validated options. Field metadata has `label`, `help`, and `choices` or `minimum` where applicable."""

    method: str = field(
        default="polished",
        metadata={
            "label": "Method",
            "help": "How the groups are found.",
            "choices": {
                "polished": "Polished PDDP (recommended)",
                "pddp": "PDDP as published",
                "kmeans": "Spherical k-means",
                "agglomerative": "Agglomerative",
            },
        },
    )
    weighting: str = field(
        default="log-tfidf",
        metadata={
            "label": "Word weights",
            "help": "How much each word of a document counts.",
            "choices": {
                "log-tfidf": "Rare words count more, repeats a little (recommended)",
                "norm": "Plain counts (norm)",
                "tfc": "Counts × rarity (tfc)",
                "nfc": "Augmented counts × rarity (nfc)",
            },
        },
    )
    repeated_words: bool = field(
        default=False,
        metadata={
            "label": "Only repeated words",
            "help": "Use only words that some document uses twice or more.",
        },
    )
    top_words: int = field(
        default=0,
        metadata={
            "label": "Only top words",
            "help": "Use only words that are among this many most frequent in some document. 0 uses all.",
            "minimum": 0,
        },
    )
    stopping_test: bool = field(
        default=False,
        metadata={
            "label": "Stop splitting early",
            "help": "Stop once no group is more scattered than the groups' centres are. "
            "With an automatic number of groups, it can give up to 256.",
        },
    )
    outlier_factor: float = field(
        default=0.0,
        metadata={
            "label": "Ignore outliers",
            "help": "Leave out of a group's centre what lies over this many times the average distance "
            "from it. Try 1.1; 0 leaves nothing out. The published PDDP's splits do not change.",
            "minimum": 0,
        },
    )
    cluster_cost: float = field(
        default=1.0,
        metadata={
            "label": "Cost of a group",
            "help": "When the number of groups is automatic, a higher cost gives fewer of them.",
            "minimum": 0,
        },
    )

    def __post_init__(self) -> None:
        for option in fields(self):
            _validate_option(option, getattr(self, option.name))
        if 0 < self.outlier_factor < 1:
            raise ClusteringError(
                f"The option outlier_factor must be 0, or 1 or more, not {self.outlier_factor}."
            )

    @classmethod
    def from_keywords(cls, keywords: dict[str, Any]) -> Options:
        """Return options built from `keywords`. An unknown key raises `ClusteringError`."""
        names = [option.name for option in fields(cls)]
        if unknown := sorted(set(keywords) - set(names)):
            raise ClusteringError(f"There is no option {unknown[0]}. The options are {', '.join(names)}.")
        return cls(**keywords)


def _validate_option(option: Field[Any], value: object) -> None:
    if choices := option.metadata.get("choices"):
        is_valid, expected = isinstance(value, str) and value in choices, f"one of {', '.join(choices)}"
    elif option.type is bool:
        is_valid, expected = isinstance(value, bool), "true or false"
    else:
        is_integer, minimum = option.type is int, option.metadata["minimum"]
        allowed_types: tuple[type, ...] = (int,) if is_integer else (int, float)
        is_valid = type(value) in allowed_types and minimum <= cast(float, value) < math.inf
        expected = f"a {'whole ' if is_integer else ''}number, {minimum} or more"
    if not is_valid:
        raise ClusteringError(f"The option {option.name} must be {expected}, not {value!r}.")
