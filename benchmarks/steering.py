"""Steering: what corrections gain in a simulation, what looking past groups finds, and the time of each."""

import itertools
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any

import numpy as np
from sklearn.metrics import average_precision_score, normalized_mutual_info_score

import clustering
from benchmarks import datasets
from benchmarks.report import measure_cpu_time, print_table
from benchmarks.subject_samples import draw_sample
from clustering import steering
from clustering.options import Options
from clustering.vectors.matrix import normalize_rows
from clustering.vectors.weighting import TermVectorizer

CORRECTION_COUNT = 20
# The constants of `clustering.steering` were chosen on other seeds, and on all corpora but arxiv-100k.
CORPORA = (
    "stackoverflow",
    "searchsnippets",
    "20newsgroups",
    "reuters-single",
    "bbc",
    "arxiv-100k",
    "chinese-headlines",
)
SEEDS = (2, 3, 4)
FEEDBACK_ROUND_COUNT, FEEDBACK_ROUND_SIZE, FEEDBACK_CLASS_COUNT = 4, 5, 3


@cache
def load_sample(name: str, seed: int, is_skewed: bool) -> tuple[clustering.Corpus, Any]:
    sample = draw_sample(name, seed, is_skewed)
    return sample.build_corpus(), sample.classes


def scatter_space(corpus: clustering.Corpus, count: int | str = "auto") -> tuple[steering.FeatureSpace, Any]:
    space = steering.FeatureSpace(corpus, np.arange(len(corpus)))
    result = space.scatter(count)
    is_subject = np.array([not (cluster.wordless or cluster.is_remainder) for cluster in result.clusters])
    return space, np.where(is_subject[result.assignments], result.assignments, -1)


def simulate_corrections(space: steering.FeatureSpace, labels: Any, classes: Any, seed: int) -> list[int]:
    """Move random misplaced rows to the first cluster of their class, or to a new one, and then regroup.

    A cluster stands for its commonest class, and a row in no cluster is misplaced. Returns the number of
    correct rows at the start, after the moves and after regrouping.
    """
    cluster_classes = [np.bincount(classes[labels == label]).argmax() for label in range(labels.max() + 1)]

    def find_correct(candidate: Any) -> Any:
        return np.array([*cluster_classes, -1])[candidate] == classes

    misplaced = np.random.default_rng(seed).permutation(np.flatnonzero(~find_correct(labels)))
    corrected, moved = misplaced[:CORRECTION_COUNT], labels.copy()
    cluster_classes += sorted(set(classes[corrected]) - set(cluster_classes))
    moved[corrected] = [cluster_classes.index(value) for value in classes[corrected]]
    departures = [corrected[labels[corrected] == label] for label in [*range(len(cluster_classes)), -1]]
    regrouped = steering.propagate_corrections(space, moved, np.isin(space.rows, corrected), departures)
    return [int(find_correct(candidate).sum()) for candidate in (labels, moved, regrouped)]


def iterate_correction_rows() -> Iterator[list[object]]:
    totals = []
    for name in CORPORA:
        runs = []
        for seed in SEEDS:
            for is_skewed in (True, False):
                corpus, classes = load_sample(name, seed, is_skewed)
                counts = simulate_corrections(*scatter_space(corpus), classes, seed)
                runs.append(np.array(counts) / len(corpus))
        totals += runs
        yield format_correction_row(name, np.array(runs))
    yield format_correction_row("All", np.array(totals))


def format_correction_row(name: str, runs: Any) -> list[object]:
    start, moved, regrouped = runs.mean(axis=0).tolist()
    worse_count = (runs[:, 2] < runs[:, 1]).sum()
    return [
        name,
        start,
        moved,
        regrouped,
        f"{(regrouped - start) / (moved - start):.1f}",
        f"{worse_count} of {len(runs)}",
    ]


def rank_by_centroid(vectors: Any, accepted: Any, rejected: Any) -> Any:
    """Return the other rows by their cosine to the centroid of `accepted` minus that to `rejected`'s."""
    centroids = normalize_rows(np.array([vectors[rows].sum(axis=0) for rows in (accepted, rejected)]))
    ranking = np.argsort(vectors @ (centroids[1] - centroids[0]), kind="stable")
    return ranking[~np.isin(ranking, np.append(accepted, rejected))]


def simulate_feedback(rank_rows: Callable[[Any, Any], Any], is_relevant: Any) -> list[float]:
    """Start from two relevant rows, and mark the top of the ranking in rounds.

    Returns the average precision of the unmarked rows in each round, that of the first ranking on the rows
    that are unmarked at the end, and the number of relevant rows found after each round.
    """

    def compute_average_precision(rows: Any) -> float:
        return float(average_precision_score(is_relevant[rows], -np.arange(len(rows))))

    marked, rankings, found_counts = np.flatnonzero(is_relevant)[:2], [], []
    for _ in range(FEEDBACK_ROUND_COUNT + 1):
        rankings.append(rank_rows(marked[is_relevant[marked]], marked[~is_relevant[marked]]))
        found_counts.append(float(is_relevant[marked[2:]].sum()))
        marked = np.append(marked, rankings[-1][:FEEDBACK_ROUND_SIZE])
    without_marks = rankings[0][np.isin(rankings[0], rankings[-1])]
    return [*map(compute_average_precision, [*rankings, without_marks]), *found_counts[1:]]


