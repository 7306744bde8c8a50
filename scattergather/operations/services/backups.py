"""Backups: one ZIP file with a consistent snapshot of all tables, the stored files and the secret key.

Indexes are omitted, and rebuilt after a restore.
"""

import hashlib
import os
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import orjson
from django.apps import apps
from django.conf import settings
from django.core.files.base import File
from django.core.files.storage import FileSystemStorage, Storage, default_storage
from django.db import IntegrityError, connection
from django.db.migrations.executor import MigrationExecutor

from scattergather.accounts.models import RateCounter, User
from scattergather.core.database import open_read_snapshot
from scattergather.core.jobs.models import Job, Queue, Worker
from scattergather.core.jobs.services import queueing
from scattergather.core.jobs.services.liveness import list_live_workers
from scattergather.core.jobs.services.runner import Handlers, ProgressListener, run_job_inline
from scattergather.documents.models import Collection, Index, PlannedSegment
from scattergather.documents.services import index_directories, indexing, stored_files
from scattergather.errors import ConflictError, UserError
from scattergather.harvesting.models import Harvest
from scattergather.imports.models import Import
from scattergather.operations.services import schema, tables

FORMAT_VERSION = 1
MANIFEST_FILENAME = "scattergather.json"
DATA_DIRECTORY_FILES = ("secret-key", "demo-loaded")
DERIVED_TABLES = tuple(model._meta.label_lower for model in (Index, PlannedSegment, Worker, RateCounter))
# For manifests without "omitted_tables". These are the labels in those archives, so never rename them.
LEGACY_OMITTED_TABLES = ("documents.index", "documents.plannedsegment", "jobs.worker")
MAX_SNAPSHOT_ATTEMPTS = 20


class BackupManifest(NamedTuple):
    migrations: list[schema.MigrationKey]
    omitted_tables: list[str]


