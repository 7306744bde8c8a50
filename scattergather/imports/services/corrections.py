"""Column options for single files, and their reuse when a file with the same columns is imported again."""

import re
from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

import xxhash

from scattergather import readers
from scattergather.errors import NotFoundError
from scattergather.imports.models import Import
from scattergather.readers.options import COLUMN_OPTIONS

Correction = dict[str, Any]  # The column options that differ from their defaults.

_DEFAULTS = asdict(readers.ReadOptions())
_HASH_LENGTH = 16
_MAX_UNCORRECTED_FILES = 200
_FILE_KEY = re.compile(f"[0-9a-f]{{{2 * _HASH_LENGTH}}}")


def compute_file_key(name: str, columns: Sequence[str]) -> str:
    """Return a hash of the set of `columns`, followed by a hash of the file's or sheet's `name`."""
    return "".join(xxhash.xxh3_64_hexdigest(ascii(value).encode()) for value in (sorted(columns), name))


def extract_correction(options: readers.ReadOptions) -> Correction:
    return {
        name: getattr(options, name) for name in COLUMN_OPTIONS if getattr(options, name) != _DEFAULTS[name]
    }


def set_correction(draft: Import, file_key: str, options: readers.ReadOptions) -> None:
    """Set the column options of one file on `draft`. Starting or previewing the draft saves them."""
    if not _FILE_KEY.fullmatch(file_key):
        raise NotFoundError(f"Import {draft.pk} has no file with the key {file_key[:40]!r}.")
    draft.corrections[file_key] = extract_correction(options)


class CorrectionResolver:
    """Chooses a file's column options: its own, else the import's, else those of an earlier import."""

    def __init__(self, import_: Import) -> None:
        self.applied: dict[str, Correction] = {}
        self.remembered_keys: set[str] = set()
        self._own_corrections = import_.corrections
        self._options = readers.ReadOptions(**import_.options)
        # Keyed by file key, and also by its column hash alone, for a file that was renamed.
        self._previous_corrections: dict[str, Correction] = {}
        earlier_imports = Import.objects.filter(
            collection=import_.collection_id, counts__isnull=False, undone=False
        )
        for corrections in earlier_imports.order_by("job", "pk").values_list("corrections", flat=True):
            for key, correction in corrections.items():
                self._previous_corrections[key] = correction
                if correction or self._previous_corrections.get(key[:_HASH_LENGTH]) is None:
                    self._previous_corrections[key[:_HASH_LENGTH]] = correction

    def resolve_options(self, part: readers.PartIdentity) -> readers.ReadOptions:
        if part.is_whole_file:
            return self._options
        key = compute_file_key(part.name, part.columns)
        correction = self._own_corrections.get(key)
        if correction is None:
            correction = extract_correction(self._options)
            if not correction:
                correction = self._previous_corrections.get(
                    key, self._previous_corrections.get(key[:_HASH_LENGTH], {})
                )
                if correction:
                    self.remembered_keys.add(key)
        # An empty correction is stored too: this file keeps the guess when another with its columns does not.
        if correction or len(self.applied) < _MAX_UNCORRECTED_FILES:
            self.applied[key] = correction
        return replace(
            self._options, **{name: correction.get(name, _DEFAULTS[name]) for name in COLUMN_OPTIONS}
        )
