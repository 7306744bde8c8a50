import posixpath
import shutil
import uuid
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from django.conf import settings
from django.core.files.storage import default_storage


def delete_directory(directory: str) -> None:
    with suppress(FileNotFoundError):
        subdirectories, files = default_storage.listdir(directory)
        for name in subdirectories:
            delete_directory(f"{directory}/{name}")
        for name in files:
            default_storage.delete(f"{directory}/{name}")
        default_storage.delete(directory)


def iter_files(directory: str) -> Iterator[str]:
    with suppress(FileNotFoundError):
        subdirectories, files = default_storage.listdir(directory)
        yield from (posixpath.join(directory, name) for name in files)
        for name in subdirectories:
            yield from iter_files(posixpath.join(directory, name))


def get_local_path(name: str) -> Path:
    """Return a filesystem path for the stored file `name`: a cached copy if the storage is remote."""
    with suppress(NotImplementedError):
        return Path(default_storage.path(name))
    cached_path: Path = settings.DATA_DIRECTORY / "copies" / name
    if not cached_path.exists():
        cached_path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        temporary_path = cached_path.with_name(uuid.uuid4().hex)
        with default_storage.open(name) as stored_file, temporary_path.open("wb") as file:
            shutil.copyfileobj(stored_file, file)
        temporary_path.replace(cached_path)
    return cached_path


def delete_old_copies(cutoff_time: float) -> None:
    for cached_path in (settings.DATA_DIRECTORY / "copies").rglob("*"):
        with suppress(OSError):
            if cached_path.stat().st_mtime < cutoff_time:
                cached_path.rmdir() if cached_path.is_dir() else cached_path.unlink()
