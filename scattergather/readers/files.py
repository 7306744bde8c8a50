"""The input file abstraction that the format readers use."""

import io
import tempfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Any

from scattergather.readers import limits
from scattergather.readers.encodings import decode_blocks
from scattergather.readers.records import UnreadableError, describe_read_error

HEAD_BYTES = 256 * 1024
Opener = Callable[[], AbstractContextManager[io.BufferedIOBase]]


@dataclass
class ReadBudget:
    """The read position in one source, and its usage of the decompression limits."""

    size: int
    position: int = 0
    unpacked_bytes: int = 0
    member_count: int = 0

    def charge_bytes(self, size: int) -> None:
        self.unpacked_bytes += size
        max_bytes = max(limits.RATIO_EXEMPT_BYTES, limits.MAX_COMPRESSION_RATIO * self.size)
        max_bytes = min(max_bytes, limits.MAX_UNPACKED_BYTES)
        if self.unpacked_bytes > max_bytes:
            raise UnreadableError(
                f"It unpacks to more than {limits.format_byte_size(max_bytes)}, "
                "the limit for a file of its size. "
                "If it is genuine, unpack it and import the contents."
            )


@dataclass
class FileIndex:
    """The files of one archive or one read by name, for formats in which a file refers to another."""

    factories: dict[str, Callable[[], InputFile]] = field(default_factory=dict)
    cache: dict[str, Any] = field(default_factory=dict)  # What readers have parsed from them.


@dataclass
class InputFile:
    """A re-readable file. If the stream fails, iteration stops and `read_error` is set."""

    name: str  # For messages: "papers.zip/2020/a.pdf".
    document_id: str  # The id of a document that is the whole file.
    directory: str
    opener: Opener
    budget: ReadBudget
    path: Path | None = None
    is_compressed: bool = False
    is_layout_only: bool = False  # Readers may skip slow extraction, such as OCR.
    is_legacy_reading: bool = False  # Readers must yield the records that version 0.1 did.
    index: FileIndex = field(default_factory=FileIndex)
    read_error: str | None = None
    has_bad_characters: bool = False
    _charged_bytes: int = 0

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.document_id).suffix.lower()

    @cached_property
    def head(self) -> bytes:
        return next(self._read_blocks(), b"")

    @cached_property
    def head_text(self) -> str:
        return "".join(self._decode_blocks(iter([self.head]))).replace("\ufeff", "")

    def iter_blocks(self) -> Iterator[bytes]:
        return iter([self.head]) if len(self.head) < HEAD_BYTES else self._read_blocks()

    def iter_text_blocks(self) -> Iterator[str]:
        for block in self._decode_blocks(self.iter_blocks()):
            self.has_bad_characters |= "\ufffd" in block
            yield block

    def iter_lines(self) -> Iterator[str]:
        """Yield lines without terminators, truncated shortly after MAX_RECORD_CHARACTERS."""
        remainder = ""
        for block in self.iter_text_blocks():
            lines = block.split("\n")
            lines[0] = remainder if len(remainder) > limits.MAX_RECORD_CHARACTERS else remainder + lines[0]
            remainder = lines.pop()
            # Concatenated files have a byte order mark at each boundary.
            yield from [line.lstrip("\ufeff") for line in lines]
        if remainder and not self.read_error:
            yield remainder.lstrip("\ufeff")

    def read_bytes(self, max_bytes: int | None = None) -> bytes:
        return b"".join(self._iter_bounded_blocks(max_bytes or limits.MAX_IN_MEMORY_FILE_BYTES))

    def read_text(self, max_bytes: int | None = None) -> str:
        text = "".join(
            self._decode_blocks(self._iter_bounded_blocks(max_bytes or limits.MAX_IN_MEMORY_FILE_BYTES))
        )
        self.has_bad_characters |= "\ufffd" in text
        return text

    @contextmanager
    def materialize_file(self) -> Iterator[Path]:
        """Yield a filesystem path, a temporary copy if necessary, for libraries that seek."""
        if self.path:
            yield self.path
            return
        with tempfile.TemporaryDirectory() as directory:
            path = Path(directory, "unpacked")
            with path.open("wb") as copy:
                copy.writelines(self._iter_bounded_blocks(limits.MAX_FILE_BYTES))
            yield path

    def _iter_bounded_blocks(self, max_bytes: int) -> Iterator[bytes]:
        size = 0
        known_size = self.path.stat().st_size if self.path else 0
        for block in self.iter_blocks():
            size += len(block)
            if max(size, known_size) > max_bytes:
                raise UnreadableError(
                    f"The file is larger than {limits.format_byte_size(max_bytes)}, the limit for its format."
                )
            yield block
        if self.read_error:
            raise UnreadableError(self.read_error)

    def _read_blocks(self) -> Iterator[bytes]:
        block = bytearray()
        size = 0
        try:
            with self.opener() as stream:
                # `read` would discard the bytes decompressed before an error.
                while chunk := stream.read1(HEAD_BYTES):
                    size += len(chunk)
                    if self.is_compressed and size > self._charged_bytes:
                        self.budget.charge_bytes(size - self._charged_bytes)
                        self._charged_bytes = size
                    block += chunk
                    if len(block) >= HEAD_BYTES:
                        yield bytes(block)
                        block.clear()
        except EOFError:
            self.read_error = f"The file is cut short after {size:,} bytes. Download or copy it again."
        except Exception as error:  # Each decompressor raises its own exception types.
            self.read_error = describe_read_error(error)
        if block:
            yield bytes(block)

    def _decode_blocks(self, blocks: Iterator[bytes]) -> Iterator[str]:
        newline_decoder = io.IncrementalNewlineDecoder(None, translate=True)
        for text in decode_blocks(blocks):
            has_pending_return = newline_decoder.getstate()[1]
            yield newline_decoder.decode(text) if has_pending_return or "\r" in text else text
        yield newline_decoder.decode("", final=True)
