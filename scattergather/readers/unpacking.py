"""Reading of compressed files and archives. Member names are labels and never become filesystem paths."""

import importlib
import io
import re
import zipfile
import zlib
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import cast

from scattergather.readers import limits
from scattergather.readers.discovery import InputSource, is_ignored_name
from scattergather.readers.files import FileIndex, InputFile, Opener, ReadBudget
from scattergather.readers.records import Rejection, UnreadableError, describe_read_error
from scattergather.readers.values import normalize_text, sanitize_text

_COMPRESSORS = {
    "gzip": re.compile(rb"\x1f\x8b"),
    "bz2": re.compile(rb"BZh\d1AY&SY"),
    "lzma": re.compile(rb"\xfd7zXZ\0"),
}
_SUSPICIOUS_RATIO = 40
_ARCHIVE_SUFFIX = re.compile(r"\.(gz|bz2|xz|zip|tar|tgz)$", re.IGNORECASE)
# Office files are ZIP archives too, and these members identify them.
_OFFICE_MEMBERS = ("[Content_Types].xml", "mimetype")


class _PositionTrackingReader(io.BufferedReader):
    """A file reader that stores its offset in `budget.position`."""

    def __init__(self, path: Path, budget: ReadBudget) -> None:
        super().__init__(io.FileIO(path))
        self._budget = budget

    def read(self, size: int | None = -1, /) -> bytes:
        self._budget.position = self.tell()
        return super().read(size)

    def read1(self, size: int = -1, /) -> bytes:
        self._budget.position = self.tell()
        return super().read1(size)


def index_sources(sources: Iterable[InputSource]) -> FileIndex:
    index = FileIndex()
    for source in sources:
        index.factories[sanitize_text(source.name)] = partial(
            _build_source_file, source, ReadBudget(0), index
        )
    return index


def _build_source_file(source: InputSource, budget: ReadBudget, index: FileIndex) -> InputFile:
    name = sanitize_text(source.name)
    parts = _split_path(name)
    document_id = "/".join([*_split_path(sanitize_text(source.parent)), *parts])
    opener = partial(_PositionTrackingReader, source.path, budget)
    return InputFile(name, document_id, "/".join(parts[:-1]), opener, budget, source.path, index=index)


def unpack_source(
    source: InputSource, budget: ReadBudget, index: FileIndex
) -> Iterator[InputFile | Rejection]:
    """Yield the files in `source`, or `source` itself. Each is valid until the next is requested."""
    name = sanitize_text(source.name)
    if budget.size > limits.MAX_FILE_BYTES:
        yield Rejection(
            name, f"The file is larger than the limit of {limits.format_byte_size(limits.MAX_FILE_BYTES)}."
        )
    elif not source.path.exists():
        yield Rejection(name, "There is no such file or folder.")
    elif not source.path.is_file():
        yield Rejection(name, "It is not an ordinary file, or is a folder that is linked or closed to you.")
    else:
        yield from _unpack_file(_build_source_file(source, budget, index), 0)


def _unpack_file(file: InputFile, depth: int) -> Iterator[InputFile | Rejection]:
    try:
        if depth > limits.MAX_ARCHIVE_DEPTH:
            raise UnreadableError(
                f"Archives are nested more deeply than the limit of {limits.MAX_ARCHIVE_DEPTH}."
            )
        for inner_file in _iter_contents(file):
            if inner_file is file or isinstance(inner_file, Rejection):
                yield inner_file
            else:
                yield from _unpack_file(inner_file, depth + 1)
    except Exception as error:  # Each archive library raises its own exception types.
        yield Rejection(file.name, describe_read_error(error))


