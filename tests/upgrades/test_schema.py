"""A new database is created from the models, so the migrations must lead to the same tables."""

import sqlite3
from contextlib import closing

from tests.live_site import Site


def describe_tables(site):
    """Return each table's columns, indexed column lists and foreign keys, without names that may differ."""
    with closing(sqlite3.connect(site.directory / "data" / "scattergather.sqlite3")) as database:

        def select_rows(query, argument):
            return sorted(database.execute(query, [argument]))

        return {
            table: [
                select_rows('SELECT name, lower(type), "notnull", pk FROM pragma_table_info(?)', table),
                select_rows('SELECT "from", "table" FROM pragma_foreign_key_list(?)', table),
                select_rows(
                    'SELECT (SELECT group_concat(name) FROM pragma_index_info(list.name)), "unique", partial '
                    "FROM pragma_index_list(?) AS list",
                    table,
                ),
                select_rows("SELECT app, name FROM django_migrations WHERE ? = 'django_migrations'", table),
            ]
            for (table,) in select_rows("SELECT name FROM sqlite_master WHERE type = ?", "table")
        }


def test_a_new_database_equals_a_migrated_one(tmp_path):
    new_site, migrated_site = Site(tmp_path / "new"), Site(tmp_path / "migrated")
    new_site.run("token", "admin", check=False)
    new_site.run("makemigrations", "--check", "--dry-run")
    (migrated_site.directory / "data").mkdir()
    migrated_site.run("migrate")
    assert describe_tables(new_site) == describe_tables(migrated_site)
