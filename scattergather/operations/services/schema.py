"""Rebuilding the database schema as of earlier migrations, using forward migrations only."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from django.apps import apps
from django.apps.registry import Apps
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import connection, models, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.recorder import MigrationRecorder

from scattergather.core.schema import create_current_schema

type MigrationKey = tuple[str, str]


def get_table_models(registry: Apps) -> list[type[models.Model]]:
    return [model for model in registry.get_models(include_auto_created=True) if not model._meta.proxy]


def get_historical_models(targets: Sequence[MigrationKey]) -> list[type[models.Model]]:
    """Return the models, with their labels and table names, as of the migrations `targets`."""
    return get_table_models(MigrationExecutor(connection).loader.project_state(list(targets)).apps)


@contextmanager
def open_transaction() -> Iterator[None]:
    """Open a transaction in which migrations can run. SQLite needs foreign key checks disabled first."""
    with connection.constraint_checks_disabled(), transaction.atomic():
        yield


@contextmanager
def rebuild_schema(targets: Sequence[MigrationKey]) -> Iterator[None]:
    """Recreate the tables as of `targets`, let the caller fill them, then apply the later migrations.

    Must run inside `open_transaction`, so that a failure leaves the previous tables intact.
    """
    _drop_tables()
    current_targets = MigrationExecutor(connection).loader.graph.leaf_nodes()
    if set(targets) == set(current_targets):
        create_current_schema()
    else:
        _apply_migrations(targets)
    historical_models = get_historical_models(targets)
    # Data migrations may have inserted rows that the caller inserts again.
    table_names = [model._meta.db_table for model in historical_models]
    connection.ops.execute_sql_flush(connection.ops.sql_flush(no_style(), table_names, allow_cascade=True))
    yield
    connection.check_constraints()
    connection.ops.execute_sql_flush(connection.ops.sequence_reset_sql(no_style(), historical_models))
    _apply_migrations(current_targets)
    call_command("migrate", verbosity=0, interactive=False)  # Only sends post_migrate.


def _drop_tables() -> None:
    """Drop the tables of all migrated apps, including uninstalled ones, whose rows may refer to users."""
    recorder = MigrationRecorder(connection)
    uninstalled_apps = {label for label, _ in recorder.applied_migrations()} - apps.app_configs.keys()
    prefixes = tuple(f"{label}_" for label in uninstalled_apps)
    model_tables = connection.introspection.django_table_names(include_views=False)
    with connection.schema_editor() as editor:
        for name in connection.introspection.table_names():
            if name in model_tables or name.startswith(prefixes):
                editor.execute(editor.sql_delete_table % {"table": editor.quote_name(name)})
    recorder.flush()


def _apply_migrations(targets: Sequence[MigrationKey]) -> None:
    def check_deferred_constraints(action: str, *_: object) -> None:
        # PostgreSQL cannot alter a table whose deferred checks are pending from an earlier migration.
        if action == "apply_success" and connection.vendor == "postgresql":
            connection.check_constraints()

    executor = MigrationExecutor(connection, check_deferred_constraints)
    # The plan for a target that is already applied would be a backward one.
    graph, applied = executor.loader.graph, executor.loader.applied_migrations
    keys = dict.fromkeys(key for target in targets for key in graph.forwards_plan(target))
    executor.migrate(list(targets), plan=[(graph.nodes[key], False) for key in keys if key not in applied])
