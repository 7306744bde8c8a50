"""A set of documents is a compressed bitmap of their numbers."""

from array import array
from base64 import b64decode, b64encode
from collections.abc import Iterable
from compression import zstd
from typing import TYPE_CHECKING, Any

from django.db import models
from pyroaring import BitMap

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    _Field = models.Field[BitMap, BitMap]
else:
    _Field = models.Field

ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
# A dense bitmap takes a bit for every document of its collection, about twice its entropy.
MIN_COMPRESSED_BYTES = 32 * 1024


def _serialize_bitmap(numbers: BitMap) -> bytes:
    data = bytes(numbers.serialize())
    return data if len(data) < MIN_COMPRESSED_BYTES else zstd.compress(data, level=1)


def _deserialize_bitmap(data: bytes) -> BitMap:
    return BitMap.deserialize(zstd.decompress(data) if data.startswith(ZSTD_MAGIC) else data)


class BitmapField(_Field):
    def get_internal_type(self) -> str:
        return "BinaryField"

    def from_db_value(self, value: bytes | None, *_: Any) -> BitMap | None:
        """Deserialize `value`, which is None for an unmatched outer join."""
        return None if value is None else _deserialize_bitmap(bytes(value))

    def get_prep_value(self, value: Any) -> bytes:
        value.run_optimize()
        return _serialize_bitmap(value)


def to_rows(numbers: BitMap) -> NDArray[np.int64]:
    """Return `numbers` as an ascending array. A document's number is its row in the index."""
    import numpy as np

    return np.frombuffer(numbers.to_array(), np.uint32).astype(np.int64)


def to_bitmap(rows: NDArray[np.integer[Any]]) -> BitMap:
    return BitMap(array("I", rows.astype("uint32").tobytes()))


def encode_bitmap(numbers: BitMap) -> str:
    """Return `numbers` in Base64, for a JSON field."""
    return b64encode(_serialize_bitmap(numbers)).decode()


def decode_bitmap(text: str) -> BitMap:
    return _deserialize_bitmap(b64decode(text))


def union_bitmaps(bitmaps: Iterable[BitMap]) -> BitMap:
    return BitMap.union(BitMap(), BitMap(), *bitmaps)
