"""Selecting and disabling a collection's embedding model."""

import os
import re
from functools import partial
from pathlib import Path

from django.db import transaction

from clustering import embedding as engine
from scattergather.accounts.models import User
from scattergather.core.jobs.services import queueing
from scattergather.documents.models import Collection
from scattergather.documents.services import stored_files
from scattergather.embeddings.models import Embedding
from scattergather.embeddings.services.scheduling import (
    find_embedding,
    list_incomplete_jobs,
    resume_embedding,
)
from scattergather.errors import ForbiddenError, UserError

SUPPORTED_MODELS = {
    engine.ENGLISH: ("English", "Better and faster if all is in English (all-MiniLM-L6-v2, 90 MB)."),
    engine.MULTILINGUAL: (
        "Many languages",
        "Brings about 50 languages together (paraphrase-multilingual-MiniLM-L12-v2, 480 MB).",
    ),
}
MAX_MODEL_NAME_LENGTH = 1000
_HUB_NAME = re.compile(r"\w[\w.-]{0,95}/\w[\w.-]{0,95}", re.ASCII)


def choose_model(user: User, collection: Collection, model: str) -> None:
    """Select `model` for `collection`. The current model keeps its vectors and resumes if stopped."""
    engine.require_installed()
    model = model.strip()
    with transaction.atomic():
        Collection.objects.select_for_update().get(pk=collection.pk)
        embedding = find_embedding(collection)
        if embedding is None or embedding.model != model:
            _validate_model(user, model)
            disable_embedding(collection)
            embedding = Embedding.objects.create(collection=collection, model=model)
        resume_embedding(embedding)


@transaction.atomic
def disable_embedding(collection: Collection) -> None:
    """Delete the embedding of `collection` and its vectors. Existing steps are unchanged."""
    if embedding := find_embedding(collection):
        for job in list_incomplete_jobs(embedding):
            transaction.on_commit(partial(queueing.cancel_job, job))
        Embedding.objects.select_for_update().filter(pk=embedding.pk).first()  # Blocks new chunks.
        Embedding.objects.filter(pk=embedding.pk).delete()
        transaction.on_commit(partial(stored_files.delete_directory, embedding.directory))


def _validate_model(user: User, model: str) -> None:
    if model in SUPPORTED_MODELS:
        return
    if not user.is_superuser:
        raise ForbiddenError(f"Only an administrator can choose {model[:80]!r}, which is not on the list.")
    if len(model) > MAX_MODEL_NAME_LENGTH or not model.isprintable():
        raise UserError(f"{model[:80]!r} is neither a model's name nor a folder.")
    if Path(model).is_absolute():
        if not os.path.isdir(model):  # noqa: PTH112 (Path.is_dir raises for too long a name.)
            raise UserError(f"The server has no folder {model}.")
    elif not _HUB_NAME.fullmatch(model):
        raise UserError(
            f"{model[:80]!r} is neither a Hugging Face name (owner/model) nor a folder's full path."
        )
