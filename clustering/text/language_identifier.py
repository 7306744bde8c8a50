"""py3langid's language identifier, with its model memory-mapped from the user's cache directory.

The packaged model is compressed with LZMA, which would cost every process half a second and 60 MB.
"""

from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from clustering.errors import StoredFormatError
from clustering.storage import Array, load_arrays, save_arrays

LONG_TEXT_LENGTH = 120  # Characters.
_LANGUAGE_ALIASES = {"nb": "no", "nn": "no", "yue": "zh", "wuu": "zh", "ary": "ar", "arz": "ar"}


class LanguagePrediction(NamedTuple):
    language: str
    is_confident: bool


def identify_language(text: str) -> LanguagePrediction:
    """Return the most probable language of `text`, as an ISO 639-1 code."""
    language, probability = _get_identifier().classify(text)
    byte_count = len(text.encode())
    # Very short texts are unreliable, and long ones split their probability between related languages.
    is_confident = byte_count >= 20 and probability >= (0.4 if byte_count > 2 * LONG_TEXT_LENGTH else 0.8)
    return LanguagePrediction(_LANGUAGE_ALIASES.get(language, language), is_confident)


@cache
def _get_identifier() -> Any:
    from platformdirs import user_cache_path

    return load_identifier(user_cache_path("scattergather"))


def load_identifier(cache_directory: Path) -> Any:
    """Return a `LanguageIdentifier` of the languages that have ISO 639-1 codes.

    Its model is read from `cache_directory`, and is written there if it is missing or damaged.
    """
    import py3langid

    model_directory = cache_directory / f"py3langid-{py3langid.__version__}"
    try:
        model = load_arrays(model_directory)
    except StoredFormatError, OSError:
        model = _decompress_model()
        with suppress(StoredFormatError, OSError):  # As with .pyc files, an unwritable cache only costs time.
            save_arrays(model_directory, **model)
    # The identifier reads its automaton one integer at a time, which is faster from a memoryview.
    return py3langid.langid.LanguageIdentifier(
        model["feature_weights"],
        model["priors"],
        model["labels"].tolist(),
        model["transitions"].data,
        model["state_features"].data,
        norm_probs=True,
        tk_row=model["state_rows"].data,
    )


def _decompress_model() -> dict[str, Array]:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    identifier = LanguageIdentifier.from_model_file(MODEL_FILE)
    identifier.set_languages(
        [name for name in identifier.labels if len(_LANGUAGE_ALIASES.get(name, name)) == 2]
    )
    return {
        # Each call multiplies some rows as float32. The package has float16 in column-major order.
        "feature_weights": np.ascontiguousarray(identifier.nb_ptc, np.float32),
        "priors": identifier.nb_pc,
        "labels": np.array(identifier.nb_classes),
        "transitions": np.asarray(identifier.tk_nextmove),
        "state_features": np.array(identifier.tk_output, np.int32),
        "state_rows": np.asarray(identifier.tk_row),
    }
