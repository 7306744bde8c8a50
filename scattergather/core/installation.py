"""Lazy creation of the data directory, the secret key and the database."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.core.files import locks


@contextmanager
def hold_file_lock(directory: Path, lock_name: str = "setup") -> Iterator[None]:
    """Hold the exclusive file lock `lock_name` in `directory`, to serialise setup across processes."""
    directory.mkdir(mode=0o700, parents=True, exist_ok=True)
    with (directory / f"{lock_name}.lock").open("wb") as lock:
        locks.lock(lock, locks.LOCK_EX)
        yield


@contextmanager
def _hold_advisory_lock() -> Iterator[None]:
    from django.db import connection

    if connection.vendor != "postgresql":
        yield
        return
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(hashtext('scattergather'))")
        try:
            yield
        finally:
            cursor.execute("SELECT pg_advisory_unlock(hashtext('scattergather'))")


def load_secret_key(directory: Path) -> str:
    path = directory / "secret-key"
    with hold_file_lock(directory):
        path.touch(mode=0o600)
        if not path.read_text():
            path.write_text(secrets.token_urlsafe(50))
        return path.read_text()


def create_data_directory() -> None:
    """Create the data directory and, for SQLite, an empty database file that only this user can read."""
    from django.conf import settings
    from django.db import connection

    settings.DATA_DIRECTORY.mkdir(mode=0o700, parents=True, exist_ok=True)
    if connection.vendor == "sqlite" and not connection.is_in_memory_db():  # type: ignore[attr-defined]
        # The data directory may be world-readable. SQLite's WAL and SHM files inherit this mode.
        Path(connection.settings_dict["NAME"]).touch(mode=0o600)


def prepare_database() -> None:
    from django.conf import settings
    from django.core.management import call_command
    from django.db import connection
    from django.db.migrations.executor import MigrationExecutor

    from scattergather.core.schema import create_current_schema

    create_data_directory()
    with hold_file_lock(settings.DATA_DIRECTORY):
        executor = MigrationExecutor(connection)
        if not executor.migration_plan(executor.loader.graph.leaf_nodes()):
            return
        with _hold_advisory_lock():
            if not executor.recorder.applied_migrations():
                create_current_schema()
            call_command("migrate", verbosity=0, interactive=False)
