"""Texts to a ready corpus, against scikit-learn's TfidfVectorizer, which neither stems nor cleans."""

from collections.abc import Iterator

from benchmarks import datasets
from benchmarks.report import measure_cpu_time, print_table
from clustering.corpus import Corpus
from clustering.duplicates import near_duplicates

COLLECTIONS = (
    "bbc",
    "20newsgroups",
    "arxiv-100k",
    "stackoverflow",
    "searchsnippets",
    "reuters-single",
    "german-news",
    "chinese-headlines",
)
# TfidfVectorizer does not segment Chinese, so by default each clause is one term.
BIGRAM_OPTIONS = {"analyzer": "char", "ngram_range": (2, 2)}


def run_benchmark() -> None:
    header = [
        "Collection",
        "Documents",
        "Corpus (s)",
        "TfidfVectorizer (s)",
        "Speed-up",
        "Near duplicates (s)",
    ]
    print_table("Texts to a corpus", header, _iter_rows())


def _iter_rows() -> Iterator[list[object]]:
    yield from map(_measure_corpus, COLLECTIONS)
    yield _measure_corpus("chinese-headlines", ", against character bigrams", **BIGRAM_OPTIONS)


def _measure_corpus(name: str, suffix: str = "", **vectorizer_options: object) -> list[object]:
    from sklearn.feature_extraction.text import TfidfVectorizer

    texts = datasets.load_texts(name)
    # Loads modules, compiled code and the language model. Nothing about the texts is kept.
    near_duplicates(Corpus.from_texts(texts[:20_000]))
    repeats = 1 if len(texts) > 50_000 else 5
    our_seconds, corpus = measure_cpu_time(lambda: Corpus.from_texts(texts), repeats)
    baseline_seconds, _ = measure_cpu_time(
        lambda: TfidfVectorizer(**vectorizer_options).fit_transform(texts), repeats
    )
    duplicate_seconds, _ = measure_cpu_time(lambda: near_duplicates(corpus), repeats)
    return [
        name + suffix,
        f"{len(texts):,}",
        our_seconds,
        baseline_seconds,
        f"{baseline_seconds / our_seconds:.1f}×",
        duplicate_seconds,
    ]
