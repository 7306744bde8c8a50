"""Process-wide settings that shorten the start-up of every command."""

import atexit
import gc
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import LazyLoader
from types import ModuleType

# SciPy imports the first two, and Numba the third, and neither uses them.
_LAZY_MODULES = ("numpy.f2py", "numpy.testing", "yaml")
# Numba imports cffi and PyArrow imports pandas, wherever they are installed, to recognize their types.
_OPTIONAL_MODULES = ("cffi", "pandas")


def reduce_imports(hide_optional_modules: bool) -> None:
    """Make each of `_LAZY_MODULES` execute at its first attribute access, instead of at its import.

    With `hide_optional_modules`, `_OPTIONAL_MODULES` are not found, as if they were not installed.
    """

    class SelectivePathFinder(PathFinder):
        @classmethod
        def find_spec(
            cls, fullname: str, path: Sequence[str] | None = None, target: ModuleType | None = None
        ) -> ModuleSpec | None:
            if hide_optional_modules and fullname in _OPTIONAL_MODULES:
                return None
            spec = super().find_spec(fullname, path, target)
            if fullname in _LAZY_MODULES and spec and spec.loader:
                spec.loader = LazyLoader(spec.loader)
            return spec

    sys.meta_path[:] = [SelectivePathFinder if finder is PathFinder else finder for finder in sys.meta_path]


def reduce_garbage_collection() -> None:
    """Collect rarely, and not at exit. Commands allocate millions of objects with few cycles."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)


@contextmanager
def suspend_garbage_collection() -> Iterator[None]:
    """Collect nothing in the block, and exempt its objects from later collections. For imports."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
