"""Problems in a tree, each with the action that fixes it if a single action can."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterator
from dataclasses import dataclass
from itertools import combinations
from statistics import median

from pyroaring import BitMap

from scattergather.core.text import format_count
from scattergather.topics.models import Tree, TreeTask
from scattergather.topics.services.actions import AnyAction
from scattergather.topics.services.actions.placements import FileAction
from scattergather.topics.services.actions.structure import MergeAction, RetireAction
from scattergather.topics.services.health_checks import list_unresolved_misfits
from scattergather.topics.snapshots import Snapshot, TopicState

MIN_OVERSIZE_THRESHOLD = 50
OVERSIZE_MEDIAN_FACTOR = 4
MAX_COMPARED_TOPICS = 20


@dataclass(frozen=True)
class HealthFinding:
    topics: list[int]
    detail: str = ""
    remedy: AnyAction | None = None
    document: int | None = None
    count: int = 1  # The number of affected items.


def collect_findings(
    tree: Tree, snapshot: Snapshot, check: TreeTask | None
) -> dict[str, list[HealthFinding]]:
    """Return findings by kind, most severe first. Results of `check` are included only if still valid."""
    members, check_result = tree.collection.members, (check and check.result) or {}
    members_by_topic = {topic.id: topic.members & members for _, topic in snapshot.walk_topics()}
    unfiled = members - snapshot.filed - snapshot.left_unfiled
    return {
        "unfiled": [
            HealthFinding([], f"{format_count(len(unfiled), 'document')} in no topic", count=len(unfiled))
        ]
        if unfiled
        else [],
        "empty": list(_find_empty_topics(snapshot, members)),
        "oversized": _find_oversized_topics(members_by_topic),
        "overlapping": _find_overlapping_topics(snapshot, members_by_topic, check_result.get("alike", [])),
        "duplicate_labels": list(_find_duplicate_labels(snapshot)),
        "misfits": [
            HealthFinding(
                [source, target],
                remedy=FileAction(documents=[number], within=source, topic=target),
                document=number,
            )
            for number, source, target in list_unresolved_misfits(tree, snapshot, check)
        ],
        "missing_notes": [
            HealthFinding([topic.id])
            for topic in _sort_by_depth(snapshot)
            if not (topic.scope_notes or topic.definitions)
        ],
    }


def _sort_by_depth(snapshot: Snapshot) -> list[TopicState]:
    return [topic for _, topic in sorted(snapshot.walk_topics(), key=lambda entry: entry[0])]


def _find_empty_topics(snapshot: Snapshot, members: BitMap) -> Iterator[HealthFinding]:
    """Yield one finding for each maximal subtree that contains none of `members`."""
    empty = {
        topic for topic, documents in snapshot.subtree_members.items() if not documents.intersect(members)
    }
    for _, topic in snapshot.walk_topics():
        if topic.id in empty and topic.parent not in empty:
            descendant_count = sum(1 for _ in snapshot.walk_topics(topic.id))
            detail = f"with {format_count(descendant_count, 'narrower topic')}" if descendant_count else ""
            yield HealthFinding(
                [topic.id], detail, RetireAction(topic=topic.id, with_narrower=bool(descendant_count))
            )


def _find_oversized_topics(members_by_topic: dict[int, BitMap]) -> list[HealthFinding]:
    sizes = {topic: len(documents) for topic, documents in members_by_topic.items() if documents}
    if not sizes:
        return []
    limit = max(
        MIN_OVERSIZE_THRESHOLD, min(OVERSIZE_MEDIAN_FACTOR * median(sizes.values()), sum(sizes.values()) / 2)
    )
    largest = sorted(sizes, key=lambda topic: -sizes[topic])
    return [
        HealthFinding([topic], format_count(sizes[topic], "document"))
        for topic in largest
        if sizes[topic] > limit
    ]


def _find_overlapping_topics(
    snapshot: Snapshot, members_by_topic: dict[int, BitMap], similar_pairs: list[list[float]]
) -> list[HealthFinding]:
    details = {}
    for (topic_id, other_id), shared_count in _count_shared_documents(members_by_topic).most_common():
        if 2 * shared_count >= min(len(members_by_topic[topic_id]), len(members_by_topic[other_id])):
            details[topic_id, other_id] = f"{format_count(shared_count, 'document')} in both"
    for first, second, cosine in similar_pairs:
        if (pair := (int(first), int(second)))[0] in members_by_topic and pair[1] in members_by_topic:
            details.setdefault(pair, f"words {cosine:.0%} alike")
    groups: dict[int, tuple[list[int], str]] = {}
    for pair, detail in details.items():
        # A topic joins a group only if it overlaps every member, which prevents transitive chaining.
        topic_id, other_id = sorted(pair, key=lambda topic: topic not in groups)
        topics = groups[topic_id][0] if topic_id in groups else [topic_id]
        if other_id not in groups and all(
            _is_overlapping(snapshot, details, member_id, other_id) for member_id in topics
        ):
            groups[topic_id] = groups[other_id] = groups.get(topic_id, (topics, detail))
            topics.append(other_id)
    return [
        _build_merge_finding(snapshot, list(topics), detail)
        for key, (topics, detail) in groups.items()
        if key == topics[0]
    ]


def _is_overlapping(
    snapshot: Snapshot, pairs: Container[tuple[int, int]], topic_id: int, other_id: int
) -> bool:
    is_paired = (topic_id, other_id) in pairs or (other_id, topic_id) in pairs
    return (
        is_paired
        and topic_id not in snapshot.get_ancestors(other_id)
        and other_id not in snapshot.get_ancestors(topic_id)
    )


def _count_shared_documents(members_by_topic: dict[int, BitMap]) -> Counter[tuple[int, int]]:
    seen, repeated = BitMap(), BitMap()
    for documents in members_by_topic.values():
        repeated |= seen & documents
        seen |= documents
    topics_by_document = defaultdict(list)
    for topic in sorted(members_by_topic):
        for number in members_by_topic[topic] & repeated:
            topics_by_document[number].append(topic)
    return Counter(
        pair
        for topics in topics_by_document.values()
        for pair in combinations(topics[:MAX_COMPARED_TOPICS], 2)
    )


def _find_duplicate_labels(snapshot: Snapshot) -> Iterator[HealthFinding]:
    topics_by_label = defaultdict(list)
    for _, topic in snapshot.walk_topics():
        for language, label in topic.labels.items():
            topics_by_label[language or snapshot.language, " ".join(label.casefold().split())].append(
                topic.id
            )
    reported = set()
    for (language, _), topics in topics_by_label.items():
        if len(distinct := tuple(dict.fromkeys(topics))) > 1 and distinct not in reported:
            reported.add(distinct)
            yield _build_merge_finding(
                snapshot,
                list(distinct[:MAX_COMPARED_TOPICS]),
                "" if language == snapshot.language else f"in the language {language}",
            )


def _build_merge_finding(snapshot: Snapshot, topics: list[int], detail: str) -> HealthFinding:
    """Return a finding whose remedy merges `topics` into the largest of them, which is listed first."""
    topics.sort(key=lambda topic: -len(snapshot.subtree_members[topic]))
    return HealthFinding(topics, detail, MergeAction(topics=topics[1:], into=topics[0]))
