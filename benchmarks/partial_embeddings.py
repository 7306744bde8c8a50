"""How soon a scatter uses embeddings, and its quality while only part of a collection is embedded."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from sklearn.metrics import normalized_mutual_info_score as nmi

import clustering
from benchmarks import datasets
from benchmarks.cached_sites import SLUG
from benchmarks.imported_collection import create_owner_client
from benchmarks.report import print_table
from benchmarks.subject_samples import Sample
from clustering.numerics.sampling import sample_by_hash
from clustering.vectors.dense import SAMPLE_SIZE
from tests.tiny_model import write_model

# Name, field of the classes, class count, and whether the benchmark embeds more than the sample.
CORPORA = (
    ("arxiv-100k", "group", 8, False),
    ("20newsgroups", "label", 20, False),
    ("stackoverflow", "label", 20, True),
    ("searchsnippets", "label", 8, True),
)


def _measure_stages(name: str, field: str, class_count: int, embeds_all: bool) -> Iterator[list[object]]:
    corpus, classes = datasets.load_corpus(name), datasets.load_classes(name, field)
    sample, stages = sample_by_hash(corpus.hashes, SAMPLE_SIZE), []
    for prefix_length in (0, len(corpus) // 2, len(corpus)) if embeds_all else (0,):
        rows = np.union1d(sample, np.arange(prefix_length))
        embedded = Sample(name, rows, classes[rows]).load_vectors()
        stages.append(np.zeros((len(corpus), embedded.shape[1]), np.int8))
        stages[-1][rows] = embedded
    for count in (class_count, "auto"):
        results = [clustering.scatter(corpus, count, vectors=vectors) for vectors in (None, *stages)]
        scores = [nmi(classes, result.assignments) for result in results]
        yield [f"{name} ({count})", *scores, *[""] * (4 - len(scores))]


def _count_embedded_at_first_use() -> int:
    """Return the documents embedded when a new session first uses embeddings. The model has no effect."""
    owner = create_owner_client()
    from scattergather.core.jobs.models import Job
    from scattergather.core.jobs.services.runner import try_run_job
    from scattergather.embeddings.models import Embedding
    from scattergather.embeddings.services.availability import get_scatter_unavailable_reason
    from scattergather.tasks import HANDLERS

    path = f"/collections/{SLUG}/meaning"
    with tempfile.TemporaryDirectory() as directory:
        owner.call_api("PUT", path, {"model": str(write_model(Path(directory)))})
        while get_scatter_unavailable_reason(state := Embedding.objects.get(), state.collection.members):
            try_run_job(Job.objects.filter(status=Job.Status.PENDING).earliest("pk").pk, HANDLERS)
        owner.call_api("POST", "/sessions", {"collection": SLUG, "by": "both"})
        try_run_job(Job.objects.latest("pk").pk, HANDLERS)
        assert Job.objects.latest("pk").status == Job.Status.DONE
        owner.call_api("DELETE", path)
    return len(state.done)


def run_benchmark() -> None:
    print_table(
        "NMI by meaning and words, by the documents embedded",
        ["Corpus (k)", "Words alone", "The sample", "And the first half", "All"],
        (row for corpus in CORPORA for row in _measure_stages(*corpus)),
    )
    print(f"\nThe first scatter by meaning had {_count_embedded_at_first_use():,} of 100,000 embedded.")
