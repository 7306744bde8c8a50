"""Routes for the actions that steer a scatter."""

from typing import Annotated, Any

from ninja import Field, Router
from pyroaring import BitMap

from scattergather.accounts.requests import ApiRequest
from scattergather.core.web.pagination import Limit, Offset
from scattergather.core.web.requests import MAX_INTEGER
from scattergather.core.web.schemas import RequestBody
from scattergather.documents.api import DocumentPage, build_document_page
from scattergather.documents.services import lookup
from scattergather.documents.services.access import Role
from scattergather.exploration.annotations.services.access import ReaderContext, create_session_reader
from scattergather.exploration.annotations.services.marks import VisibleMarks
from scattergather.exploration.sessions.models import Step
from scattergather.exploration.steps.api.actions import get_finished_step
from scattergather.exploration.steps.api.schemas import StepOut, SubgroupCriteriaIn
from scattergather.exploration.steps.services.listing import ListQuery, StepListing
from scattergather.exploration.steps.services.settings import GroupCount
from scattergather.exploration.steps.services.steering import actions, rankings

router = Router(tags=["steering"])

type Natural = Annotated[int, Field(ge=0, le=MAX_INTEGER)]


class MergeIn(RequestBody):
    clusters: list[int] = []
    subgroups: list[tuple[int, int]] = Field([], description="Pairs of a cluster index and a subgroup index.")
    label: str = Field("", description="The label of the merged cluster.")


class SplitIn(RequestBody):
    cluster: int
    groups: GroupCount | None = Field(None, description="By default, its subgroups or its subjects.")


class DocumentSelectionIn(RequestBody):
    """The union of `ids`, `numbers` and the documents that meet `filter`."""

    ids: list[str] = []
    numbers: list[Natural] = []
    filter: SubgroupCriteriaIn | None = None

    def select_documents(self, reader: ReaderContext, step: Step) -> BitMap:
        documents = _resolve_documents(reader, self.ids, self.numbers)
        if self.filter:
            list_query = ListQuery(
                self.filter.to_criteria(),
                self.filter.cluster,
                self.filter.everywhere,
                subgroup=self.filter.subgroup,
            )
            documents |= StepListing(VisibleMarks(reader), step, list_query).members
        return documents


class MoveIn(DocumentSelectionIn):
    cluster: int | None = Field(description="The index of the target, or null for a new cluster.")
    label: str = Field("", description="The label of a new cluster.")


class SimilarDocumentsIn(DocumentSelectionIn):
    rejected_ids: list[str] = []
    rejected_numbers: list[Natural] = []


class TopIn(RequestBody):
    count: Natural | None = Field(None, description="By default, as many as are predicted to be alike.")


class HeadingIn(RequestBody):
    label: str
    synonyms: list[str] = []


class HeadingsIn(RequestBody):
    headings: list[str | HeadingIn] = Field(description="A string may have synonyms: `Price: cost, fee`.")


class WordsIn(RequestBody):
    ignore: list[str] = []
    stress: list[str] = []
    restore: list[str] = Field([], description="Words to count normally again.")


class LookPastIn(RequestBody):
    groups: GroupCount | None = None


def _resolve_documents(reader: ReaderContext, ids: list[str], numbers: list[int]) -> BitMap:
    resolved = lookup.resolve_document_numbers(reader.collection, ids, within=reader.accessible_documents)
    return BitMap([*resolved, *numbers])


@router.post("/steps/{int:step_id}/merge", operation_id="merge_clusters", response=StepOut)
def merge_clusters(request: ApiRequest, step_id: int, body: MergeIn) -> Step:
    """Make one cluster of `clusters` and `subgroups`, at the index of the first cluster."""
    step = get_finished_step(request, step_id, Role.EXPLORER)
    return actions.merge_clusters(request.auth, step, body.clusters, body.subgroups, body.label)


