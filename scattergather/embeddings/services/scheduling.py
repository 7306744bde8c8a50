"""Scheduling chunk jobs. Few are enqueued at a time, so that other jobs are not starved."""

from pathlib import Path

from django.db import transaction
from pyroaring import BitMap

from clustering import embedding as engine
from scattergather.core.jobs.models import Job, Queue, Worker
from scattergather.core.jobs.services import queueing
from scattergather.core.jobs.services.runner import JobContext
from scattergather.documents.bitmaps import union_bitmaps
from scattergather.documents.models import Collection
from scattergather.documents.services import stored_files
from scattergather.embeddings.models import CHUNK_DOCUMENTS, Embedding
from scattergather.embeddings.services.encoders import get_encoder
from scattergather.embeddings.services.priorities import select_sample

PLAN_EMBEDDING, EMBED_CHUNK = "plan_embedding", "embed_chunk"


def find_embedding(collection: Collection) -> Embedding | None:
    embedding = Embedding.objects.filter(collection=collection).first()
    if embedding:
        embedding.collection = collection
    return embedding


def find_active_embedding(embedding_id: int, lock: bool = False) -> Embedding | None:
    """Return embedding `embedding_id`, or None if it was deleted. Writers must pass `lock=True`."""
    embeddings = Embedding.objects.select_for_update() if lock else Embedding.objects.all()
    embedding = embeddings.filter(pk=embedding_id).first()
    return embedding if embedding and not embedding.collection.deleted else None


def list_incomplete_jobs(embedding: Embedding) -> list[Job]:
    """Return the pending, running, failed and cancelled jobs of `embedding`."""
    plan_job = queueing.get_latest_job(PLAN_EMBEDDING, embedding.pk)
    chunk_jobs = Job.objects.filter(pk__in=embedding.chunks.exclude(job=None).values("job")).order_by("pk")
    return [job for job in (plan_job, *chunk_jobs) if job and job.status != Job.Status.DONE]


def enqueue_plan(embedding: Embedding, queue: Queue = Queue.BULK, after: Job | None = None) -> Job:
    return queueing.enqueue_job(
        PLAN_EMBEDDING, embedding.pk, queue, lock=f"embedding:{embedding.pk}", after=after
    )


def enqueue_plan_after_import(collection: Collection, job: Job) -> None:
    if (embedding := find_embedding(collection)) and not embedding.paused:
        enqueue_plan(embedding, Queue(job.queue), after=job)


def resume_embedding(embedding: Embedding) -> None:
    with transaction.atomic():
        Embedding.objects.filter(pk=embedding.pk).update(paused=False)
        enqueue_plan(embedding)


def pause_embedding(embedding: Embedding) -> None:
    Embedding.objects.filter(pk=embedding.pk).update(paused=True)
    for job in list_incomplete_jobs(embedding):
        queueing.cancel_job(job)


def plan_embedding(embedding_id: int, context: JobContext) -> None:
    """Download the model, remove outdated documents from `done`, and enqueue the first chunks."""
    initial_embedding = find_active_embedding(embedding_id)
    if initial_embedding is None:
        return
    collection, previous_identity = initial_embedding.collection, initial_embedding.identity
    _identify_model(initial_embedding, context)
    changed_numbers = (
        collection.get_documents()
        .filter(since__gt=initial_embedding.version)
        .values_list("number", flat=True)
    )
    outdated = BitMap(changed_numbers.iterator()) if initial_embedding.done else BitMap()
    sample = select_sample(collection, collection.members)
    with context.open_final_transaction():
        embedding = find_active_embedding(embedding_id, lock=True)
        if embedding is None:
            return
        if initial_embedding.identity != previous_identity:
            embedding.chunks.all().delete()
            stored_files.delete_directory(embedding.directory)
        if (
            initial_embedding.identity != previous_identity
            or embedding.clustered_fields != collection.clustered_fields
        ):
            embedding.done = BitMap()
        embedding.done -= outdated
        embedding.sample = sample
        embedding.revision, embedding.identity, embedding.width = (
            initial_embedding.revision,
            initial_embedding.identity,
            initial_embedding.width,
        )
        embedding.version, embedding.clustered_fields = collection.version, collection.clustered_fields
        embedding.save()
        stopped_chunks = embedding.chunks.exclude(job=None).exclude(job__status__in=Job.UNFINISHED)
        stopped_chunks.update(job=None)
        # An earlier failed plan would become the latest again once cleanup deletes this job.
        Job.objects.filter(kind=PLAN_EMBEDDING, subject=embedding_id, pk__lt=context.job.pk).exclude(
            status__in=Job.UNFINISHED
        ).delete()
        enqueue_chunks(embedding, context.job)


def _identify_model(embedding: Embedding, context: JobContext) -> None:
    engine.require_installed()
    from clustering.embedding import model_files

    context.report_progress("Fetching the model")
    directory = model_files.fetch_model(embedding.model, embedding.revision or None)
    embedding.revision = "" if directory == Path(embedding.model) else directory.name
    embedding.identity = model_files.compute_fingerprint(directory)
    embedding.width = get_encoder(embedding).width


def enqueue_chunks(embedding: Embedding, preceding_job: Job) -> None:
    """Enqueue chunks until each bulk worker has one. The caller must hold the row lock of `embedding`."""
    assigned_chunks = list(embedding.chunks.exclude(job=None).select_related("job"))
    assigned_numbers = union_bitmaps(chunk.numbers for chunk in assigned_chunks)
    worker_count = sum(Queue.BULK in queues for queues in Worker.objects.values_list("queues", flat=True))
    free_slot_count = max(worker_count, 1) - sum(
        bool(chunk.job and chunk.job.is_unfinished) for chunk in assigned_chunks
    )
    for numbers in embedding.missing_by_priority:
        while free_slot_count > 0 and not embedding.paused and (pending := numbers - assigned_numbers):
            chunk, _ = embedding.chunks.get_or_create(start=pending.min() - pending.min() % CHUNK_DOCUMENTS)
            chunk.job = queueing.enqueue_job(
                EMBED_CHUNK, chunk.pk, Queue(preceding_job.queue), after=preceding_job
            )
            chunk.save(update_fields=["job"])
            assigned_numbers, free_slot_count = assigned_numbers | chunk.numbers, free_slot_count - 1