def _iter_contents(file: InputFile) -> Iterator[InputFile | Rejection]:
    compressor = next((name for name, magic in _COMPRESSORS.items() if magic.match(file.head)), None)
    if compressor:
        opener = partial(_open_decompressed, compressor, file.opener)
        document_id = _ARCHIVE_SUFFIX.sub("", file.document_id)
        inner_file = InputFile(
            file.name, document_id, file.directory, opener, file.budget, is_compressed=True
        )
        if len(zlib.compress(inner_file.head, 1)) * _SUSPICIOUS_RATIO < len(inner_file.head):
            deque(inner_file.iter_blocks(), maxlen=0)  # Check the size first: it is much faster than parsing.
            file.budget.charge_bytes(0)
        yield inner_file
    elif file.head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        yield from _iter_zip_members(file)
    elif file.head[257:263] in (b"ustar\0", b"ustar ") and b"\0" in file.head[:257]:
        yield from _iter_tar_members(file)
    else:
        yield file


@contextmanager
def _open_decompressed(module: str, opener: Opener) -> Iterator[io.BufferedIOBase]:
    with opener() as compressed, importlib.import_module(module).open(compressed) as stream:
        yield stream


def _iter_zip_members(file: InputFile) -> Iterator[InputFile | Rejection]:
    with (
        file.materialize_file() as path,
        _PositionTrackingReader(path, file.budget) as stream,
        zipfile.ZipFile(stream) as archive,
    ):
        members = sorted(archive.infolist(), key=lambda member: member.filename)
        # A member never exceeds its declared size, so a decompression bomb is rejected before extraction.
        file.budget.charge_bytes(sum(member.file_size for member in members))
        _count_members(file.budget, len(members))
        if any(member.filename in _OFFICE_MEMBERS for member in members):
            yield file
            return
        importable_members = [
            member for member in members if not member.is_dir() and _is_importable_path(member.filename)
        ]
        if not importable_members:
            raise UnreadableError(f"The archive {file.name} holds no files.")
        index = FileIndex()

        def build_file(member: zipfile.ZipInfo) -> InputFile:
            opener = cast(Opener, partial(archive.open, member))
            return replace(_build_member_file(file, _decode_zip_name(member), opener), index=index)

        for member in importable_members:
            name = "/".join([file.name, *_split_path(_decode_zip_name(member))])
            index.factories[name] = partial(build_file, member)
        for member in importable_members:
            inner_file = build_file(member)
            if member.flag_bits & 1:
                yield Rejection(inner_file.name, "It is protected by a password. Unpack the archive first.")
            else:
                yield inner_file


def _decode_zip_name(member: zipfile.ZipInfo) -> str:
    """Return the name of `member`. macOS and Linux write UTF-8 names without setting the UTF-8 flag."""
    try:
        return member.filename if member.flag_bits & 0x800 else member.filename.encode("cp437").decode()
    except UnicodeError:
        return member.filename


def _iter_tar_members(file: InputFile) -> Iterator[InputFile]:
    import tarfile

    with file.materialize_file() as path, tarfile.open(path, "r:") as archive:
        for member in archive:
            _count_members(file.budget, 1)
            if member.issparse():
                file.budget.charge_bytes(member.size)
            if member.isfile() and _is_importable_path(member.name):
                opener = cast(Opener, partial(archive.extractfile, member))
                yield _build_member_file(file, sanitize_text(member.name), opener)


def _build_member_file(archive: InputFile, name: str, opener: Opener) -> InputFile:
    parts = _split_path(name)
    # Use the id that the file would have after extraction to a directory named after the archive.
    base_directory = PurePosixPath(_ARCHIVE_SUFFIX.sub("", archive.document_id))
    document_id = (base_directory.parent if parts[0] == base_directory.name else base_directory).joinpath(
        *parts
    )
    directory = "/".join([*_split_path(archive.directory), *parts[:-1]])
    return InputFile("/".join([archive.name, *parts]), str(document_id), directory, opener, archive.budget)


def _count_members(budget: ReadBudget, count: int) -> None:
    budget.member_count += count
    if budget.member_count > limits.MAX_ARCHIVE_MEMBERS:
        raise UnreadableError(
            f"The archive holds more than the limit of {limits.MAX_ARCHIVE_MEMBERS:,} files."
        )


def _is_importable_path(name: str) -> bool:
    parts = _split_path(name)
    return bool(parts) and not any(map(is_ignored_name, parts))


def _split_path(name: str) -> list[str]:
    return [part for part in re.split(r"[/\\]", normalize_text(name)) if part not in ("", ".", "..")]
