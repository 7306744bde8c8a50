"""The stored size of a scatter, and rows in the format of earlier releases."""

import numpy as np
import pytest
from pyroaring import BitMap

from scattergather.documents.bitmaps import BitmapField, decode_bitmap, encode_bitmap, to_bitmap
from scattergather.exploration.sessions.models import Cluster
from scattergather.exploration.steps.services.fits import MIN_EXACT_COUNT, decode_fits, encode_fits


def generate_fits(count):
    return np.random.default_rng(count).beta(6, 30, count).astype(np.float32)


@pytest.mark.parametrize("count", [1, 2, 1999, 2001, 50_000])
def test_rounding_keeps_both_ends_exact_and_reverses_no_pair(count):
    fits = generate_fits(count)
    decoded = decode_fits(Cluster(members=BitMap(range(count)), fit=encode_fits(fits)))

    order = fits.argsort()
    ends = np.r_[order[:MIN_EXACT_COUNT], order[-MIN_EXACT_COUNT:]]
    assert np.array_equal(decoded[ends], fits[ends].astype(np.float16))
    assert (np.diff(decoded[order]) >= 0).all() and np.abs(decoded - fits).max() < 0.003


def test_a_large_clusters_fits_take_less_than_a_byte_each():
    assert len(encode_fits(generate_fits(100_000))) < 80_000


def test_uncompressed_fits_are_read_unchanged():
    fits = generate_fits(5000).astype("<f2")
    assert np.array_equal(decode_fits(Cluster(members=BitMap(range(5000)), fit=fits.tobytes())), fits)


def test_a_large_bitmap_is_compressed_and_still_read_uncompressed():
    field, numbers = BitmapField(), to_bitmap(np.flatnonzero(np.random.default_rng(0).random(10**6) < 0.1))
    stored = field.get_prep_value(numbers)

    assert len(stored) < 0.55 * len(numbers.serialize())
    assert field.from_db_value(stored) == field.from_db_value(numbers.serialize()) == numbers
    assert decode_bitmap(encode_bitmap(numbers)) == numbers
