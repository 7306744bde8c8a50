"""The embedding progress of a collection, for the settings page and the API."""

from dataclasses import dataclass
from typing import Literal

from clustering import embedding as engine
from scattergather.core.jobs.models import Job
from scattergather.core.jobs.status import get_error
from scattergather.documents.models import Collection
from scattergather.embeddings.services import scheduling
from scattergather.embeddings.services.availability import find_and_refresh_embedding


@dataclass(frozen=True)
class EmbeddingStatus:
    installed: bool
    documents: int
    status: Literal["off", "pending", "stopped", "done"] = "off"
    model: str | None = None
    embedded: int = 0
    job: Job | None = None  # An unfinished job, or else a stopped one, with the overall progress.

    @property
    def error(self) -> str:
        return get_error(self.job)


def get_embedding_status(collection: Collection) -> EmbeddingStatus:
    members, is_installed = collection.members, engine.is_installed()
    embedding = find_and_refresh_embedding(collection)
    if embedding is None:
        return EmbeddingStatus(is_installed, len(members))
    jobs = scheduling.list_incomplete_jobs(embedding)
    embedding = scheduling.find_embedding(collection) or embedding  # A job may have just ended.
    embedded_count = members.intersection_cardinality(embedding.done)
    job = max(jobs, key=lambda job: (job.is_unfinished, job.status == Job.Status.RUNNING), default=None)
    if job and job.is_unfinished:
        if job.kind == scheduling.EMBED_CHUNK:
            job.status, job.fraction = Job.Status.RUNNING, embedded_count / max(len(members), 1)
            job.activity = f"{embedded_count:,} of {len(members):,} documents read"
        return EmbeddingStatus(is_installed, len(members), "pending", embedding.model, embedded_count, job)
    if job or embedding.missing:
        job = job or Job(status=Job.Status.CANCELLED)
        return EmbeddingStatus(is_installed, len(members), "stopped", embedding.model, embedded_count, job)
    return EmbeddingStatus(is_installed, len(members), "done", embedding.model, embedded_count)
