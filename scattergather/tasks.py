"""The handler of each kind of job. A kind's constant, its stored value and its handler share one name."""

from functools import partial

from django.db import close_old_connections, connection

from scattergather.classification.services import auto_filing, inboxes, text_classification
from scattergather.core.jobs.models import Job
from scattergather.core.jobs.services.runner import Handlers, try_run_job
from scattergather.documents.models import Collection
from scattergather.documents.services import collections, duplicates, indexing, revisions, segments
from scattergather.embeddings.services import chunk_encoding, scheduling
from scattergather.exploration.steps.services import scatters, steps
from scattergather.exploration.visualizations.services import rendering
from scattergather.harvesting.services import fetching, harvests, sources, throttling
from scattergather.imports.services import drafts, imports, previews, undo
from scattergather.language_models.services import naming, naming_tasks
from scattergather.operations.services import housekeeping
from scattergather.scheme_filing.services import previews as filing_previews
from scattergather.topics.models import TreeTask
from scattergather.topics.services import (
    field_topics,
    health_checks,
    splits,
    tree_tasks,
    word_topics,
)


def _enqueue_follow_ups(collection: Collection, job: Job) -> None:
    """Enqueue the jobs that run after `job` has changed the documents of `collection`."""
    duplicates.enqueue_duplicate_search(collection, after=job)
    scheduling.enqueue_plan_after_import(collection, job)
    inboxes.enqueue_filing_after_import(collection, job)


HANDLERS: Handlers = {
    collections.REMOVE_COLLECTION: collections.purge_collection,
    duplicates.FIND_DUPLICATES: duplicates.find_duplicates,
    indexing.REINDEX_COLLECTION: indexing.reindex_collection,
    revisions.PURGE_OLD_VERSIONS: revisions.purge_old_versions,
    segments.ANALYSE_SEGMENT: segments.analyse_segment,
    scheduling.PLAN_EMBEDDING: scheduling.plan_embedding,
    scheduling.EMBED_CHUNK: chunk_encoding.embed_chunk,
    drafts.CREATE_PREVIEW: previews.create_preview,
    imports.RUN_IMPORT: partial(
        imports.run_import, on_success=harvests.finish_imported_harvest, on_change=_enqueue_follow_ups
    ),
    undo.UNDO_IMPORT: partial(undo.undo_import, on_change=_enqueue_follow_ups),
    steps.SCATTER_STEP: scatters.scatter_step,
    rendering.COMPUTE_VISUALIZATION: rendering.compute_visualization,
    inboxes.CLASSIFY_NEW_DOCUMENTS: auto_filing.classify_new_documents,
    text_classification.CLASSIFY_UPLOADS: text_classification.classify_uploads,
    throttling.FETCH_PAGES: fetching.fetch_pages,
    throttling.DESCRIBE_SOURCE: sources.describe_source,
    naming_tasks.SUGGEST_NAMES: naming.suggest_names,
    housekeeping.DELETE_EXPIRED_DATA: housekeeping.delete_expired_data,
    tree_tasks.JOB_KINDS[TreeTask.Kind.DRAFT]: tree_tasks.build_job_handler(word_topics.draft_topics),
    tree_tasks.JOB_KINDS[TreeTask.Kind.FIELD]: tree_tasks.build_job_handler(field_topics.create_field_topics),
    tree_tasks.JOB_KINDS[TreeTask.Kind.SPLIT]: tree_tasks.build_job_handler(splits.run_split_task),
    tree_tasks.JOB_KINDS[TreeTask.Kind.SUGGEST]: tree_tasks.build_job_handler(
        filing_previews.compute_preview
    ),
    tree_tasks.JOB_KINDS[TreeTask.Kind.CHECK]: tree_tasks.build_job_handler(health_checks.run_check_task),
}


def run_job(job_id: int) -> None:
    """The one Celery task."""
    try:
        try_run_job(job_id, HANDLERS)
    finally:
        if connection.vendor != "sqlite":  # A database server may have closed the connection between tasks.
            close_old_connections()
