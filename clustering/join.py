"""The k/l join from section 6 of Boley's paper, which merges clusters that share frequent words."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from numbers import Integral

from clustering.errors import ClusteringError

MAX_K = 100
DEFAULT_K = 10
DEFAULT_L = 4


@dataclass(frozen=True)
class Joined:
    """Indices of joined clusters and the words they share, which are empty for a single cluster."""

    clusters: tuple[int, ...]
    words: tuple[str, ...]


def validate_join_parameters(k: int, l: int) -> None:
    """Raise `ClusteringError` unless `k` and `l` are integers with 1 <= l <= k <= MAX_K."""
    if not _is_positive_integer_up_to(MAX_K, k):
        raise ClusteringError(f"k, the number of words compared, must be a whole number from 1 to {MAX_K}.")
    if not _is_positive_integer_up_to(k, l):
        raise ClusteringError(
            f"l, the number of words that must coincide, must be a whole number from 1 to k ({k})."
        )


def join(word_lists: Sequence[Sequence[str]], k: int = DEFAULT_K, l: int = DEFAULT_L) -> list[Joined]:
    """Return the transitive groups of clusters that share at least `l` of their top `k` words.

    `word_lists[c]` lists the words of cluster c, most frequent first. Every cluster is in exactly one group,
    and groups are ordered by their first cluster.
    """
    validate_join_parameters(k, l)
    ranks = [{word: rank for rank, word in enumerate(words[:k])} for words in word_lists]
    roots = list(range(len(ranks)))
    shared_words: list[set[str]] = [set() for _ in ranks]
    for first, second in combinations(range(len(ranks)), 2):
        shared = ranks[first].keys() & ranks[second].keys()
        if len(shared) < l:
            continue
        shared_words[first] |= shared
        shared_words[second] |= shared
        kept, dropped = sorted((roots[first], roots[second]))
        if kept != dropped:
            roots = [kept if root == dropped else root for root in roots]

    groups: dict[int, list[int]] = {}
    for cluster, root in enumerate(roots):
        groups.setdefault(root, []).append(cluster)
    return [
        Joined(tuple(group), _rank_shared_words(group, shared_words, ranks, k)) for group in groups.values()
    ]


def _is_positive_integer_up_to(maximum: int, value: object) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool) and 1 <= int(value) <= maximum


def _rank_shared_words(
    group: list[int], shared_words: list[set[str]], ranks: list[dict[str, int]], k: int
) -> tuple[str, ...]:
    """Return the shared words of `group`, ordered by their summed rank scores."""
    scores: dict[str, int] = {}
    for cluster in group:
        for word in shared_words[cluster]:
            scores[word] = scores.get(word, 0) + k - ranks[cluster][word]
    return tuple(sorted(scores, key=lambda word: (-scores[word], word)))
