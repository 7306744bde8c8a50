"""The stored form of `Cluster.fit`, each member's cosine to the centroid.

It is a Zstandard frame of one code per member, followed by a 16-bit float for each code that is EXACT_CODE.
Any other code is the cosine in units of 1 / LEVEL_COUNT. Older rows are uncompressed 16-bit floats.

Fits are stored and not recomputed, because the order of a step's lists must outlive its index and engine.
"""

from compression import zstd
from typing import TYPE_CHECKING

from scattergather.documents.bitmaps import ZSTD_MAGIC
from scattergather.exploration.sessions.models import Cluster

if TYPE_CHECKING:
    from clustering.numerics.array_types import Floats

MIN_EXACT_COUNT = 1000  # At each end of a cluster's order, which is where people read.
LEVEL_COUNT = 200  # Finer than the two decimals that pages show.
EXACT_CODE = 255
EXACT_DTYPE = "<f2"


def encode_fits(fits: Floats) -> bytes:
    """Return `fits`, shape (n_members,), rounded except for MIN_EXACT_COUNT or more at each end."""
    import numpy as np

    codes = (fits.clip(0, 1) * LEVEL_COUNT + 0.5).astype(np.uint8)
    # Whole levels are exact, so rounding never reverses the order of two members.
    lowest, highest = (
        np.bincount(codes).cumsum().searchsorted([MIN_EXACT_COUNT, len(codes) - MIN_EXACT_COUNT + 1])
    )
    exact_positions = np.flatnonzero((codes <= int(lowest)) | (codes >= int(highest)))
    codes[exact_positions] = EXACT_CODE
    return zstd.compress(codes.tobytes() + fits[exact_positions].astype(EXACT_DTYPE).tobytes(), level=1)


def decode_fits(cluster: Cluster) -> Floats:
    """Return the fit of each member of `cluster`, in order of document number."""
    import numpy as np

    data = bytes(cluster.fit)
    if not data.startswith(ZSTD_MAGIC):  # As floats, those bytes would be a negative cosine and a NaN.
        return np.frombuffer(data, EXACT_DTYPE).astype(np.float32)
    data = zstd.decompress(data)
    codes = np.frombuffer(data, np.uint8, len(cluster.members))
    fits = codes / np.float32(LEVEL_COUNT)
    fits[codes == EXACT_CODE] = np.frombuffer(data, EXACT_DTYPE, offset=len(codes))
    return fits
