"""Statistics of a topic's documents: terms, suggested labels, typicality and merge suggestions."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING

from pyroaring import BitMap, FrozenBitMap

from clustering import join as engine
from scattergather.documents.bitmaps import to_rows, union_bitmaps
from scattergather.documents.models import Collection
from scattergather.documents.services.indexing import open_index
from scattergather.topics.snapshots import Snapshot

if TYPE_CHECKING:
    from clustering.corpus import Corpus
    from clustering.labels import Card, Term
    from clustering.labels.headings import HeadingCandidate
    from clustering.numerics.array_types import Integers

MAX_COMPARED_SIBLINGS = 16
MAX_JOINED_SIBLINGS = 500
MAX_PROFILED_SIBLINGS = 50
CENTROID_SAMPLE_SIZE = 100
MAX_LEADING_PHRASES, MIN_NOTE_PHRASE_SHARE = 3, 0.03

DocumentGroups = tuple[FrozenBitMap, ...]


@dataclass(frozen=True)
class MergeSuggestion:
    topics: list[int]  # The largest first.
    words: tuple[str, ...]
    size: int


@dataclass(frozen=True)
class TopicProfile:
    names: tuple[str, ...]  # Best first.
    terms: tuple[str, ...]
    nearest_sibling: int | None
    sibling_terms: tuple[str, ...]


def get_distinctive_terms(collection: Collection, snapshot: Snapshot, topic: int) -> tuple[Term, ...]:
    """Return the terms that distinguish `topic` from its siblings."""
    groups, group_index = _build_comparison_groups(collection, snapshot, topic)
    return (
        _compute_cards(collection, open_index(collection).name, groups)[group_index].terms if groups else ()
    )


def load_profiles(
    collection: Collection, snapshot: Snapshot, topics: Iterable[int]
) -> dict[int, TopicProfile]:
    """Return the profile of each of `topics` that is live and has visible documents."""
    members, profiles = collection.members, dict[int, TopicProfile]()
    requested = {
        topic
        for topic in topics
        if topic in snapshot.live and snapshot.subtree_members[topic].intersect(members)
    }
    for parent in {snapshot.topics[topic].parent for topic in requested}:
        siblings = [
            topic
            for topic in snapshot.get_children(parent)
            if snapshot.subtree_members[topic].intersect(members)
        ]
        # Batches of nearly equal size bound the work, and leave no topic without siblings to compare with.
        batch_count = math.ceil(len(siblings) / MAX_PROFILED_SIBLINGS)
        for index in range(batch_count):
            batch = sorted(
                siblings[index * len(siblings) // batch_count : (index + 1) * len(siblings) // batch_count]
            )
            if requested.intersection(batch):
                groups = [snapshot.subtree_members[topic] & members for topic in batch]
                if len(groups) == 1 and (remainder := members - groups[0]):
                    groups.append(remainder)
                profiles |= _compute_profiles(
                    collection, open_index(collection).name, tuple(batch), tuple(map(FrozenBitMap, groups))
                )
    return {topic: profiles[topic] for topic in requested}


@lru_cache(256)
def _compute_profiles(
    collection: Collection, index_name: str, topics: tuple[int, ...], groups: DocumentGroups
) -> dict[int, TopicProfile]:
    """Return the profiles of `topics`, whose documents are the first of `groups`."""
    from clustering.labels.headings import find_heading_candidates

    corpus = open_index(collection).corpus
    samples = _sample_groups(corpus, groups)
    headings = find_heading_candidates(corpus, samples, list(map(len, groups)))
    terms = list(map(_select_note_terms, headings))
    return {
        topics[index]: TopicProfile(
            tuple(filter(None, headings[index].list_suggestions())),
            terms[index],
            None if nearest is None else topics[nearest],
            () if nearest is None else terms[nearest],
        )
        for index, nearest in enumerate(_find_nearest_groups(corpus, samples[: len(topics)]))
    }


def _select_note_terms(heading: HeadingCandidate) -> tuple[str, ...]:
    """Return terms that read well in a sentence: complete noun phrases first, then other complete terms."""
    from clustering.labels.naming import can_stand_alone
    from clustering.labels.terms import choose_terms

    complete = list(filter(can_stand_alone, heading.candidates)) or heading.candidates
    phrases = [part for part in complete if len(part.terms) > 1 and part.share >= MIN_NOTE_PHRASE_SHARE]
    leading = choose_terms(phrases)[:MAX_LEADING_PHRASES]
    return tuple(
        part.text
        for part in choose_terms(
            [part for part in complete if all(part is not other for other in leading)], leading
        )
    )


def _find_nearest_groups(corpus: Corpus, samples: list[Integers]) -> list[int | None]:
    """Return for each of `samples` the index of the other with the closest centroid, or None."""
    import numpy as np

    from clustering.options import Options
    from clustering.vectors.matrix import normalize_rows
    from clustering.vectors.weighting import TermVectorizer

    samples = [rows[:CENTROID_SAMPLE_SIZE] for rows in samples]
    rows, labels = np.concatenate(samples), np.repeat(np.arange(len(samples)), list(map(len, samples)))
    vectors = TermVectorizer.fit(corpus.counts, rows, Options(), 1).transform(corpus.counts, rows)
    centroids = normalize_rows(vectors.sum_by_label(labels, len(samples)))
    cosines = centroids @ centroids.T
    np.fill_diagonal(cosines, 0)
    # Without this correction, the most general group would be the nearest to all others.
    scores = np.where(cosines > 0, cosines - cosines.mean(axis=0), -np.inf)
    return [int(row.argmax()) if np.isfinite(row.max()) else None for row in scores]


def _build_comparison_groups(
    collection: Collection, snapshot: Snapshot, topic: int
) -> tuple[DocumentGroups, int]:
    """Return the document groups to compare, and the index of the group of `topic`.

    The other groups are its largest siblings or, if it has none, the rest of the collection.
    """
    members = collection.members
    if topic not in snapshot.live or not snapshot.subtree_members[topic].intersect(members):
        return (), 0
    siblings = sorted(
        snapshot.get_children(snapshot.topics[topic].parent),
        key=lambda topic_id: -len(snapshot.subtree_members[topic_id]),
    )
    compared_ids = sorted(
        topic_id
        for topic_id in {topic, *siblings[:MAX_COMPARED_SIBLINGS]}
        if snapshot.subtree_members[topic_id].intersect(members)
    )
    groups = [snapshot.subtree_members[topic_id] & members for topic_id in compared_ids]
    if len(groups) == 1 and (remainder := members - groups[0]):
        groups.append(remainder)
    return tuple(map(FrozenBitMap, groups)), compared_ids.index(topic)


def _sample_groups(corpus: Corpus, groups: DocumentGroups) -> list[Integers]:
    from clustering.labels import SAMPLE_SIZE
    from clustering.numerics.sampling import sample_by_hash

    members = [to_rows(BitMap(group)) for group in groups]
    return [rows[sample_by_hash(corpus.hashes[rows], SAMPLE_SIZE, distinct=False)] for rows in members]


@lru_cache(128)  # Siblings share one entry, which keeps keyboard navigation fast.
def _compute_cards(collection: Collection, index_name: str, groups: DocumentGroups) -> list[Card]:
    from clustering.labels import build_cards

    corpus = open_index(collection).corpus
    return build_cards(corpus, _sample_groups(corpus, groups), list(map(len, groups)))


def sort_by_typicality(collection: Collection, documents: BitMap) -> Integers:
    return _compute_typicality_order(collection, open_index(collection).name, FrozenBitMap(documents))


@lru_cache(32)
def _compute_typicality_order(collection: Collection, index_name: str, documents: FrozenBitMap) -> Integers:
    from clustering.analysis.profiles import compute_typicality

    rows = to_rows(BitMap(documents))
    return (
        rows[(-compute_typicality(open_index(collection).corpus, rows)).argsort(kind="stable")]
        if documents
        else rows
    )


def suggest_merges(
    collection: Collection,
    snapshot: Snapshot,
    parent: int | None,
    k: int = engine.DEFAULT_K,
    l: int = engine.DEFAULT_L,
) -> list[MergeSuggestion]:
    """Return the groups that the k/l join finds among the largest children of `parent`."""
    engine.validate_join_parameters(k, l)
    members = collection.members
    members_by_topic = {
        child: documents
        for child in snapshot.get_children(parent)
        if (documents := snapshot.subtree_members[child] & members)
    }
    if len(members_by_topic) < 2:
        return []
    topics = sorted(members_by_topic, key=lambda child: -len(members_by_topic[child]))[:MAX_JOINED_SIBLINGS]
    word_lists = _compute_word_lists(
        collection,
        open_index(collection).name,
        tuple(FrozenBitMap(members_by_topic[topic_id]) for topic_id in topics),
    )
    groups = [
        ([topics[group_index] for group_index in joined.clusters], joined.words)
        for joined in engine.join(word_lists, k, l)
    ]
    return [
        MergeSuggestion(
            topic_ids, words, len(union_bitmaps(members_by_topic[topic_id] for topic_id in topic_ids))
        )
        for topic_ids, words in groups
        if len(topic_ids) > 1
    ]


@lru_cache(16)
def _compute_word_lists(collection: Collection, index_name: str, groups: DocumentGroups) -> list[list[str]]:
    from clustering.join_words import find_join_words

    return find_join_words(
        open_index(collection).corpus, [to_rows(BitMap(group)) for group in groups], engine.MAX_K
    )
