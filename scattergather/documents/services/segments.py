"""Analysing a version's documents in segments, in parallel on idle workers."""

import time
import uuid

import orjson
from django.db.models import Sum, TextField
from django.db.models.functions import Cast, Length
from pyroaring import BitMap

from scattergather import readers
from scattergather.core.batching import iter_batches
from scattergather.core.jobs.models import Job, Queue
from scattergather.core.jobs.services import queueing, runner
from scattergather.core.jobs.services.recovery import sweep_jobs
from scattergather.documents.models import Collection, PlannedSegment
from scattergather.documents.services import index_files
from scattergather.errors import UserError

ANALYSE_SEGMENT = "analyse_segment"
MAX_SEGMENT_DOCUMENTS = 50_000
MAX_SEGMENT_CHARACTERS = 64_000_000
MAX_DEAD_FRACTION = 0.25


class SegmentPlanner:
    def __init__(self, collection: Collection, version: int, reused_names: list[str]) -> None:
        self.names = list(reused_names)
        self._collection, self._version = collection, version
        self._numbers, self._character_count = BitMap(), 0
        self._jobs: list[Job] = []
        self._reused_names, self._added_numbers = list(reused_names), BitMap()

    def add_documents(self, numbers: list[int], character_count: int) -> None:
        """Add the stored documents `numbers` to the current segment. A full segment is enqueued first."""
        if len(self._numbers) >= MAX_SEGMENT_DOCUMENTS or self._character_count >= MAX_SEGMENT_CHARACTERS:
            planned_segment = self._plan_segment()
            planned_segment.save()
            self._jobs.append(queueing.enqueue_job(ANALYSE_SEGMENT, planned_segment.pk, Queue.BULK))
        self._numbers.update(numbers)
        self._added_numbers.update(numbers)
        self._character_count += character_count

    def analyse_remaining(self, context: runner.JobContext) -> None:
        """Analyse the unclaimed segments in this process, and wait for the others."""
        self._compact_reused_segments()
        total_count = len(self._jobs) + 1
        context.report_progress("Analysing the words")
        if self._numbers:
            _write_planned_segment(self._plan_segment())
        while unfinished_jobs := [
            job
            for job in Job.objects.filter(pk__in=[enqueued_job.pk for enqueued_job in self._jobs])
            if not _has_succeeded(job)
        ]:
            done_count = total_count - len(unfinished_jobs)
            context.report_progress(
                f"Analysing the words, part {done_count + 1} of {total_count}", done_count / total_count
            )
            if not any(
                runner.try_run_job(job.pk, {ANALYSE_SEGMENT: analyse_segment}) for job in unfinished_jobs
            ):
                sweep_jobs()
                time.sleep(0.1)

    def _compact_reused_segments(self) -> None:
        """Drop each reused segment with over MAX_DEAD_FRACTION of its rows or tokens dead.

        A row is dead when a later segment has its document number. The live rows are analysed again.
        """
        import numpy as np

        superseded, relocated = self._added_numbers.copy(), BitMap()
        for name in reversed(self._reused_names):
            segment = index_files.load_segment(self._collection, name)
            numbers = BitMap(segment.numbers.tolist())
            is_dead = np.isin(segment.numbers, (numbers & superseded).to_array())
            if (
                is_dead.mean() > MAX_DEAD_FRACTION
                or segment.lengths[is_dead].sum() > MAX_DEAD_FRACTION * segment.lengths.sum()
            ):
                self.names.remove(name)
                relocated |= numbers - superseded
            superseded |= numbers
        documents = self._collection.get_documents(self._version)
        for batch in iter_batches(relocated):
            self.add_documents(
                batch, documents.filter(number__in=batch).aggregate(size=Sum(Length("text")))["size"]
            )

    def _plan_segment(self) -> PlannedSegment:
        self.names.append(uuid.uuid4().hex)
        numbers, self._numbers, self._character_count = self._numbers, BitMap(), 0
        return PlannedSegment(
            collection=self._collection,
            version=self._version,
            name=self.names[-1],
            numbers=numbers,
            clustered_fields=self._collection.clustered_fields,
        )


def _has_succeeded(job: Job) -> bool:
    """Return whether `job` is done. Raise UserError if it failed or was cancelled."""
    if job.is_stopped:
        raise UserError(job.error)
    return not job.is_unfinished


def analyse_segment(planned_id: int, context: runner.JobContext) -> None:
    if planned_segment := PlannedSegment.objects.select_related("collection").filter(pk=planned_id).first():
        _write_planned_segment(planned_segment)


def _write_planned_segment(planned_segment: PlannedSegment) -> None:
    collection = planned_segment.collection
    documents = collection.get_documents(planned_segment.version).order_by("number")
    numbers, texts, fields = [], [], []
    for batch in iter_batches(planned_segment.numbers):
        is_contiguous = batch[-1] - batch[0] < len(batch)
        batch_documents = (
            documents.filter(number__range=(batch[0], batch[-1]))
            if is_contiguous
            else documents.filter(number__in=batch)
        )
        # orjson parses several times faster than JSONField does.
        for number, source_id, title, text, metadata_json in batch_documents.values_list(
            "number", "source_id", "title", "text", Cast("metadata", TextField())
        ):
            metadata = orjson.loads(metadata_json)
            numbers.append(number)
            texts.append(
                readers.build_clustering_text(title, text, metadata, planned_segment.clustered_fields)
            )
            fields.append({**metadata, "id": source_id, "title": title})
    if numbers:  # Empty if the import was aborted concurrently.
        index_files.write_segment(collection, planned_segment.name, numbers, texts, fields)
