import pytest
from django.db import connection

from scattergather.core.sqlite.base import DatabaseWrapper


@pytest.fixture
def open_database(tmp_path):
    options = {"init_command": "PRAGMA journal_mode=WAL"}
    settings = connection.settings_dict | {"NAME": tmp_path / "pool.sqlite3", "OPTIONS": options}
    databases = [DatabaseWrapper(settings) for _ in range(3)]
    databases[0].cursor().execute("CREATE TABLE numbers AS VALUES (1), (2), (3)")
    yield iter(databases).__next__
    for database in databases:
        database.close()


def count_rows(database):
    return database.cursor().execute("SELECT count(*) FROM numbers").fetchone()[0]


def test_a_released_connection_is_reused_without_its_snapshot(open_database):
    writer, first, second = open_database(), open_database(), open_database()
    unfinished_cursor = first.cursor()
    unfinished_cursor.execute("SELECT * FROM numbers").fetchone()
    raw_connection = first.connection
    first.release()
    writer.cursor().execute("INSERT INTO numbers VALUES (4)")

    assert count_rows(second) == 4 and second.connection is raw_connection


def test_a_connection_in_a_transaction_is_closed_instead(open_database):
    first, second = open_database(), open_database()
    first.cursor().execute("BEGIN")
    first.cursor().execute("INSERT INTO numbers VALUES (4)")
    first.release()

    assert count_rows(second) == 3
