"""Prediction of topics for texts, without adding them to the collection."""

import shutil
import weakref
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from functools import lru_cache
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.utils import timezone

from scattergather import readers
from scattergather.classification.models import ClassificationRequest
from scattergather.classification.services.inboxes import get_inbox
from scattergather.classification.services.training import (
    TrainedClassifier,
    round_confidence,
    train_classifier,
)
from scattergather.core.batching import iter_batches
from scattergather.core.jobs.models import Queue
from scattergather.core.jobs.services import queueing
from scattergather.core.jobs.services.runner import JobContext
from scattergather.documents.services import stored_files
from scattergather.documents.services.indexing import open_index
from scattergather.errors import ConflictError, UserError
from scattergather.imports.services.drafts import Upload
from scattergather.topics.models import Tree
from scattergather.topics.services.snapshot_cache import load_snapshot
from scattergather.topics.snapshots import Snapshot

CLASSIFY_UPLOADS = "classify_uploads"
MAX_DOCUMENT_COUNT = 1000
MAX_PROBLEM_COUNT = 20
JOB_TIMEOUT_SECONDS = 100
MAX_TITLE_LENGTH = 200
REQUEST_EXPIRY = timedelta(minutes=10)

InputDocument = tuple[str, str, str]  # (id, title, text to classify)


def wrap_pasted_text(text: str) -> list[InputDocument]:
    return [("text", "", text)]


def read_documents(
    tree: Tree, sources: Sequence[readers.InputSource], options: readers.ReadOptions, problems: list[str]
) -> Iterator[InputDocument]:
    """Yield each document of `sources` with the text that clustering uses. Append errors to `problems`."""
    for outcome in readers.read_sources(sources, options):
        if isinstance(outcome, readers.Record):
            parts = outcome.title, outcome.text, outcome.metadata
            text = readers.build_clustering_text(*parts, tree.collection.clustered_fields)
            yield (
                outcome.id,
                outcome.title[:MAX_TITLE_LENGTH],
                text if text.strip() else readers.build_clustering_text(*parts),
            )
        elif isinstance(outcome, readers.Rejection):
            problems.append(f"{outcome.where}: {outcome.reason}")
        elif isinstance(outcome, readers.Notice):
            problems.append(outcome.message)


@dataclass(frozen=True)
class _ModelCacheKey:
    """A trained model is valid while the tree, the index and the collection's members are unchanged."""

    key: tuple[object, ...]
    tree: Tree = field(compare=False)


@lru_cache(2)
def _get_cached_model(cache_key: _ModelCacheKey) -> tuple[TrainedClassifier, Snapshot]:
    tree, snapshot = cache_key.tree, load_snapshot(cache_key.tree)
    index = open_index(tree.collection)
    weakref.finalize(
        index, _get_cached_model.cache_clear
    )  # Otherwise the cached result would keep the index mapped.
    model = train_classifier(tree, snapshot, tree.collection.members, get_inbox(tree).filed)
    if model is None:
        raise UserError(
            f"“{tree.name}” has no documents to learn from yet. File some under its topics first."
        )
    return model, snapshot


def classify_documents(tree: Tree, documents: Iterable[InputDocument]) -> Iterator[dict[str, Any]]:
    """Yield the predicted topic, if any, and the best suggestions for each of `documents`."""
    collection = tree.collection
    key = tree.pk, tree.stamp, open_index(collection).name, collection.members.serialize()
    model, snapshot = _get_cached_model(_ModelCacheKey(key, tree))

    def serialize_topic(topic: int) -> dict[str, Any]:
        return {"topic": topic, "path": snapshot.format_path(topic), "uri": snapshot.get_uri(topic)}

    for batch in iter_batches(documents):
        vectors = model.vectorize_texts([text for _, _, text in batch])
        predictions = model.classifier.suggest(vectors)
        for row_index, ((name, title, _), choices) in enumerate(
            zip(batch, model.build_choices(vectors, predictions), strict=True)
        ):
            topic, confidence = (
                model.get_topic_id(predictions.topics[row_index]),
                round_confidence(predictions.confidence[row_index]),
            )
            yield {
                "id": name,
                "title": title,
                "filed": serialize_topic(topic) | {"confidence": confidence} if topic else None,
                "unfamiliar": bool(predictions.is_outlier[row_index]),
                "suggestions": [{**choice, **serialize_topic(choice["topic"])} for choice in choices],
            }


def classify_in_worker(tree: Tree, text: str, uploads: Sequence[Upload]) -> dict[str, Any]:
    """Classify `text` and `uploads` in a worker and wait for the result, then delete the stored files."""
    text_files = [("", ContentFile(text.encode(errors="replace")))] if text.strip() else []
    files = [*text_files, *((name.replace("\0", "") or "file", file) for name, file in uploads)]
    if not any(file.size for _, file in files):
        raise UserError("Paste a text, or choose a file that is not empty.")
    for expired in ClassificationRequest.objects.filter(created_at__lt=timezone.now() - REQUEST_EXPIRY):
        _delete_request(expired)
    request = ClassificationRequest.objects.create(tree=tree, names=[name for name, _ in files])
    try:
        for position, (_, file) in enumerate(files):
            default_storage.save(f"{request.directory}/{position}", file)
        job = queueing.enqueue_job(CLASSIFY_UPLOADS, request.pk, Queue.PREVIEW)
        if not queueing.wait_for_job(job, JOB_TIMEOUT_SECONDS):
            queueing.cancel_job(job)
            raise ConflictError(
                f"No worker answered within {JOB_TIMEOUT_SECONDS} seconds. Try again, or use a smaller file."
            )
        result: dict[str, Any] | None = (
            ClassificationRequest.objects.filter(pk=request.pk).values_list("result", flat=True).first()
        )
        if result is None:
            raise UserError(job.error or f"Classification job {job.pk} was cancelled.")
        return result
    finally:
        _delete_request(request)


def _delete_request(request: ClassificationRequest) -> None:
    stored_files.delete_directory(request.directory)
    request.delete()


def classify_uploads(request_id: int, context: JobContext) -> None:
    request = ClassificationRequest.objects.select_related("tree__collection").filter(pk=request_id).first()
    if request is None:
        return
    problems: list[str] = []
    with TemporaryDirectory() as directory:  # The shared cache of remote files would retain a copy.
        documents = _read_request_files(request, Path(directory), problems)
    if len(documents) > MAX_DOCUMENT_COUNT:
        raise UserError(
            f"At most {MAX_DOCUMENT_COUNT:,} documents are classified at once. The command line takes more."
        )
    if not documents:
        raise UserError(problems[0] if problems else "There are no documents in that file.")
    result = {
        "documents": list(classify_documents(request.tree, documents)),
        "problems": problems[:MAX_PROBLEM_COUNT],
    }
    with context.open_final_transaction():
        ClassificationRequest.objects.filter(pk=request_id).update(result=result)


def _read_request_files(
    request: ClassificationRequest, directory: Path, problems: list[str]
) -> list[InputDocument]:
    documents, sources = [], []
    for position, name in enumerate(request.names):
        path = directory / str(position)
        with default_storage.open(f"{request.directory}/{position}") as stored, path.open("wb") as copy:
            shutil.copyfileobj(stored, copy)
        if name:
            sources.append(readers.InputSource(path, name))
        else:
            documents += wrap_pasted_text(path.read_text("utf-8"))
    if sources:
        documents += islice(
            read_documents(request.tree, sources, readers.ReadOptions(), problems), MAX_DOCUMENT_COUNT + 1
        )
    return documents
