import numpy as np
import pytest
from pyroaring import BitMap

from clustering import Fields, FieldSegment
from scattergather.documents.services import value_sampler
from scattergather.exploration.steps.services.facets import compute_profiles


@pytest.mark.parametrize("max_sample_size", [300, 2000])
def test_values_found_in_a_sample_have_exact_counts(monkeypatch, max_sample_size):
    monkeypatch.setattr(value_sampler, "MAX_SAMPLE_SIZE", max_sample_size)
    venues = ["Nature"] * 700 + ["NATURE"] * 100 + ["Cell"] * 1200
    fields = Fields([FieldSegment.build([{"venue": venue, "year": 2001} for venue in venues])], 2000)
    hashes = np.random.default_rng(0).integers(2**64, size=2000, dtype=np.uint64)
    groups = [BitMap(range(1000)), BitMap(range(1000, 2000)), BitMap()]

    first, second, empty = compute_profiles(fields, value_sampler.ValueSampler(fields, hashes), groups)

    assert first.traits == [("venue", "Nature", 800, pytest.approx(2, rel=0.25))]
    assert second.traits == [("venue", "Cell", 1000, pytest.approx(1 / 0.6, rel=0.25))]
    assert (first.years, empty.traits) == ([(2001, 1000)], [])
