"""The immutable directories of an index.

Each is read from the local disk. With shared storage it is also uploaded as one tar archive, which other
machines download.
"""

import shutil
import stat
import tarfile
import tempfile
import time
import uuid
from collections import deque
from collections.abc import Collection as Names
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path

import xxhash
from django.conf import settings
from django.core.files.base import File
from django.core.files.storage import default_storage

from clustering.errors import StoredFormatError
from scattergather.core.jobs.models import Job
from scattergather.documents.models import Collection, Index
from scattergather.documents.services import stored_files

SHARED_DIRECTORY = "indexes"
CHECKSUM_FILENAME = "checksum"
# Longer than any import, whose unpublished directories appear unused.
CACHE_TTL_SECONDS = 24 * 3600

# This process has just computed their checksums, so their first use need not read them again.
_written_directories = deque[tuple[Path, bytes]](maxlen=8)


def _get_root_directory() -> Path:
    root: Path = settings.DATA_DIRECTORY / "indexes"
    return root


def _get_archive_name(collection: Collection, name: str) -> str:
    return f"{collection.directory}/{SHARED_DIRECTORY}/{name}.tar"


@contextmanager
def _create_atomically(target_directory: Path) -> Iterator[Path]:
    """Yield a temporary directory, and rename it to `target_directory` if the block succeeds."""
    _get_root_directory().mkdir(mode=0o700, parents=True, exist_ok=True)
    temporary_directory = target_directory.with_name(f"{target_directory.name}.{uuid.uuid4().hex}")
    temporary_directory.mkdir(parents=True)
    try:
        yield temporary_directory
        try:
            temporary_directory.rename(target_directory)
        except OSError:
            if not target_directory.exists():  # Otherwise another process created it first.
                raise
    finally:
        shutil.rmtree(temporary_directory, ignore_errors=True)


@contextmanager
def create_directory(collection: Collection, name: str) -> Iterator[Path]:
    target_directory = _get_root_directory() / collection.directory / name
    with _create_atomically(target_directory) as directory:
        yield directory
        checksum = _compute_checksum(directory)
        (directory / CHECKSUM_FILENAME).write_text(checksum)
        if settings.SHARED_STORAGE:
            with tempfile.TemporaryFile(dir=_get_root_directory()) as archive_file:
                with tarfile.open(fileobj=archive_file, mode="w") as archive:
                    archive.add(directory, ".")
                default_storage.delete(_get_archive_name(collection, name))
                default_storage.save(_get_archive_name(collection, name), File(archive_file))
    _written_directories.append((target_directory, checksum.encode()))


def get_verified_directory(collection: Collection, name: str) -> Path:
    """Return the local directory `name` with its checksum verified. Corrupt data crashes compiled code."""
    directory = _get_root_directory() / collection.directory / name
    try:
        if settings.SHARED_STORAGE and not directory.exists():
            with (
                _create_atomically(directory) as temporary_directory,
                default_storage.open(_get_archive_name(collection, name)) as archive_file,
                tarfile.open(fileobj=archive_file, mode="r|") as archive,
            ):
                archive.extractall(temporary_directory, filter="data")
        _verify_checksum(directory, (directory / CHECKSUM_FILENAME).read_bytes())
    except (FileNotFoundError, tarfile.TarError) as error:
        raise StoredFormatError(f"Part {name} of the index is missing.") from error
    return directory


@lru_cache(1024)
def _verify_checksum(directory: Path, expected_checksum: bytes) -> None:
    with suppress(ValueError):
        _written_directories.remove((directory, expected_checksum))
        return
    if expected_checksum != _compute_checksum(directory).encode():
        shutil.rmtree(directory, ignore_errors=True)  # Other processes then detect it too.
        raise StoredFormatError(f"Part {directory.name} of the index is damaged.")


def _compute_checksum(directory: Path) -> str:
    digest = xxhash.xxh3_64()
    # Path.glob ignores an OSError, so intact files would fail the comparison and be deleted.
    subdirectories = (path for path in directory.iterdir() if stat.S_ISDIR(path.stat().st_mode))
    for path in sorted(path for subdirectory in subdirectories for path in subdirectory.iterdir()):
        with path.open("rb") as file:
            while block := file.read(1 << 20):
                digest.update(block)
    return digest.hexdigest()


def get_used_names(collection: Collection) -> set[str]:
    indexes = Index.objects.filter(collection=collection)
    return {name for index in indexes for name in (index.name, *index.segments)}


def delete_directories_except(collection: Collection, kept_names: Names[str]) -> None:
    """Delete the index directories not in `kept_names`. The caller must hold the collection's lock."""
    for directory in (_get_root_directory() / collection.directory).glob("*"):
        if directory.name not in kept_names:
            shutil.rmtree(directory, ignore_errors=True)
    archives = {_get_archive_name(collection, name) for name in kept_names}
    for name in set(stored_files.iter_files(f"{collection.directory}/{SHARED_DIRECTORY}")) - archives:
        default_storage.delete(name)


def prune_cache() -> None:
    """Delete the local copies of directories that other machines have replaced or deleted."""
    collection_directories, cutoff_time = (
        list(_get_root_directory().glob("*/")),
        time.time() - CACHE_TTL_SECONDS,
    )
    collections = {collection.directory: collection for collection in Collection.objects.only("key")}
    for collection_directory in collection_directories:
        if collection_directory.name not in collections:
            shutil.rmtree(collection_directory, ignore_errors=True)
            continue
        collection, directories = collections[collection_directory.name], list(collection_directory.glob("*"))
        # Query jobs first: one that wrote any of `directories` is either unfinished or has published it.
        is_idle = not Job.objects.filter(lock=collection.lock, status__in=Job.UNFINISHED).exists()
        used_names = get_used_names(collection)
        for directory in directories:
            is_obsolete = is_idle and not directory.suffix  # A suffix marks a directory still being written.
            with suppress(OSError):
                if directory.name not in used_names and (
                    is_obsolete or directory.stat().st_mtime < cutoff_time
                ):
                    shutil.rmtree(directory)
    stored_files.delete_old_copies(cutoff_time)
