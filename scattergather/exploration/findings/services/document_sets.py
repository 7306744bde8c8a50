"""Resolving a `SetSpec` to the documents that a user may see."""

from dataclasses import dataclass, replace
from functools import cached_property

from scattergather.accounts.models import User
from scattergather.documents.bitmaps import to_bitmap, to_rows
from scattergather.documents.services.access import Role
from scattergather.errors import NotFoundError, UserError
from scattergather.exploration.analyses.sources import AnalysisSource, DocumentSet, encode_selector
from scattergather.exploration.annotations.services.access import create_session_reader
from scattergather.exploration.annotations.services.marks import VisibleMarks
from scattergather.exploration.findings.specs import SetSpec
from scattergather.exploration.sessions.models import Session, Step
from scattergather.exploration.steps.services import step_analyses
from scattergather.exploration.steps.services.criteria import find_matches
from scattergather.topics.services.access import get_authorized_tree
from scattergather.topics.services.snapshot_cache import load_snapshot
from scattergather.topics.snapshots import Snapshot

MAX_TOPIC_ROW_COUNT = 200


class SetResolver:
    """Resolves sets in `session`, which the caller has authorized for `user`. Lookups are memoized."""

    def __init__(self, user: User, session: Session) -> None:
        self.session = session
        self.marks = VisibleMarks(create_session_reader(session, user))
        self.used_step_ids: set[int] = set()
        self.uses_personal_marks = False
        self._steps: dict[int, StepSets] = {}

    @cached_property
    def source(self) -> AnalysisSource:
        return step_analyses.open_source(self.session.collection)

    def load_step(self, step_id: int) -> StepSets:
        if step_id not in self._steps:
            if not (step := self.session.steps.filter(pk=step_id).first()):
                raise NotFoundError(f"This session has no step {step_id}.")
            self._steps[step_id] = StepSets(self.marks, step)
        self.used_step_ids.add(step_id)
        return self._steps[step_id]

    def resolve_set(self, spec: SetSpec) -> DocumentSet:
        """Return the documents of `spec`. Without a step, they are among all accessible documents."""
        documents, names = self._resolve_base(spec), []
        if spec.cluster is not None:
            names.append(documents.name)
        members = documents.members
        if spec.tree is not None or spec.topic is not None:
            snapshot = self._load_snapshot(spec.tree)
            topic_id = (
                None if spec.topic is None else snapshot.resolve_successor(snapshot.get_topic(spec.topic).id)
            )
            if topic_id is None:
                raise NotFoundError(f"Tree {spec.tree} has no live topic {spec.topic}.")
            members = members & snapshot.subtree_members[topic_id]
            names.append(snapshot.get_label(topic_id))
        if criteria := spec.to_criteria():
            matches = find_matches(self.marks, criteria, members)
            self.uses_personal_marks |= matches.personal
            members = matches.members
            names.append(matches.name)
        if spec.periods:
            from clustering.fields.periods import MAX_PERIOD_COUNT

            rows = to_rows(members)
            indices, _ = self.source.index.fields.assign_periods(rows, spec.periods, MAX_PERIOD_COUNT)
            members = to_bitmap(rows[indices >= 0])
        restriction = DocumentSet("", members, (spec.to_selector(),))
        return replace(documents.intersect(restriction), name=", ".join(names) or documents.name)

    def _resolve_base(self, spec: SetSpec) -> DocumentSet:
        if spec.step is None:
            return DocumentSet("", self.marks.reader.accessible_documents)
        step = self.load_step(spec.step)
        if spec.cluster is None:
            return step.documents
        if spec.cluster >= len(step.clusters):
            raise UserError(f"Step {spec.step} has no cluster {spec.cluster}. They are numbered from 0.")
        cluster = step.clusters[spec.cluster]
        candidates = (
            [cluster]
            if spec.subgroup is None
            else [subgroup for subgroup in cluster.subgroups if subgroup.index == spec.subgroup]
        )
        if not candidates:
            raise UserError(f"Cluster {spec.cluster} has no subgroup {spec.subgroup}.")
        return candidates[0]

    def list_topic_sets(
        self, tree_id: int, parent_id: int | None, documents: DocumentSet
    ) -> list[DocumentSet]:
        """Return the nonempty topics below `parent_id`, restricted to `documents`, in the tree's order."""
        snapshot = self._load_snapshot(tree_id)
        topics = (
            DocumentSet(
                snapshot.get_label(topic_id),
                snapshot.subtree_members[topic_id],
                (encode_selector(tree=tree_id, topic=topic_id),),
            )
            for topic_id in snapshot.get_children(parent_id)
        )
        sets = step_analyses.restrict_groups(list(topics), documents)
        if not 0 < len(sets) <= MAX_TOPIC_ROW_COUNT:
            raise UserError(
                f"A table can have 1 to {MAX_TOPIC_ROW_COUNT} topics, but {len(sets)} hold these documents."
            )
        return sets

    def _load_snapshot(self, tree_id: int | None) -> Snapshot:
        tree = get_authorized_tree(self.marks.reader.user, tree_id or 0, Role.VIEWER)
        if tree.collection_id != self.session.collection_id:
            raise NotFoundError(f"This collection has no tree {tree_id}.")
        return load_snapshot(tree)


@dataclass(frozen=True)
class StepSets:
    marks: VisibleMarks
    step: Step

    @cached_property
    def documents(self) -> DocumentSet:
        return step_analyses.build_step_set(self.marks, self.step)

    @cached_property
    def clusters(self) -> list[DocumentSet]:
        return step_analyses.build_cluster_sets(self.marks, self.step)
