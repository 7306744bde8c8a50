"""One million synthetic abstracts: speed compared with faiss, and peak memory of a serving process."""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

import clustering
from benchmarks import datasets
from benchmarks.report import print_table

DOCUMENT_COUNT = 1_000_000


def run_benchmark() -> None:
    with TemporaryDirectory() as name:
        directory = Path(name)
        _compare_with_faiss(directory, _build_corpus(directory))


def _build_corpus(directory: Path) -> Any:
    classes: list[str] = []
    for texts, archives in datasets.generate_synthetic_texts(DOCUMENT_COUNT):
        numbers = np.arange(len(classes), len(classes) + len(texts))
        clustering.Segment.analyse(texts, numbers).save(directory / f"segment-{len(classes):07}")
        classes += archives.tolist()
    clustering.Corpus.from_segments(_load_segments(directory)).save(directory / "corpus")
    return np.unique(classes, return_inverse=True)[1]


def _compare_with_faiss(directory: Path, classes: Any) -> None:
    import faiss

    from benchmarks import peers
    from benchmarks.scatter_speed import compare_with_baseline

    clustering.warm_up()
    corpus = _load_corpus(directory)
    reduced = peers.compute_lsa(peers.compute_tfidf(corpus.counts))

    def run_faiss_kmeans(seed: int) -> Any:
        model = faiss.Kmeans(reduced.shape[1], 8, seed=seed)
        model.train(reduced)
        return model.assign(reduced)[1]

    memory = subprocess.check_output([sys.executable, "-m", __spec__.name, directory], text=True).strip()
    header = ["Our k", "Ours, s", "faiss, s", "Ratio", "Our NMI", "faiss's NMI", "Our peak memory"]
    rows = [
        [8, *compare_with_baseline(corpus, 8, classes, run_faiss_kmeans), memory],
        ["auto", *compare_with_baseline(corpus, "auto", classes, run_faiss_kmeans), ""],
    ]
    print_table("Scattering a million documents, against faiss with k = 8", header, rows)


def _load_segments(directory: Path) -> list[clustering.Segment]:
    return [clustering.Segment.load(path) for path in sorted(directory.glob("segment-*"))]


def _load_corpus(directory: Path) -> clustering.Corpus:
    return clustering.Corpus.load(directory / "corpus", _load_segments(directory))


def _measure_peak_memory(directory: Path) -> None:
    """Scatter everything and each cluster, and print the peak resident memory, mapped files included."""
    corpus = _load_corpus(directory)
    result = clustering.scatter(corpus, 8)
    for index in range(len(result.clusters)):
        clustering.scatter(corpus, 8, rows=result.members(index))
    # Unlike getrusage, Linux's status file does not count the parent's memory from before exec.
    kilobytes = int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])
    print(f"{kilobytes / 2**20:.2f} GB")


if __name__ == "__main__":
    _measure_peak_memory(Path(sys.argv[1]))
