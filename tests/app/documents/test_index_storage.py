"""The file descriptors, disk space and memory mappings that indexes use."""

import errno
import os
import random
from pathlib import Path

import numpy as np
import psutil
import pytest

import clustering
from scattergather.classification.services import text_classification
from scattergather.core.jobs.models import Queue
from scattergather.core.jobs.services import queueing
from scattergather.documents.models import Index
from scattergather.documents.services import index_directories, index_files, segments
from scattergather.documents.services.collections import create_collection
from scattergather.documents.services.indexing import find_reindex_job, open_index
from tests import samples
from tests.app.factories import import_bytes, run_jobs
from tests.descriptors import limit_free_descriptors
from tests.live_site import wait_until


def import_records(collection, records):
    finished_import = import_bytes(collection, samples.to_json_lines(records))
    assert finished_import.job.status == "done", finished_import.job.error


def test_repeated_imports_need_a_constant_number_of_descriptors(owner, collection):
    collections = [create_collection(owner.user, name, name) for name in ("first", "second")]
    with limit_free_descriptors(25):
        for record in samples.generate_records()[:6]:
            for target in collections:
                import_records(target, [record])
                assert len(open_index(target).corpus) == target.size
    assert [target.size for target in collections] == [6, 6]


@pytest.mark.parametrize("error_number", [errno.EMFILE, errno.EACCES])
def test_an_os_error_neither_deletes_nor_rebuilds_an_index(collection, monkeypatch, error_number):
    scan_directory = os.scandir

    def fail_in_subdirectory(path):
        if not isinstance(path, int) and Path(path).name == "corpus":
            raise OSError(error_number, os.strerror(error_number))
        return scan_directory(path)

    index_directories._verify_checksum.cache_clear()
    with monkeypatch.context() as patch, pytest.raises(OSError, match=os.strerror(error_number)):
        patch.setattr(os, "scandir", fail_in_subdirectory)
        open_index(collection)
    assert not find_reindex_job(collection)
    assert len(open_index(collection).corpus) == collection.size


def load_segments(collection):
    index = Index.objects.get(collection=collection, version=collection.version)
    return [index_files.load_segment(collection, name) for name in index.segments]


def test_compaction_bounds_dead_rows_and_changes_no_counts(collection, monkeypatch):
    monkeypatch.setattr(segments, "MAX_SEGMENT_DOCUMENTS", 40)
    records, generator = samples.generate_records(), random.Random(1)
    for edition, update_count in enumerate([120, 120, 20, 20, 3, 60, 25, 25, 100, 1]):
        updated = generator.sample(records, update_count)
        for record in updated:
            record.update(text=f"{record['text']} Erratum{'abcdefghij'[edition]}.", edition=edition)
        import_records(collection, updated)
        assert sum(map(len, load_segments(collection))) <= 120 / (1 - segments.MAX_DEAD_FRACTION)
    index = open_index(collection)
    expected = clustering.Corpus.from_texts(f"{record['title']}\n\n{record['text']}" for record in records)
    assert index.corpus.terms == expected.terms
    np.testing.assert_array_equal(index.corpus.counts.toarray(), expected.counts.toarray())
    for edition in (8, 9):
        expected_rows = [row for row, record in enumerate(records) if record["edition"] == edition]
        assert index.fields.find_rows_with_values("edition", [edition]).tolist() == expected_rows


def test_a_small_update_keeps_the_existing_segment(collection):
    import_records(collection, [{**samples.generate_records()[0], "edition": 2}])
    assert list(map(len, load_segments(collection))) == [120, 1]


def test_one_long_dead_row_is_compacted(collection):
    records = [{**record, "id": f"new-{record['id']}"} for record in samples.generate_records()[:10]]
    records[0]["text"] *= 100
    import_records(collection, records)
    import_records(collection, [{**records[0], "edition": 2}])
    assert list(map(len, load_segments(collection))) == [120, 10]


def test_an_idle_process_unmaps_a_deleted_index(owner, collection, step, tree, tree_client, settings):
    def list_deleted_mappings():
        paths = [mapping.path for mapping in psutil.Process().memory_maps()]
        return [path for path in paths if str(settings.DATA_DIRECTORY) in path and not Path(path).exists()]

    for path in ("documents?query=comet", "profiles", "filters", "documents/3/why", "documents/3/similar"):
        owner.call_api("GET", f"/steps/{step.pk}/{path}")
    tree_client.get("/topics/1")
    tree_client.get_documents(1)
    assert list(
        text_classification.classify_documents(tree, [("id", "title", "The comet has a tail of ice.")])
    )
    for edition in (1, 2):
        import_records(collection, [{**record, "edition": edition} for record in samples.generate_records()])
    wait_until(lambda: not list_deleted_mappings(), 20)


def test_an_unused_local_copy_is_pruned_unless_a_job_may_be_writing_it(collection, settings):
    unused = settings.DATA_DIRECTORY / "indexes" / collection.directory / "unused"
    unused.mkdir()
    queueing.enqueue_job("find_duplicates", collection.pk, Queue.BULK, lock=collection.lock)
    index_directories.prune_cache()
    assert unused.exists()
    run_jobs()
    index_directories.prune_cache()
    assert not unused.exists() and len(open_index(collection).corpus) == 120