def create_backup(path: Path, listener: ProgressListener | None = None) -> None:
    temporary_path = path.with_name(f".{path.name}.{os.getpid()}")
    temporary_path.touch(mode=0o600)
    try:
        missing_files: set[str] = set()
        for _ in range(MAX_SNAPSHOT_ATTEMPTS):
            with (
                open_read_snapshot(),
                zipfile.ZipFile(temporary_path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
            ):
                # An import that finishes after the snapshot deletes its input files, and only a later
                # snapshot has its documents. A file that two snapshots both lack was lost earlier.
                input_files = _list_pending_input_files()
                previously_missing, missing_files = missing_files, _add_stored_files(archive, input_files)
                if missing_files - previously_missing:
                    continue
                _add_other_files(archive, input_files)
                _add_tables(archive, listener)
            temporary_path.replace(path)
            return
        raise ConflictError(
            f"Imports finished during each of {MAX_SNAPSHOT_ATTEMPTS} attempts. Back up again."
        )
    finally:
        temporary_path.unlink(missing_ok=True)


def _list_pending_input_files() -> set[str]:
    """Return the storage names of the uploads and harvested pages that are not imported yet."""
    imports = Import.objects.filter(counts__isnull=True).select_related("collection")
    harvests = Harvest.objects.filter(finished_at=None).select_related("subscription__collection")
    file_counts = [(pending.upload_directory, len(pending.names)) for pending in imports]
    file_counts += [(harvest.directory, harvest.page_count) for harvest in harvests]
    return {f"{directory}/{index}" for directory, file_count in file_counts for index in range(file_count)}


def _add_stored_files(archive: zipfile.ZipFile, names: Iterable[str]) -> set[str]:
    """Copy the stored files into `archive`, and return the names of those that do not exist."""
    missing_files = set()
    for name in sorted(names):
        try:
            stored_file = default_storage.open(name)
        except FileNotFoundError:
            missing_files.add(name)
            continue
        with stored_file, archive.open(f"files/{name}", "w", force_zip64=True) as copy:
            shutil.copyfileobj(stored_file, copy)
    return missing_files


def _add_other_files(archive: zipfile.ZipFile, input_files: set[str]) -> None:
    for name in DATA_DIRECTORY_FILES:
        if (settings.DATA_DIRECTORY / name).exists():
            archive.writestr(name, (settings.DATA_DIRECTORY / name).read_bytes())
    for collection in Collection.objects.only("key"):
        names = set(stored_files.iter_files(collection.directory)) - input_files
        _add_stored_files(
            archive, (name for name in names if name.split("/")[1] != index_directories.SHARED_DIRECTORY)
        )


def _add_tables(archive: zipfile.ZipFile, listener: ProgressListener | None) -> None:
    migrations = MigrationExecutor(connection).loader.graph.leaf_nodes()
    manifest = {"format": FORMAT_VERSION, "migrations": migrations, "omitted_tables": DERIVED_TABLES}
    archive.writestr(MANIFEST_FILENAME, orjson.dumps(manifest))
    for model in schema.get_table_models(apps):
        if (label := model._meta.label_lower) not in DERIVED_TABLES:
            if listener:
                listener(f"Saving {label}", None)
            with archive.open(f"tables/{label}", "w", force_zip64=True) as table:
                table.writelines(tables.dump_table(model))


def restore_backup(
    path: Path, handlers: Handlers, replace: bool = False, listener: ProgressListener | None = None
) -> None:
    users = User.objects.exclude(is_superuser=True, password__startswith="!")
    if not replace and (Collection.objects.exists() or users.exists()):
        raise ConflictError(
            "This site already has data. Restore into an empty one, or add --replace to overwrite it."
        )
    if list_live_workers():
        raise ConflictError("This site is running. Stop it before restoring.")
    replaced_directories = {collection.directory for collection in Collection.objects.only("key")}
    try:
        with zipfile.ZipFile(path) as archive:
            manifest = _read_manifest(archive)
            if corrupt_member := archive.testzip():
                raise zipfile.BadZipFile(corrupt_member)
            _restore_archive(archive, manifest)
    except zipfile.BadZipFile, zlib.error, EOFError, orjson.JSONDecodeError, IntegrityError:
        raise UserError(
            f"{path} is damaged or is not a Scattergather backup, so nothing was restored."
        ) from None

    for directory in replaced_directories - {
        collection.directory for collection in Collection.objects.only("key")
    }:
        stored_files.delete_directory(directory)
    index_directories.prune_cache()
    for collection in Collection.objects.filter(deleted=False):
        job = queueing.enqueue_job(
            indexing.REINDEX_COLLECTION, collection.pk, Queue.OWN_PROCESS, lock=collection.lock
        )
        run_job_inline(
            job, handlers, listener, ignore_order=True
        )  # The restored pending jobs need the index.


def _read_manifest(archive: zipfile.ZipFile) -> BackupManifest:
    if MANIFEST_FILENAME not in archive.namelist():
        raise zipfile.BadZipFile
    manifest = orjson.loads(archive.read(MANIFEST_FILENAME))
    targets = [(app, name) for app, name in manifest["migrations"]]
    unknown_migrations = sorted(set(targets) - set(MigrationExecutor(connection).loader.graph.nodes))
    if any(app == "socialaccount" for app, _ in unknown_migrations) and not settings.OIDC_ISSUER:
        raise UserError(
            "This backup has OpenID Connect accounts, so set SCATTERGATHER_OIDC_ISSUER before restoring."
        )
    if unknown_migrations or manifest["format"] > FORMAT_VERSION:
        raise UserError(f"{archive.filename} was made by a newer Scattergather. Upgrade, then restore it.")
    return BackupManifest(targets, manifest.get("omitted_tables", LEGACY_OMITTED_TABLES))


def _restore_archive(archive: zipfile.ZipFile, manifest: BackupManifest) -> None:
    """Replace the tables and files with those of `archive`. On any error, both are rolled back."""
    models = {
        f"tables/{model._meta.label_lower}": model
        for model in schema.get_historical_models(manifest.migrations)
        if model._meta.label_lower not in manifest.omitted_tables
    }
    # Even a table with no rows has a line of column names.
    present_members = {member.filename for member in archive.infolist() if member.file_size}
    if missing := sorted(models.keys() - present_members):
        raise UserError(f"This backup lacks {', '.join(missing)}, so nothing was restored.")
    with tempfile.TemporaryDirectory(dir=settings.DATA_DIRECTORY) as undo_directory, ExitStack() as undo:
        with schema.open_transaction():
            with schema.rebuild_schema(manifest.migrations):
                for name, model in models.items():
                    with archive.open(name) as lines:
                        tables.load_table(model, lines)
            interrupted_jobs = Job.objects.filter(status__in=Job.UNFINISHED)
            interrupted_jobs.filter(queue=Queue.OWN_PROCESS).update(status=Job.Status.CANCELLED)
            interrupted_jobs.update(status=Job.Status.PENDING)
            _restore_files(archive, undo, Path(undo_directory))
        undo.pop_all()


def _restore_files(archive: zipfile.ZipFile, undo: ExitStack, undo_directory: Path) -> None:
    """Write the archive's files, and push a callback that reverts each onto `undo`."""
    data_storage = FileSystemStorage(settings.DATA_DIRECTORY, file_permissions_mode=0o600)
    for index, member in enumerate(archive.namelist()):
        storage: Storage
        if member in DATA_DIRECTORY_FILES:
            storage, name = data_storage, member
        elif (
            member.startswith("files/")
            and not member.endswith("/")
            and ".." not in PurePosixPath(member).parts
        ):
            storage, name = default_storage, member.removeprefix("files/").lstrip("/")
        else:
            continue
        if storage.exists(name):
            with storage.open(name) as current_file, archive.open(member) as content:
                if _hash_file(current_file) == _hash_file(File(content)):
                    continue
            previous_copy = undo_directory / str(index)
            with storage.open(name) as current_file, previous_copy.open("wb") as copy:
                shutil.copyfileobj(current_file, copy)
            undo.callback(_revert_file, storage, name, previous_copy)
            storage.delete(name)
        else:
            undo.callback(storage.delete, name)
        with archive.open(member) as content:
            storage.save(name, File(content))


def _hash_file(file: File[bytes]) -> bytes:
    digest = hashlib.sha256()
    for chunk in file.chunks():
        digest.update(chunk)
    return digest.digest()


def _revert_file(storage: Storage, name: str, previous_copy: Path) -> None:
    storage.delete(name)
    with previous_copy.open("rb") as content:
        storage.save(name, File(content))
