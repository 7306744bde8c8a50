from dataclasses import dataclass, field

import numpy as np
import pytest

from clustering.errors import StoredFormatError
from clustering.storage import StoredRecord, load_arrays, save_arrays
from tests.descriptors import limit_free_descriptors

ARRAYS = {
    "empty": np.zeros(0, np.int32),
    "scalar": np.array(7, np.uint64),
    "flags": np.array([True, False]),
    "row_major": np.arange(6.0).reshape(2, 3),
    "column_major": np.asfortranarray(np.arange(6).reshape(2, 3)),
}


def test_arrays_load_with_their_shape_and_dtype(tmp_path):
    save_arrays(tmp_path, **ARRAYS)
    for name, array in load_arrays(tmp_path).items():
        np.testing.assert_array_equal(array, ARRAYS[name], strict=True)
        assert array.flags.writeable and array.flags.aligned and not array.flags.owndata


def test_loaded_arrays_hold_no_file_descriptors(tmp_path):
    save_arrays(tmp_path, **ARRAYS)
    with limit_free_descriptors(1):
        loaded = [load_arrays(tmp_path) for _ in range(20)]
    assert loaded[-1]["scalar"] == 7


def test_descriptor_exhaustion_is_not_reported_as_damage(tmp_path):
    save_arrays(tmp_path, **ARRAYS)
    with pytest.raises(OSError, match="Too many open files"), limit_free_descriptors(0):
        load_arrays(tmp_path)


def test_a_file_truncated_at_any_length_is_reported_as_damage(tmp_path):
    save_arrays(tmp_path, numbers=np.arange(3))
    content = (tmp_path / "numbers.npy").read_bytes()
    for length in range(len(content)):
        (tmp_path / "numbers.npy").write_bytes(content[:length])
        with pytest.raises(StoredFormatError):
            load_arrays(tmp_path)


def test_a_field_is_saved_and_loaded_under_its_storage_key(tmp_path):
    @dataclass(frozen=True, eq=False)
    class Record(StoredRecord):
        counts: np.ndarray = field(metadata={"storage_key": "uses"})

    Record(np.arange(3)).save(tmp_path)
    assert list(load_arrays(tmp_path)) == ["record_uses"]
    assert Record.load(tmp_path).counts.tolist() == [0, 1, 2]
