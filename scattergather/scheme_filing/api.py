"""Reading and applying a filing preview, which `POST /trees/{tree_id}/suggestions` starts."""

from typing import Annotated, Any, Literal

from ninja import Field, Query, Router, Schema

from scattergather.accounts.requests import ApiRequest
from scattergather.core.web.pagination import Limit, Offset, slice_items
from scattergather.core.web.schemas import RequestBody
from scattergather.documents.services.access import Role
from scattergather.scheme_filing.services import decisions
from scattergather.scheme_filing.services.presentation import (
    FilingPreview,
    SuggestedDocument,
    get_preview_task,
)
from scattergather.topics.models import TreeTask
from scattergather.topics.schemas import EditOut, TreeTaskOut
from scattergather.topics.services import suggestion_tables
from scattergather.topics.services.access import get_authorized_tree
from scattergather.topics.services.actions.base import NonNegativeInt32
from scattergather.topics.services.actions.descriptions import MAX_ENTRY_COUNT
from scattergather.topics.services.snapshot_cache import load_snapshot

router = Router(tags=["topic trees"])

PREVIEW_PATH = "/trees/{int:tree_id}/suggestions/{int:errand_id}"
_LengthLimit = Field(max_length=MAX_ENTRY_COUNT)


class PreviewOptions(Schema):
    cutoff: float = Field(
        suggestion_tables.DEFAULT_CUTOFF / 100,
        ge=suggestion_tables.MIN_CUTOFF / 100,
        le=suggestion_tables.MAX_CUTOFF / 100,
        description="The minimum confidence of a placement, rounded to hundredths.",
    )
    max_subjects: int = Field(suggestion_tables.DEFAULT_MAX_SUBJECTS, description="Per document.")
    exclude: list[NonNegativeInt32] = Field([], description="Topics under which nothing is filed.")

    def to_selection_options(self) -> suggestion_tables.SelectionOptions:
        return suggestion_tables.SelectionOptions(
            round(100 * self.cutoff), self.max_subjects, frozenset(self.exclude)
        )


class FeedbackIn(RequestBody):
    answers: Annotated[dict[NonNegativeInt32, NonNegativeInt32 | None], _LengthLimit] = Field(
        {}, description="A topic by document number, or null if no heading fits. They are pinned."
    )
    synonyms: Annotated[dict[NonNegativeInt32, Annotated[list[str], _LengthLimit]], _LengthLimit] = Field(
        {}, description="Alternative labels to add, by topic."
    )
    new_topics: dict[NonNegativeInt32, str] = Field({}, description="Labels by index of the proposed topic.")

    def to_feedback(self) -> decisions.Feedback:
        return decisions.Feedback(self.answers, self.synonyms, self.new_topics)


class FilingIn(FeedbackIn, PreviewOptions):
    refer_doubtful: bool = Field(True, description="Send the doubtful documents to the inbox.")


class FilingQuestionOut(Schema):
    document: int
    title: str
    topics: list[int] = Field(description="The likeliest first.")
    similar_count: int


class FilingProposalOut(Schema):
    index: int
    label: str
    terms: list[str]
    titles: list[str]
    size: int


class FilingPreviewOut(Schema):
    filed_count: int
    placement_count: int
    doubtful_count: int
    unmatched_count: int
    questions: list[FilingQuestionOut]
    proposed_topics: list[FilingProposalOut]


class SuggestedDocumentOut(Schema):
    number: int
    title: str
    confidence: float


class SynonymOut(Schema):
    text: str
    documents: int = Field(description="The number that contain it and none of the heading's labels.")


class FilingHeadingOut(Schema):
    topic: int
    label: str
    filed_count: int
    doubtful_count: int
    mention_share: float = Field(description="The share of its suggestions that contain one of its labels.")
    flag: Literal["empty", "unmentioned"] | None
    examples: list[SuggestedDocumentOut]
    synonyms: list[SynonymOut]


class FilingHeadings(Schema):
    total: int
    topics: list[FilingHeadingOut]


def _load_preview(request: ApiRequest, tree_id: int, task_id: int, options: PreviewOptions) -> FilingPreview:
    tree = get_authorized_tree(request.auth, tree_id, Role.VIEWER)
    return FilingPreview(get_preview_task(tree, task_id), load_snapshot(tree), options.to_selection_options())


@router.get(PREVIEW_PATH, operation_id="get_filing_preview", response=FilingPreviewOut)
def get_filing_preview(
    request: ApiRequest, tree_id: int, errand_id: int, options: Query[PreviewOptions]
) -> dict[str, Any]:
    """Return what filing with these options would do, the questions and the proposed topics."""
    preview = _load_preview(request, tree_id, errand_id, options)
    return {
        "filed_count": len(preview.filed),
        "placement_count": preview.placement_count,
        "doubtful_count": len(preview.doubtful),
        "unmatched_count": len(preview.unmatched),
        "questions": preview.questions,
        "proposed_topics": preview.proposed_topics,
    }


@router.get(PREVIEW_PATH + "/headings", operation_id="list_filing_headings", response=FilingHeadings)
def list_filing_headings(
    request: ApiRequest,
    tree_id: int,
    errand_id: int,
    options: Query[PreviewOptions],
    flag: Literal["", "empty", "unmentioned"] = "",
    q: str = "",
    offset: Offset = 0,
    limit: Limit = 100,
) -> dict[str, Any]:
    """List the headings, those with the most suggestions first."""
    preview = _load_preview(request, tree_id, errand_id, options)
    topics = preview.list_topics(flag, q)
    return {"total": len(topics), "topics": preview.build_heading_rows(slice_items(topics, offset, limit))}


@router.get(
    PREVIEW_PATH + "/headings/{int:topic_id}/documents",
    operation_id="list_suggested_documents",
    response=list[SuggestedDocumentOut],
)
def list_suggested_documents(
    request: ApiRequest,
    tree_id: int,
    errand_id: int,
    topic_id: int,
    options: Query[PreviewOptions],
    offset: Offset = 0,
    limit: Limit = 100,
) -> list[SuggestedDocument]:
    """List the documents that would be filed under the topic, most confident first."""
    return _load_preview(request, tree_id, errand_id, options).list_documents(topic_id, offset, limit)


@router.post(PREVIEW_PATH + "/refine", operation_id="refine_filing_preview", response=TreeTaskOut)
def refine_filing_preview(request: ApiRequest, tree_id: int, errand_id: int, body: FeedbackIn) -> TreeTask:
    """Apply the feedback as one edit, and start a new preview that learns from it."""
    task = get_preview_task(get_authorized_tree(request.auth, tree_id, Role.CURATOR), errand_id)
    return decisions.request_refined_preview(task, request.auth, body.to_feedback())


@router.post(PREVIEW_PATH + "/file", operation_id="apply_filing_preview", response=EditOut)
def apply_filing_preview(request: ApiRequest, tree_id: int, errand_id: int, body: FilingIn) -> dict[str, Any]:
    """File the documents and apply the feedback, as one edit. Undoing it also takes the doubtful back."""
    task = get_preview_task(get_authorized_tree(request.auth, tree_id, Role.CURATOR), errand_id)
    edit = decisions.file_documents(
        task, request.auth, body.to_selection_options(), body.to_feedback(), body.refer_doubtful
    )
    return {"version": task.tree.version, "summary": edit.summary, "added": edit.added_ids}
