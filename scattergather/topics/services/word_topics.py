"""Drafting a tree by clustering the documents."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any

import clustering
from clustering.options import Options
from scattergather.accounts.models import User
from scattergather.core.jobs.models import Queue
from scattergather.core.jobs.services.runner import JobContext
from scattergather.core.languages import get_language_name
from scattergather.documents.bitmaps import to_bitmap, to_rows
from scattergather.documents.models import Collection
from scattergather.documents.services.indexing import open_index
from scattergather.embeddings.services import basis_selection
from scattergather.errors import UserError
from scattergather.exploration.sessions.models import Step
from scattergather.topics.models import TreeTask
from scattergather.topics.services.field_topics import check_field, partition_by_field
from scattergather.topics.services.tree_creation import DraftNode, create_tree_with_task, store_draft_nodes

if TYPE_CHECKING:
    from clustering.numerics.array_types import Integers

MAX_BREADTH, MAX_DEPTH, MIN_TOPIC_SIZE_LIMIT = 50, 6, 1_000_000
MIN_LANGUAGE_SHARE = 0.8


@dataclass(frozen=True)
class DraftParameters:
    breadth: int | None = None  # By default, one child for each subject found.
    depth: int = 2
    smallest: int | None = None  # By default 20, or fewer in a small collection.
    first_level: str = ""  # A field whose values make the top level.
    options: dict[str, Any] = field(default_factory=dict)
    by: str = ""  # One of BASES. By default, embeddings are used too if the collection has them.

    def __post_init__(self) -> None:
        Options.from_keywords(self.options)
        for name, value, minimum, maximum in (
            ("breadth", 2 if self.breadth is None else self.breadth, 2, MAX_BREADTH),
            ("depth", self.depth, 1, MAX_DEPTH),
            ("smallest topic", 1 if self.smallest is None else self.smallest, 1, MIN_TOPIC_SIZE_LIMIT),
        ):
            if not minimum <= value <= maximum:
                raise UserError(f"The {name} must be from {minimum} to {maximum:,}, not {value:,}.")


def get_default_min_topic_size(document_count: int) -> int:
    return max(2, min(20, document_count // 20))


def request_draft(
    collection: Collection,
    user: User,
    name: str,
    parameters: DraftParameters,
    step: Step | None = None,
    queue: Queue = Queue.BULK,
) -> TreeTask:
    if step and step.session.collection_id != collection.pk:
        raise UserError(f"Step {step.pk} belongs to another collection.")
    documents = step.members & collection.members if step else collection.members
    check_field(collection, parameters.first_level)
    basis_selection.resolve_basis(collection, documents, parameters.by, None)
    return create_tree_with_task(
        collection, user, name, TreeTask.Kind.DRAFT, queue, documents, **asdict(parameters)
    )


def draft_topics(task: TreeTask, context: JobContext) -> None:
    index, parameters, rows = (
        open_index(task.tree.collection),
        DraftParameters(**task.parameters),
        to_rows(task.documents),
    )
    min_topic_size, done_count = parameters.smallest or get_default_min_topic_size(len(rows)), 0

    basis = basis_selection.resolve_basis(task.tree.collection, task.documents, parameters.by, None)
    embedding_arguments = basis_selection.build_scatter_arguments(task.tree.collection, basis)

    def build_subtree(members: Integers, depth: int) -> list[DraftNode]:
        def report_progress(assigned_count: int, _: int) -> None:
            context.report_progress(
                f"Sorted {done_count + assigned_count:,} of {len(rows):,} documents",
                (done_count + assigned_count) / len(rows),
            )

        branches = clustering.build_hierarchy(
            index.corpus,
            parameters.breadth or "auto",
            depth,
            min_topic_size,
            members,
            report_progress,
            **embedding_arguments,
            **parameters.options,
        )
        return _build_nodes(index.corpus, members, branches)

    context.report_progress("Finding the broadest topics")
    if parameters.first_level:
        nodes = partition_by_field(index, rows, parameters.first_level, min_topic_size)
        for node in nodes:
            if parameters.depth > 1 and len(node.documents) >= 2 * min_topic_size:
                children = build_subtree(to_rows(node.documents), parameters.depth - 1)
                node.children = children if len(children) > 1 else []
            done_count += len(node.documents)
    else:
        nodes = build_subtree(rows, parameters.depth) if len(rows) else []
    if not nodes:
        raise UserError(f"None of these documents has words to draft a tree from ({len(rows):,} checked).")
    store_draft_nodes(task, context, nodes)


def _build_nodes(
    corpus: clustering.Corpus,
    rows: Integers,
    branches: Sequence[clustering.Branch],
    ancestor_languages: tuple[str, ...] = (),
) -> list[DraftNode]:
    """Convert `branches` to nodes.

    Documents in a minority language cluster together regardless of subject, so such a branch is labeled with
    its language.
    """
    from clustering.labels.headings import find_dominant_language

    main_languages, nodes = (*ancestor_languages, find_dominant_language(corpus, rows)[0]), []
    for branch in branches:
        language, share = find_dominant_language(corpus, branch.rows)
        is_foreign = language not in (*main_languages, "und") and share >= MIN_LANGUAGE_SHARE
        label = f"Documents in {get_language_name(language)}" if is_foreign else branch.cluster.label
        if not branch.cluster.wordless:
            children = (
                _build_nodes(corpus, branch.rows, branch.children, main_languages) if branch.children else []
            )
            nodes.append(DraftNode(label, to_bitmap(branch.rows), children, branch.cluster.terms))
    return nodes
