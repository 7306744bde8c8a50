"""Calibrations that need no labels. `python -m benchmarks.topic_priors` fits them to public corpora."""

import json
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from clustering.classification.calibration import Calibration

PRIORS_PATH = Path(__file__).with_suffix(".json")
# In a scheme of this many headings, most are narrow and several apply to one document.
MIN_THESAURUS_SIZE = 60


class Prior(NamedTuple):
    """The calibrations of the passes without and with feedback."""

    initial: Calibration
    final: Calibration


def get_prior_name(heading_count: int, uses_embeddings: bool) -> str:
    """Return the key in `load_priors` for a model of `heading_count` headings, which is 0 for examples."""
    kind = "thesaurus" if heading_count >= MIN_THESAURUS_SIZE else "headings" if heading_count else "examples"
    return kind + (" with embeddings" if uses_embeddings else "")


@cache
def load_priors() -> dict[str, Prior]:
    """Return the stored priors by name."""
    return {
        name: Prior(*(Calibration(*map(np.array, weights)) for weights in calibrations))
        for name, calibrations in json.loads(PRIORS_PATH.read_text("utf-8")).items()
    }
