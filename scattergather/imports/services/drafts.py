"""An import before it starts: its files, its options and its preview."""

import os
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any
from urllib.parse import unquote_to_bytes

from django.core.files.base import File
from django.core.files.storage import default_storage
from django.db import transaction

from scattergather import readers
from scattergather.accounts.models import User
from scattergather.core.jobs.models import Queue
from scattergather.core.jobs.services import queueing
from scattergather.documents.models import Collection
from scattergather.documents.services import stored_files
from scattergather.errors import ConflictError, UserError
from scattergather.imports.models import Import

CREATE_PREVIEW = "create_preview"

Upload = tuple[str, "File[Any]"]  # The name may include a relative directory path.


def create_draft(user: User, collection: Collection, uploads: Sequence[Upload]) -> Import:
    draft = Import.objects.create(collection=collection, author=user)
    try:
        add_uploads(draft, uploads)
    except BaseException:
        discard_import(draft)
        raise
    return draft


def add_uploads(draft: Import, uploads: Sequence[Upload]) -> None:
    _require_draft(draft)
    if not uploads:
        raise UserError("Choose at least one file.")
    for name, file in uploads:
        storage_name = f"{draft.upload_directory}/{len(draft.names)}"
        default_storage.delete(storage_name)
        default_storage.save(storage_name, file)
        draft.names.append(name.replace("\0", "").strip("/"))
    draft.save(update_fields=["names"])


def list_sources(draft: Import) -> list[readers.InputSource]:
    uploads = [
        readers.InputSource(stored_files.get_local_path(f"{draft.upload_directory}/{position}"), name)
        for position, name in enumerate(draft.names)
    ]
    paths = [Path(os.fsdecode(unquote_to_bytes(uri.removeprefix("file://")))) for uri in draft.paths]
    return [*uploads, *(readers.list_sources(paths) if paths else [])]


@transaction.atomic
def enqueue_preview(draft: Import, options: readers.ReadOptions) -> None:
    """Enqueue a preview of `draft`. A worker parses the files, so bad input cannot crash the web server."""
    _require_draft(draft)
    if draft.job:
        queueing.cancel_job(draft.job)
    draft.options, draft.preview = asdict(options), None
    draft.job = queueing.enqueue_job(CREATE_PREVIEW, draft.pk, Queue.PREVIEW)
    draft.save(update_fields=["options", "corrections", "preview", "job"])


def wait_for_import(draft: Import, timeout: float) -> None:
    job = draft.undo_job or draft.job
    if job and queueing.wait_for_job(job, timeout):
        draft.refresh_from_db(fields=["preview", "counts", "rejections", "notices", "version", "undone"])
        draft.collection.refresh_from_db()


@transaction.atomic
def reopen_import(stopped_import: Import) -> None:
    """Make a failed or cancelled upload a draft again, so that its options can be changed."""
    if stopped_import.status not in ("failed", "cancelled") or stopped_import.paths or stopped_import.origin:
        raise ConflictError(
            f"Import {stopped_import.pk} cannot be changed: it is not an upload that failed or was cancelled."
        )
    stopped_import.started, stopped_import.rejections = False, []
    stopped_import.save(update_fields=["started", "rejections"])
    enqueue_preview(stopped_import, readers.ReadOptions(**stopped_import.options))


def discard_import(draft: Import) -> None:
    if draft.status not in ("draft", "failed", "cancelled"):
        raise ConflictError(f"Import {draft.pk} is {draft.status}, so it cannot be discarded.")
    stored_files.delete_directory(draft.upload_directory)
    draft.delete()
    if draft.job and draft.job.is_stopped:  # The status page would offer to retry it.
        draft.job.delete()


def _require_draft(draft: Import) -> None:
    if draft.started:
        raise ConflictError(f"Import {draft.pk} has already started.")
