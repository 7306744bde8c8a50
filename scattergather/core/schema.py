"""Creating the current database schema without replaying the migrations, which takes ten times as long."""

from django.apps import apps
from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder


def create_current_schema() -> None:
    """Create every model's table in an empty database, and record all migrations as applied.

    No migration may therefore insert rows or run SQL that a new database needs.
    """
    recorder, loader = MigrationRecorder(connection), MigrationLoader(None)
    recorder.ensure_schema()
    keys = {*loader.disk_migrations, *(key for row in loader.replacements.values() for key in row.replaces)}
    with connection.schema_editor() as editor:
        for model in apps.get_models():
            if model._meta.can_migrate(connection):
                editor.create_model(model)
        recorder.migration_qs.bulk_create(
            recorder.Migration(app=app, name=name) for app, name in sorted(keys)
        )
