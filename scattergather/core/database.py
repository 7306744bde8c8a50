"""Read-only transactions, and returning a connection to the pool early."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection, transaction


@contextmanager
def open_read_snapshot() -> Iterator[None]:
    """Make every query in the block see the database as its first query did, without blocking writers."""
    if connection.in_atomic_block:  # A transaction's isolation level cannot change once it has begun.
        yield
        return
    transaction.set_autocommit(False)
    try:
        with connection.cursor() as cursor:
            # transaction.atomic would take SQLite's write lock, because transaction_mode is IMMEDIATE.
            cursor.execute(
                "BEGIN DEFERRED"
                if connection.vendor == "sqlite"
                else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY"
            )
        yield
    finally:
        transaction.rollback()
        transaction.set_autocommit(True)


def release_connection() -> None:
    """Return this thread's connection to the pool, unless it is inside `transaction.atomic`."""
    if connection.in_atomic_block:
        return
    if connection.vendor == "sqlite":
        connection.release()  # type: ignore[attr-defined]
    else:
        connection.close()
