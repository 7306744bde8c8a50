"""Decoding text whose encoding is not declared."""

import codecs
from collections.abc import Callable, Iterator
from itertools import chain

import chardet
import webencodings

# With the DOS, Mac and mainframe code pages as candidates, short English text with "£" is misdetected.
_CANDIDATE_ERAS = chardet.EncodingEra.MODERN_WEB | chardet.EncodingEra.LEGACY_ISO


def _detect_encoding(sample: bytes) -> webencodings.Encoding:
    result = chardet.detect(
        sample, encoding_era=_CANDIDATE_ERAS, max_bytes=len(sample) or 1, prefer_superset=True
    )
    codec = codecs.lookup(result["encoding"] or "utf-8")  # None means binary data.
    return webencodings.Encoding(codec.name, codec)


def create_decoder(sample: bytes) -> Callable[[bytes], str]:
    """Return a function that decodes bytes in the encoding detected in `sample`."""
    encoding = _detect_encoding(sample)
    return lambda data: str(webencodings.decode(data, encoding)[0])


def decode_bytes(data: bytes, charset: str | None = None) -> str:
    """Decode `data` as `charset` if that is a known label, otherwise in its detected encoding."""
    declared_encoding = charset and webencodings.lookup(charset)
    return str(webencodings.decode(data, declared_encoding or _detect_encoding(data))[0])


def decode_blocks(blocks: Iterator[bytes]) -> Iterator[str]:
    """Decode a stream in the encoding detected where its first non-ASCII byte occurs."""
    for block in blocks:
        if block.isascii():
            yield block.decode("ascii")
            continue
        # The first non-ASCII byte may end its block, so the sample includes the next block.
        sample = block + next(blocks, b"")
        decoder = webencodings.IncrementalDecoder(_detect_encoding(sample))
        yield from map(decoder.decode, chain([sample], blocks))
        yield decoder.decode(b"", final=True)
