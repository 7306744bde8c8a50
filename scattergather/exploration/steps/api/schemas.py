from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime
from typing import Any, Literal

from ninja import Field, Schema
from pydantic import field_validator

from scattergather.core.web.schemas import RequestBody
from scattergather.exploration.sessions.models import Cluster, Session, Step
from scattergather.exploration.steps.services import joins, steps
from scattergather.exploration.steps.services.criteria import Criteria
from scattergather.exploration.steps.services.settings import GroupCount, ScatterSettings


class ScatterSettingsIn(RequestBody):
    """Omitted settings are inherited from the parent step."""

    groups: GroupCount | None = None
    split_by: str = ""
    periods: str = Field("", max_length=2400, description="For `split_by` a date: as for `/trends`.")
    options: dict[str, Any] = Field({}, description="Fields of `clustering.Options`.")
    by: Literal["words", "meaning", "both"] | None = Field(None, description="Meaning needs a model.")
    ignored_words: list[str] | None = Field(None, description="Replaces the inherited list.")
    stressed_words: list[str] | None = Field(None, description="Replaces the inherited list.")

    def override_settings(self, settings: ScatterSettings) -> ScatterSettings:
        settings = replace(
            settings,
            ignored_words=settings.ignored_words if self.ignored_words is None else (),
            stressed_words=settings.stressed_words if self.stressed_words is None else (),
        ).change_words(self.ignored_words or (), self.stressed_words or ())
        return settings.derive_settings(self.groups, self.split_by, self.options, self.by or "", self.periods)


class StepSearchIn(ScatterSettingsIn):
    query: str
    everywhere: bool = Field(False, description="Search the collection instead of the step.")


class CriteriaIn(RequestBody):
    """A conjunction of conditions. The values of one field, and the tags, are alternatives."""

    query: str = ""
    fields: dict[str, list[str]] = Field({}, description='Exact values, such as {"authors": ["Ada Byron"]}.')
    since: str | int = Field("", description="A year, month or day: 1999, 1999-12 or 1999-12-31.")
    until: str | int = ""
    tags: list[int] = []
    untagged: bool = False
    unread: bool = False

    def to_criteria(self) -> Criteria:
        since, until = str(self.since), str(self.until)
        return Criteria(self.query, self.fields, since, until, self.tags, self.untagged, self.unread)


class ScopedCriteriaIn(CriteriaIn):
    cluster: int | None = Field(None, description="Search only this cluster.")
    everywhere: bool = Field(False, description="Search the collection instead of the step.")


class GatherFilter(CriteriaIn):
    everywhere: bool = Field(False, description="Setting aside also keeps results outside the step.")


class GatherIn(ScatterSettingsIn):
    clusters: list[int] = []
    subgroups: list[tuple[int, int]] = Field([], description="Pairs of a cluster index and a subgroup index.")
    filter: GatherFilter | None = Field(None, description="Keep only the documents that meet these criteria.")


class SubgroupCriteriaIn(ScopedCriteriaIn):
    subgroup: int | None = Field(None, description="Search only this subgroup of `cluster`.")


class StepFilterIn(ScatterSettingsIn, SubgroupCriteriaIn):
    pass


class NewSessionIn(ScatterSettingsIn, CriteriaIn):
    collection: str

    @field_validator("query", mode="before")
    @classmethod
    def replace_null_query(cls, query: Any) -> Any:
        return "" if query is None else query


class JoinIn(RequestBody):
    """If both `k` and `l` are omitted, they are chosen to suit the step."""

    k: int | None = None
    l: int | None = None
    keep_common: bool = False


class ApplyJoinIn(JoinIn):
    scatter: bool = False


class SessionNameIn(RequestBody):
    name: str


class SubgroupOut(Schema):
    index: int
    label: str
    terms: list[str]
    size: int


class ClusterOut(Schema):
    index: int
    label: str
    terms: list[str]
    shares: list[float]
    frequent: list[str]
    size: int
    wordless: bool
    remainder: bool = Field(validation_alias="is_remainder")
    subgroups: list[SubgroupOut]

    @staticmethod
    def resolve_terms(cluster: Cluster) -> list[str]:
        return [term["text"] for term in cluster.terms]

    @staticmethod
    def resolve_shares(cluster: Cluster) -> list[float]:
        return [term["share"] for term in cluster.terms]

    @staticmethod
    def resolve_frequent(cluster: Cluster) -> list[str]:
        return [term["text"] for term in cluster.frequent]


class StepSummary(Schema):
    id: int
    parent: int | None = Field(validation_alias="parent_id")
    name: str
    action: str
    detail: dict[str, Any]
    settings: dict[str, Any]
    size: int

    @staticmethod
    def resolve_detail(step: Step) -> dict[str, Any]:
        return {} if step.has_redacted_criteria else dict(step.detail)


class StepOut(StepSummary):
    session: int = Field(validation_alias="session_id")
    status: Literal["pending", "done", "failed"]
    error: str
    clusters: list[ClusterOut]
    outcome: dict[str, Any] = Field(description="What a steering action did, such as its `moved_count`.")

    @staticmethod
    def resolve_outcome(step: Step) -> dict[str, Any]:
        return dict(step.scatter.outcome) if step.scatter else {}

    @staticmethod
    def resolve_clusters(step: Step) -> list[Cluster]:
        return steps.load_clusters(step) if step.scatter_id else []

    @staticmethod
    def resolve_size(step: Step) -> int:
        return steps.get_current_size(step)


class NewSessionOut(Schema):
    id: int
    step: int


class SessionSummary(Schema):
    id: int
    name: str
    changed_at: datetime


class SessionOut(SessionSummary):
    collection: str = Field(validation_alias="collection.slug")
    steps: list[StepSummary]

    @staticmethod
    def resolve_steps(session: Session) -> Iterable[Step]:
        return session.steps.defer("members").order_by("pk")


class JoinedGroupOut(Schema):
    clusters: list[int]
    words: list[str]
    size: int

    @staticmethod
    def resolve_clusters(group: joins.JoinedGroup) -> list[int]:
        return [cluster.index for cluster in group.clusters]
