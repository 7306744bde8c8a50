"""Template contexts for the editor's detail pane."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from pyroaring import BitMap

from clustering import join
from scattergather.accounts.requests import Request
from scattergather.core.web.requests import get_integer
from scattergather.errors import READABLE_ERRORS, ConflictError
from scattergather.exploration.annotations.services.access import get_authorized_reader
from scattergather.exploration.annotations.services.marks import VisibleMarks
from scattergather.exploration.steps.services.cards import load_headings
from scattergather.exploration.steps.services.document_list import build_document_list
from scattergather.topics.models import Tree, TreeTask
from scattergather.topics.services import topic_documents, topic_summaries
from scattergather.topics.services.actions.structure import MergeAction
from scattergather.topics.snapshots import MATCH_KINDS, Snapshot, TopicState, TopicStatus

DOCUMENT_PAGE_SIZE = 25
MAX_OVERVIEW_BRANCHES = 10
GROUP_CHOICES = (2, 3, 4, 5, 6, 8, 10, 12, 16, 20)

TemplateContext = dict[str, Any]


def build_overview_context(request: Request, tree: Tree, snapshot: Snapshot) -> TemplateContext:
    members, ratified_count = tree.collection.members, _count_ratified(snapshot.live.values())
    sizes = {
        root_id: snapshot.subtree_members[root_id].intersection_cardinality(members)
        for root_id in snapshot.get_children(None)
    }
    largest = sorted(sizes, key=lambda root_id: -sizes[root_id])[:MAX_OVERVIEW_BRANCHES]
    return _build_merge_context(request, tree, snapshot, None) | {
        "ratified": ratified_count,
        "unratified": len(snapshot.live) - ratified_count,
        "branches": [_build_branch_context(snapshot, root_id, sizes[root_id]) for root_id in largest],
        "filed": len(members & snapshot.filed),
        "waiting": len(members - snapshot.filed - snapshot.left_unfiled),
    }


def _build_branch_context(snapshot: Snapshot, root_id: int, size: int) -> TemplateContext:
    topics = [snapshot.topics[root_id], *(topic for _, topic in snapshot.walk_topics(root_id))]
    return {
        "id": root_id,
        "label": snapshot.get_label(root_id),
        "size": size,
        "topics": len(topics),
        "ratified": _count_ratified(topics),
    }


def _count_ratified(topics: Iterable[TopicState]) -> int:
    return sum(topic.status == TopicStatus.RATIFIED for topic in topics)


def build_topic_context(request: Request, tree: Tree, snapshot: Snapshot, topic_id: int) -> TemplateContext:
    topic, view = snapshot.topics[topic_id], request.GET.get("view", "documents")
    context: TemplateContext = {
        "topic": topic,
        "selected": topic_id,
        "view": view,
        "uri": snapshot.get_uri(topic_id),
        "broader": snapshot.get_path(topic_id)[:-1],
        "narrower": snapshot.get_children(topic_id),
        "size": len(topic_documents.get_topic_documents(tree.collection, snapshot, topic_id)),
        "own": len(topic.members & tree.collection.members),
        "all_narrower": [descendant.id for _, descendant in snapshot.walk_topics(topic_id)][::-1],
        "matches": [*topic.matches, (MATCH_KINDS[0], "")],
        "match_kinds": MATCH_KINDS,
        "terms": (),
    }
    context["wording"], *context["translations"] = _list_translations(snapshot, topic)
    with suppress(ConflictError):  # A topic can be edited while the index is rebuilt.
        context["terms"] = topic_summaries.get_distinctive_terms(tree.collection, snapshot, topic_id)
    if view == "twins":
        return context | _build_merge_context(
            request, tree, snapshot, topic_id if context["narrower"] else topic.parent
        )
    if view == "description":
        return context
    return context | build_documents_context(
        request, tree, snapshot, topic_id, [term.text for term in context["terms"]]
    )


def _list_translations(snapshot: Snapshot, topic: TopicState) -> list[TemplateContext]:
    """Return the texts of `topic` per language, starting with the language of its displayed label."""
    primary_language = topic.get_label_language(snapshot.language)
    return [
        {
            "language": tag,
            "label": topic.labels.get(tag, ""),
            "alternatives": "\n".join(topic.alt_labels.get(tag, [])),
            "definition": topic.definitions.get(tag, ""),
            "note": topic.scope_notes.get(tag, ""),
        }
        for tag in dict.fromkeys(
            [primary_language, *sorted({*topic.labels, *topic.alt_labels, *topic.scope_notes})]
        )
    ]


def build_documents_context(
    request: Request, tree: Tree, snapshot: Snapshot, topic_id: int, terms: list[str] | None = None
) -> TemplateContext:
    query, show = request.GET.get("q", "").strip(), request.GET.get("show", "")
    context: TemplateContext = {"selected": topic_id, "query": query, "show": show}
    marks = VisibleMarks(get_authorized_reader(request.user, tree.collection.slug))

    def load_placements(numbers: list[int]) -> dict[int, TemplateContext]:
        return {
            number: {
                "pinned": number in snapshot.pinned_documents,
                "topics": [other_id for other_id in topics_by_document if other_id != topic_id],
            }
            for number, topics_by_document in snapshot.get_topics_by_document(BitMap(numbers)).items()
        }

    try:
        numbers = topic_documents.list_document_numbers(tree.collection, snapshot, topic_id, query, show)
        document_list = build_document_list(
            request, marks, numbers, query or terms or [], load_placements, DOCUMENT_PAGE_SIZE
        )
    except READABLE_ERRORS as error:
        return context | {"problem": error}
    return context | {"documents": document_list}


def _build_merge_context(
    request: Request, tree: Tree, snapshot: Snapshot, parent: int | None
) -> TemplateContext:
    k = get_integer(request.GET, "k", join.DEFAULT_K)
    l = min(k, get_integer(request.GET, "l", join.DEFAULT_L))
    context: TemplateContext = {"k": k, "l": l, "twins_of": parent}
    try:
        groups = topic_summaries.suggest_merges(tree.collection, snapshot, parent, k, l)
    except READABLE_ERRORS as error:
        return context | {"problem": error}
    return context | {
        "twins": [
            (suggestion, MergeAction(topics=suggestion.topics[1:], into=suggestion.topics[0]))
            for suggestion in groups
        ]
    }


def build_preview_context(tree: Tree, snapshot: Snapshot, task: TreeTask) -> TemplateContext:
    assert task.result is not None
    parts = task.result["parts"]
    example_numbers = [number for part in parts for number in part["typical"]]
    headings = load_headings(tree.collection, example_numbers)
    for part in parts:
        part["titles"] = [headings[number] for number in part["typical"] if number in headings]
    topic_id = task.parameters.get("topic")
    return {
        "errand": task,
        "parts": parts,
        "selected": topic_id,
        "topic": snapshot.topics.get(topic_id),
        "group_choices": sorted({*GROUP_CHOICES, task.parameters.get("groups", 2)}),
    }
