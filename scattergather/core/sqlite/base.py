"""Each request has a thread of its own, and a new connection must parse the schema and refill its caches."""

import sqlite3
from collections import defaultdict
from contextlib import suppress
from queue import Empty, Full, LifoQueue
from typing import Any
from weakref import WeakSet

from django.db.backends.sqlite3 import base

MAX_IDLE_CONNECTIONS = 8

_idle_connections: defaultdict[str, LifoQueue[sqlite3.Connection]] = defaultdict(
    lambda: LifoQueue(MAX_IDLE_CONNECTIONS)
)


class DatabaseWrapper(base.DatabaseWrapper):
    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        self._cursors: WeakSet[sqlite3.Cursor] = WeakSet()
        with suppress(Empty):
            return _idle_connections[str(self.settings_dict["NAME"])].get_nowait()
        return super().get_new_connection(conn_params)

    def create_cursor(self, name: str | None = None) -> Any:
        cursor = super().create_cursor(name)
        self._cursors.add(cursor)
        return cursor

    def release(self) -> None:
        """Like `close`, but keep the connection for another thread if it is outside a transaction."""
        if self.connection and not self.connection.in_transaction:
            for cursor in self._cursors:  # One with unread rows would pin the next user to an old snapshot.
                cursor.close()
            with suppress(Full):
                _idle_connections[str(self.settings_dict["NAME"])].put_nowait(self.connection)
                self.connection = None
        self.close()
