import numpy as np
import pytest

from clustering import Fields, FieldSegment
from clustering.fields import overrepresentation


@pytest.mark.parametrize("seed", range(5))
def test_skipping_rare_values_loses_no_significant_one(monkeypatch, seed):
    rng = np.random.default_rng(seed)
    labels = rng.choice(5, 2000, p=[0.005, 0.045, 0.15, 0.7, 0.1])
    authors = np.where(rng.random(2000) < 0.8, labels, 5) * 10_000 + rng.zipf(1.6, 2000) % 1000
    fields = Fields([FieldSegment.build([{"author": f"a{author}"} for author in authors])], 2000)
    groups = [np.flatnonzero(labels == label) for label in range(4)]
    values = fields.find_overrepresented_values("author", groups, 1000)

    monkeypatch.setattr(overrepresentation, "_compute_min_counts", lambda sizes, _: np.full(len(sizes), 2))
    assert any(values) and values == fields.find_overrepresented_values("author", groups, 1000)
