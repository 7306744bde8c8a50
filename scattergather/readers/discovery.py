"""Discovery of the input files under user-supplied paths."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from scattergather.errors import UserError

_SYSTEM_FILES = frozenset({"__macosx", "thumbs.db", "desktop.ini", "$recycle.bin", "icon\r"})


@dataclass(frozen=True)
class InputSource:
    """A file on disk. `name` is its display name, including directories: "minutes/may.pdf".

    `parent` is the directory name of a file passed directly. It makes the ids of two "notes.txt" distinct.
    """

    path: Path
    name: str
    parent: str = ""


def is_ignored_name(name: str) -> bool:
    """Return whether `name` is a hidden file, an editor's lock file or an operating system file."""
    return name.startswith((".", "~$")) or name.lower() in _SYSTEM_FILES


def list_sources(paths: Iterable[str | os.PathLike[str]]) -> list[InputSource]:
    """Return the files at `paths`, traversing directories recursively."""
    sources: list[InputSource] = []
    for raw_path in paths:
        path = Path(os.path.abspath(raw_path))  # noqa: PTH100 (does not resolve symlinks)
        if not path.exists():
            raise UserError(f"There is no file or folder named {raw_path}.")
        if path.is_dir():
            sources.extend(_walk_directory(path))
        else:
            sources.append(InputSource(path, path.name, path.parent.name))
    return sources


def _walk_directory(root: Path) -> Iterator[InputSource]:
    listing_errors: list[OSError] = []
    paths: list[Path] = []
    for directory, subdirectories, files in os.walk(root, onerror=listing_errors.append):
        subdirectories[:] = [name for name in subdirectories if not is_ignored_name(name)]
        paths.extend(Path(directory, name) for name in files if not is_ignored_name(name))
        paths.extend(Path(directory, name) for name in subdirectories if Path(directory, name).is_symlink())
    # Include directories that were not traversed, so that they are reported as rejections.
    paths.extend(Path(error.filename) for error in listing_errors)
    for path in sorted(paths):
        yield InputSource(path, path.relative_to(root.parent).as_posix())
