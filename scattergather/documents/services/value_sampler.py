"""Overrepresented field values of large groups: found in a content-hash sample, then counted exactly."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from pyroaring import BitMap

from clustering.fields import Fields
from clustering.fields.overrepresentation import (
    OverrepresentedValue,
)
from clustering.numerics.array_types import Integers
from scattergather.documents.bitmaps import to_bitmap, to_rows

MAX_SAMPLE_SIZE = 100_000


def _get_sample_level(groups: Sequence[BitMap]) -> int:
    """Return the number of halvings that bring `groups` down to MAX_SAMPLE_SIZE documents."""
    return (max(sum(map(len, groups)) - 1, 0) // MAX_SAMPLE_SIZE).bit_length()


class ValueSampler:
    """Caches samples of `fields`. The sample of level n has the `hashes` that start with n zero bits."""

    def __init__(self, fields: Fields, hashes: Integers) -> None:
        self._fields, self._hashes = fields, hashes
        self._samples: dict[int, BitMap] = {}
        self._documents_by_value: dict[tuple[str, str], BitMap] = {}

    @cached_property
    def dated_documents(self) -> BitMap:
        return to_bitmap(np.flatnonzero(self._fields.days))

    def find_values(
        self, names: Sequence[str], groups: Sequence[BitMap], limit: int
    ) -> dict[str, list[list[OverrepresentedValue]]]:
        """Return, for each field in `names`, up to `limit` values for each of the disjoint `groups`.

        Above MAX_SAMPLE_SIZE documents, their counts and lifts are those of a sample.
        """
        level = _get_sample_level(groups)
        samples = [to_rows(self._get_sample(level) & members) for members in groups]
        return {name: self._fields.find_overrepresented_values(name, samples, limit) for name in names}

    @staticmethod
    def is_sampled(groups: Sequence[BitMap]) -> bool:
        return _get_sample_level(groups) > 0

    def count_documents(self, name: str, value: str, members: BitMap) -> int:
        """Return the exact number of `members` that have `value`, as `find_values` spells it, in `name`."""
        if (name, value) not in self._documents_by_value:
            column = self._fields.get_column(name).merged
            rows = column.rows[column.codes == column.values.index(value).as_py()]
            self._documents_by_value[name, value] = to_bitmap(rows)
        return self._documents_by_value[name, value].intersection_cardinality(members)

    def _get_sample(self, level: int) -> BitMap:
        if level not in self._samples:
            self._samples[level] = to_bitmap(np.flatnonzero(self._hashes <= np.uint64(2 ** (64 - level) - 1)))
        return self._samples[level]
