"""A Celery broker in one SQLite file, so that a single machine needs no Redis.

A message is deleted on delivery. The jobs of a killed worker are recovered from the Job table.
"""

import sqlite3
from functools import cached_property
from queue import Empty
from typing import Any

from kombu.transport import virtual
from kombu.utils import json

MAX_DRAIN_SECONDS = 0.2


class SqliteChannel(virtual.Channel):  # type: ignore[misc]
    do_restore = False

    @cached_property
    def _database(self) -> sqlite3.Connection:
        path = self.connection.client.transport_options["path"]
        # kombu's pool lends a channel to one thread at a time.
        database = sqlite3.connect(path, timeout=30, isolation_level=None, check_same_thread=False)
        database.execute("PRAGMA synchronous=OFF")
        return database

    def _put(self, queue: str, message: dict[str, Any], **kwargs: Any) -> None:
        self._database.execute(
            "INSERT INTO message (queue, body) VALUES (?, ?)", (queue, json.dumps(message))
        )

    def _get(self, queue: str, timeout: float | None = None) -> Any:
        # Reading first keeps idle workers from taking the write lock.
        select_oldest = "SELECT id, body FROM message WHERE queue = ? ORDER BY id LIMIT 1"
        while rows := self._database.execute(select_oldest, (queue,)).fetchall():
            [(message_id, body)] = rows
            if self._database.execute("DELETE FROM message WHERE id = ?", (message_id,)).rowcount:
                return json.loads(body)
        raise Empty

    def _purge(self, queue: str) -> int:
        return self._database.execute("DELETE FROM message WHERE queue = ?", (queue,)).rowcount


class Transport(virtual.Transport):  # type: ignore[misc]
    Channel = SqliteChannel
    driver_type = "sql"
    driver_name = "sqlite"
    polling_interval = 0.005
    connection_errors = (*virtual.Transport.connection_errors, sqlite3.OperationalError)

    def drain_events(self, connection: Any, timeout: float | None = None) -> None:
        # Celery notices a stop signal only between calls, and would wait two seconds in each.
        super().drain_events(connection, timeout and min(timeout, MAX_DRAIN_SECONDS))

    def establish_connection(self) -> Any:
        database = sqlite3.connect(self.client.transport_options["path"], timeout=30)
        # AUTOINCREMENT never reuses an id, so a worker cannot delete a newer message than it read.
        database.executescript(
            "PRAGMA journal_mode=WAL; CREATE TABLE IF NOT EXISTS message "
            "(id INTEGER PRIMARY KEY AUTOINCREMENT, queue TEXT NOT NULL, body TEXT NOT NULL)"
        )
        database.close()
        return super().establish_connection()
