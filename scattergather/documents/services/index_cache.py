"""A per-process cache of objects that memory-map an index."""

import gc
import threading
import time
from collections.abc import Hashable
from pathlib import Path

POLL_SECONDS = 2.0


class IndexCache[Value]:
    """A least-recently-used cache, which also evicts an entry once its directory is deleted.

    A deleted file occupies disk space for as long as any process maps it, and an idle process makes no
    calls to the cache, so a thread polls the directories.
    """

    def __init__(self, max_size: int) -> None:
        self._max_size = max_size
        self._entries: dict[Hashable, tuple[Path, Value]] = {}
        self._lock = threading.Lock()
        self._poller: threading.Thread | None = None

    def get(self, key: Hashable) -> Value | None:
        with self._lock:
            if key not in self._entries:
                return None
            _, value = self._entries[key] = self._entries.pop(key)
            return value

    def put(self, directory: Path, value: Value, key: Hashable = None) -> None:
        """Store `value`, which maps files in `directory`, under `key`, by default `directory`."""
        with self._lock:
            self._entries[key or directory] = directory, value
            if len(self._entries) > self._max_size:
                del self._entries[next(iter(self._entries))]
            if self._poller is None:
                self._poller = threading.Thread(target=self._poll_directories, daemon=True)
                self._poller.start()

    def clear(self) -> None:
        with self._lock:
            self._entries.clear()

    def evict_deleted(self) -> None:
        from clustering.storage import is_mapped

        with self._lock:
            directories = {directory for directory, _ in self._entries.values()}
        if deleted := {directory for directory in directories if not directory.exists()}:
            with self._lock:
                self._entries = {
                    key: entry for key, entry in self._entries.items() if entry[0] not in deleted
                }
            if any(map(is_mapped, deleted)):
                gc.collect()  # An idle process never collects the reference cycles that hold mappings.

    def _poll_directories(self) -> None:
        while True:
            time.sleep(POLL_SECONDS)
            self.evict_deleted()