@router.post("/steps/{int:step_id}/split", operation_id="split_cluster", response=StepOut)
def split_cluster(request: ApiRequest, step_id: int, body: SplitIn) -> Step:
    """Replace `cluster` by its parts."""
    step = get_finished_step(request, step_id, Role.EXPLORER)
    return actions.split_cluster(
        request.auth, step, body.cluster, "auto" if body.groups is None else body.groups
    )


@router.post("/steps/{int:step_id}/move", operation_id="move_step_documents", response=StepOut)
def move_step_documents(request: ApiRequest, step_id: int, body: MoveIn) -> Step:
    """Move documents to `cluster`, and no others."""
    step = get_finished_step(request, step_id, Role.EXPLORER)
    documents = body.select_documents(create_session_reader(step.session, request.auth), step)
    return actions.move_documents(request.auth, step, documents, body.cluster, body.label)


@router.post("/steps/{int:step_id}/refine", operation_id="regroup_with_corrections", response=StepOut)
def regroup_with_corrections(request: ApiRequest, step_id: int) -> Step:
    """Keep the clusters, their labels and the moved documents, and reassign the other documents."""
    return actions.regroup_with_corrections(request.auth, get_finished_step(request, step_id, Role.EXPLORER))


@router.post("/steps/{int:step_id}/headings", operation_id="group_under_headings", response=StepOut)
def group_under_headings(request: ApiRequest, step_id: int, body: HeadingsIn) -> Step:
    """Make a cluster for each heading, and scatter the documents that fit none."""
    headings = [
        actions.parse_heading(entry) if isinstance(entry, str) else (entry.label, entry.synonyms)
        for entry in body.headings
    ]
    return actions.group_under_headings(
        request.auth, get_finished_step(request, step_id, Role.EXPLORER), headings
    )


@router.post("/steps/{int:step_id}/words", operation_id="reweight_words", response=StepOut)
def reweight_words(request: ApiRequest, step_id: int, body: WordsIn) -> Step:
    """Scatter again with words ignored or stressed. The steps that follow inherit them."""
    step = get_finished_step(request, step_id, Role.EXPLORER)
    return actions.reweight_words(request.auth, step, body.ignore, body.stress, body.restore)


@router.post("/steps/{int:step_id}/look-past", operation_id="look_past_clusters", response=StepOut)
def look_past_clusters(request: ApiRequest, step_id: int, body: LookPastIn) -> Step:
    """Scatter the same documents by what the clusters of this step do not explain."""
    step = get_finished_step(request, step_id, Role.EXPLORER)
    return actions.look_past_clusters(request.auth, step, body.groups)


@router.post("/steps/{int:step_id}/similar", operation_id="rank_similar_documents", response=StepOut)
def rank_similar_documents(request: ApiRequest, step_id: int, body: SimilarDocumentsIn) -> Step:
    """Rank the documents by examples. On a step that is a ranking, they are added to its examples."""
    step = get_finished_step(request, step_id, Role.EXPLORER)
    reader = create_session_reader(step.session, request.auth)
    rejected = _resolve_documents(reader, body.rejected_ids, body.rejected_numbers)
    return rankings.rank_similar_documents(reader, step, body.select_documents(reader, step), rejected)


@router.get("/steps/{int:step_id}/ranking", operation_id="list_ranked_documents", response=DocumentPage)
def list_ranked_documents(
    request: ApiRequest, step_id: int, offset: Offset = 0, limit: Limit = 50
) -> dict[str, Any]:
    """List the unjudged documents of a ranking, most similar first."""
    step = get_finished_step(request, step_id, Role.VIEWER)
    return build_document_page(step.session.collection, rankings.load_ranking(step), offset, limit)


@router.post("/steps/{int:step_id}/top", operation_id="scatter_top_documents", response=StepOut)
def scatter_top_documents(request: ApiRequest, step_id: int, body: TopIn) -> Step:
    """Scatter the accepted examples of a ranking with its first `count` documents."""
    step = get_finished_step(request, step_id, Role.EXPLORER)
    return rankings.scatter_top_documents(create_session_reader(step.session, request.auth), step, body.count)
