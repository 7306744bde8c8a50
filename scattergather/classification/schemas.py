"""Request and response schemas of the classification API."""

from datetime import datetime

from ninja import Field, Schema

from scattergather.classification.models import ClassificationBatch, ProposedTopic
from scattergather.core.web.schemas import RequestBody
from scattergather.topics.services.actions.base import NonNegativeInt32


class ChoiceOut(Schema):
    topic: int
    confidence: float = Field(description="The probability that this topic is correct, from 0 to 1.")
    words: list[str] = Field(description="The document's words that contribute most to the prediction.")


class PendingDocumentOut(Schema):
    number: int
    id: str
    title: str
    filed_at: list[int] = Field(description="Its current topics, if it is pending because its text changed.")
    unfamiliar: bool = Field(description="Whether it is unlike every topic.")
    near_subject: bool = Field(description="Whether it is a borderline member of a proposed subject.")
    suggestions: list[ChoiceOut]


class ProposedTopicOut(Schema):
    id: int
    label: str
    terms: list[str]
    parent: int | None
    size: int
    typical: list[int]

    @staticmethod
    def resolve_size(proposal: ProposedTopic) -> int:
        return len(proposal.documents)


class GrownTopicOut(Schema):
    topic: int
    size: int
    arrived: int


class InboxOut(Schema):
    status: str = Field(description="Of the latest filing: pending, done or failed.")
    error: str
    round: int
    waiting: int = Field(description="The number of pending documents, including proposed subjects.")
    matching: int
    documents: list[PendingDocumentOut]
    subjects: list[ProposedTopicOut]
    grown: list[GrownTopicOut]


class BatchOut(Schema):
    id: int
    created_at: datetime
    filed: int
    waiting: int
    undone: bool

    @staticmethod
    def resolve_filed(batch: ClassificationBatch) -> int:
        return len(batch.filed)


class TriageResultOut(Schema):
    version: int = Field(description="The tree's new version, by which the edit can be undone.")
    summary: str
    topic: int | None = None


class DecisionIn(RequestBody):
    document: NonNegativeInt32
    topic: NonNegativeInt32 | None = Field(
        description="Null leaves it unfiled, or a changed document where it is."
    )


class DecisionsIn(RequestBody):
    decisions: list[DecisionIn]


class AcceptIn(RequestBody):
    topic: NonNegativeInt32 | None = Field(None, description="Only those whose best suggestion this is.")
    least: float = Field(0, ge=0, le=1, description="Only those with at least this confidence.")
    round: NonNegativeInt32 | None = Field(
        None, description="Refuse if the suggestions have changed since this round."
    )


class ReclassifyIn(RequestBody):
    unfiled: bool = Field(
        False, description="Also include the unfiled documents that are older than the tree."
    )


class ProposedTopicIn(RequestBody):
    label: str | None = Field(None, description="By default the proposed one.")
    parent: NonNegativeInt32 | None = Field(
        None, description="By default the proposed one; 0 is the top level."
    )


class TextIn(RequestBody):
    text: str


class PredictedTopicOut(Schema):
    topic: int
    path: str
    uri: str
    confidence: float


class SuggestedTopicOut(PredictedTopicOut):
    words: list[str]


class ClassifiedOut(Schema):
    id: str
    title: str
    filed: PredictedTopicOut | None = Field(
        description="Where an import would file it. Null if it would be pending."
    )
    unfamiliar: bool
    suggestions: list[SuggestedTopicOut]


class ClassificationOut(Schema):
    documents: list[ClassifiedOut]
    problems: list[str]