def iterate_feedback_rows() -> Iterator[list[object]]:
    means: dict[str, list[Any]] = {"More like these": [], "Nearest centroid": []}
    for name in CORPORA:
        runs = []
        for seed, is_skewed in itertools.product(SEEDS, (True, False)):
            corpus, classes = load_sample(name, seed, is_skewed)
            space = steering.FeatureSpace(corpus, np.arange(len(corpus)))
            vectorizer = TermVectorizer.fit(corpus.counts, space.rows, Options())
            rankers = (
                lambda *marks, space=space: steering.rank_by_examples(space, *marks)[0],
                partial(rank_by_centroid, vectorizer.transform(corpus.counts, space.rows).stored),
            )
            runs += [
                [simulate_feedback(rank_rows, classes == label) for rank_rows in rankers]
                for label in range(FEEDBACK_CLASS_COUNT)
            ]
        for (method, rows), values in zip(means.items(), np.mean(runs, axis=0), strict=True):
            rows.append(values)
            yield format_feedback_row(name, method, values)
    for method, rows in means.items():
        yield format_feedback_row("All", method, np.mean(rows, axis=0))


def format_feedback_row(name: str, method: str, values: Any) -> list[object]:
    precisions, found_counts = np.split(values, [-FEEDBACK_ROUND_COUNT])
    return [name, method, *precisions.tolist(), ", ".join(f"{count:.1f}" for count in found_counts)]


def iterate_look_past_rows() -> Iterator[list[object]]:
    """Join each text to one from another corpus, so that the documents have two independent subjects."""
    for names in (
        ("stackoverflow", "searchsnippets"),
        ("searchsnippets", "reuters-single"),
        ("bbc", "20newsgroups"),
    ):
        rng, parts, factors = np.random.default_rng(0), [], []
        for name in names:
            sample = draw_sample(name, SEEDS[0], is_skewed=False)
            selected, texts = rng.permutation(np.flatnonzero(sample.classes < 4)), datasets.load_texts(name)
            parts.append([texts[row] for row in sample.rows[selected]])
            factors.append(sample.classes[selected])
        space, labels = scatter_space(
            clustering.Corpus.from_texts(map("\n".join, zip(*parts, strict=True))), 4
        )
        residual = space.remove_partition(labels).scatter(4).assignments
        factors.sort(key=lambda factor: -normalized_mutual_info_score(factor, labels))
        scores = [
            normalized_mutual_info_score(factor, found) for found in (labels, residual) for factor in factors
        ]
        yield [" + ".join(names), *scores]


def iterate_timing_rows() -> Iterator[list[object]]:
    space, labels = scatter_space(datasets.load_corpus("arxiv-100k"))
    corpus, rows, examples = space.corpus, space.rows, np.flatnonzero(labels == 1)[:5]
    cards = np.where(labels < 0, labels.max() + 1, labels)
    classes = np.unique_inverse(datasets.load_classes("arxiv-100k", "group")).inverse_indices
    omitted_counts = itertools.count(1)
    actions = {
        "Scatter, for comparison": space.scatter,
        "Cards after a merge or a move": lambda: clustering.describe(corpus, rows, cards),
        "Split the largest card": lambda: space.scatter("auto", rows[labels == 0]),
        "Regroup with 20 corrections": lambda: simulate_corrections(space, labels, classes, 0),
        # Each repeat omits another row, so that it finds nothing in the cache.
        "Rank by five examples": lambda: steering.rank_by_examples(
            steering.FeatureSpace(corpus, rows[: -next(omitted_counts)]), examples, examples[:0]
        ),
        "Rank again after a mark": lambda: steering.rank_by_examples(space, examples[1:], examples[:1]),
        "Assign to three headings": lambda: steering.assign_to_headings(
            space, ["Galaxies", "Algebra", "Robots"]
        ),
        "Scatter with a word ignored and one stressed": lambda: space.reweight_words(
            ["model"], ["quantum"]
        ).scatter(),
        "Look past the groups": lambda: space.remove_partition(labels).scatter(),
    }
    for name, action in actions.items():
        yield [name, f"{measure_cpu_time(action, repeats=3)[0]:.2f}"]


def run_benchmark() -> None:
    print_table(
        f"Accuracy after {CORRECTION_COUNT} corrections",
        ["Corpus", "Scatter", "Moves alone", "Regrouped", "Gain ratio", "Runs made worse"],
        iterate_correction_rows(),
    )
    print_table(
        "More like these: average precision of the unmarked documents, by number of marks",
        [
            "Corpus",
            "Method",
            *(str(index * FEEDBACK_ROUND_SIZE) for index in range(FEEDBACK_ROUND_COUNT + 1)),
            "Marks unused",
            "Found by round",
        ],
        iterate_feedback_rows(),
    )
    print_table(
        "Looking past the groups: NMI with two independent subjects",
        ["Texts", "First, before", "Second, before", "First, after", "Second, after"],
        iterate_look_past_rows(),
    )
    print_table("Steering 100,000 abstracts", ["Action", "CPU seconds"], iterate_timing_rows())
