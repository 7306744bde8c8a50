"""Request and response schemas of the topic tree API."""

from datetime import datetime
from typing import Any, Literal

from ninja import Field, Schema

from scattergather.core.web.schemas import RequestBody
from scattergather.topics.models import Operation, Proposal, TreeTask
from scattergather.topics.services import operation_log, splits, word_topics
from scattergather.topics.services.actions import AnyAction
from scattergather.topics.services.actions.base import NonNegativeInt32


class TreeOut(Schema):
    id: int
    name: str
    slug: str
    language: str
    uri_base: str
    released: bool
    version: int


class CreatedTree(TreeOut):
    warnings: list[str] = Field(description="The defects that were repaired in the scheme.")


class NewTree(RequestBody):
    name: str = Field("", description="Required, unless a SKOS scheme supplies its own name.")
    scheme: str | None = Field(None, description="SKOS or an indented list. Without it the tree is empty.")


class NewDraft(RequestBody):
    name: str
    step: NonNegativeInt32 | None = Field(None, description="Draft from this step's documents only.")
    breadth: int | None = Field(None, description="By default, one subtopic for each subject found.")
    depth: int = word_topics.DraftParameters.depth
    smallest: NonNegativeInt32 | None = None
    first_level: str = Field("", description="A field, such as language, whose values make the top level.")
    options: dict[str, Any] = Field({}, description="The same options as for a scatter.")
    by: str = Field("", description="words, meaning or both. By default both, if there are embeddings.")
    from_field: str = Field(
        "", description="Create a topic for each value of this field instead of clustering."
    )


class TreeChanges(RequestBody):
    name: str | None = None
    language: str | None = None
    uri_base: str | None = None


class KeepClustersIn(RequestBody):
    step: NonNegativeInt32
    clusters: list[NonNegativeInt32]
    parent: NonNegativeInt32 | None = None


class TopicOut(Schema):
    id: int
    uri: str
    label: str
    status: Literal["proposed", "ratified", "retired"]
    successor: int | None
    parent: int | None
    extra_parents: list[int]
    labels: dict[str, str]
    alt_labels: dict[str, list[str]]
    scope_notes: dict[str, str]
    notation: str
    related: list[int]
    matches: list[list[str]]
    named_by_person: bool
    size: int = Field(description="Documents at it or below it.")
    own_size: int


class TopicsOut(Schema):
    version: int
    unfiled: int
    topics: list[TopicOut]


class TopicDetailOut(TopicOut):
    children: list[int]
    terms: list[str]
    suggested_names: list[str]


class FiledDocumentOut(Schema):
    id: str
    number: int
    title: str
    topics: list[int]
    pinned: bool


class FiledDocumentPage(Schema):
    total: int
    documents: list[FiledDocumentOut]


class MergeSuggestionOut(Schema):
    topics: list[int]
    words: list[str]
    size: int


class NewSplit(RequestBody):
    groups: int = splits.DEFAULT_GROUP_COUNT
    with_pinned: bool = False


class TreeTaskOut(Schema):
    id: int
    tree: int = Field(validation_alias="tree_id")
    kind: str
    status: Literal["pending", "done", "failed"]
    error: str
    parts: list[dict[str, Any]] = Field(description="A split's groups, or the suggestions for each topic.")

    @staticmethod
    def resolve_parts(task: TreeTask) -> list[dict[str, Any]]:
        parts = (task.result or {}).get("parts", [])
        return [{name: value for name, value in part.items() if name != "documents"} for part in parts]


class NewEdit(RequestBody):
    edit: AnyAction
    seen: NonNegativeInt32 | None = Field(
        None, description="The tree version that you read. Later changes are not overwritten."
    )


class RestoreIn(RequestBody):
    version: NonNegativeInt32


class OperationOut(Schema):
    version: int = Field(validation_alias="number")
    author: str
    created_at: datetime
    kind: str
    summary: str
    automatic: bool
    reverted: bool
    documents: int

    @staticmethod
    def resolve_author(operation: Operation) -> str:
        return operation_log.format_operation_author(operation)


class EditOut(Schema):
    version: int
    summary: str | None = Field(description="Null if nothing changed.")
    added: list[int] = Field([], description="The ids of new topics.")


class FindingOut(Schema):
    kind: str
    topics: list[int]
    detail: str
    document: int | None
    remedy: dict[str, Any] | None = Field(description="An edit that would fix it.")


class HealthOut(Schema):
    checked: bool = Field(
        description="Whether misfits and similar topics come from a check of the current version."
    )
    counts: dict[str, int]
    findings: list[FindingOut]


class EffectOut(Schema):
    summary: str
    text: str
    topics: int
    documents: int
    obstacle: str


class NewProposal(RequestBody):
    edit: AnyAction
    reason: str = ""


class ProposalReviewIn(RequestBody):
    accept: bool
    comment: str = ""


class ProposalOut(Schema):
    id: int
    author: str
    created_at: datetime
    edit: dict[str, Any] = Field(validation_alias="action")
    summary: str
    reason: str
    status: str
    reviewer: str | None
    comment: str

    @staticmethod
    def resolve_author(proposal: Proposal) -> str:
        return operation_log.format_author(proposal.author)

    @staticmethod
    def resolve_reviewer(proposal: Proposal) -> str | None:
        return operation_log.format_author(proposal.reviewer) if proposal.reviewed_at else None
