"""Keeping a step's clusters as topics."""

from collections.abc import Sequence

from django.db import transaction
from pyroaring import BitMap

from scattergather.accounts.models import User
from scattergather.core.text import format_count, format_name_list
from scattergather.documents.bitmaps import union_bitmaps
from scattergather.errors import ConflictError, UserError
from scattergather.exploration.sessions.models import Cluster, Step, Subgroup
from scattergather.exploration.steps.services import steps
from scattergather.topics.models import Tree
from scattergather.topics.services import operation_log, schemes, topic_documents
from scattergather.topics.services.edits import TreeEdit
from scattergather.topics.services.unique_labels import LabelAllocator


@transaction.atomic
def keep_clusters(
    step: Step,
    user: User,
    indexes: Sequence[int],
    tree: Tree | None,
    name: str = "",
    parent: int | None = None,
    subgroup_keys: Sequence[steps.SubgroupKey] = (),
) -> tuple[Tree, TreeEdit]:
    """Add the clusters and subgroups as topics to `tree`, or else to a new tree called `name`.

    Documents at or below `parent` move to the new topics. Pinned documents stay where they are.
    """
    if not indexes and not subgroup_keys:
        raise UserError("Tick the groups that you want to keep as topics.")
    collection = step.session.collection
    selected_clusters, _ = steps.select_groups(step, indexes, subgroup_keys, "keep")
    if tree and tree.collection_id != collection.pk:
        raise UserError(f"Tree {tree.pk} belongs to another collection.")
    tree = tree or schemes.create_empty_tree(collection, user, name)
    with operation_log.open_edit(tree, user) as edit:
        edit.set_summary("keep", _add_topics(edit, selected_clusters, parent, collection.members))
    return tree, edit


def _add_topics(
    edit: TreeEdit, clusters: list[Cluster | Subgroup], parent: int | None, members: BitMap
) -> str:
    """Add a topic for each of `clusters`, and return a summary of what was added, moved and skipped."""
    snapshot, label_allocator = edit.before, LabelAllocator(edit.before)
    sources = (
        []
        if parent is None
        else topic_documents.list_descendants_and_self(snapshot, edit.get_live_topic(parent).id)
    )
    assigned, pinned, skipped = BitMap(), BitMap(), []
    for cluster in clusters:
        pinned |= cluster.members & members & snapshot.pinned_documents
        documents = (cluster.members & members) - snapshot.pinned_documents
        if not documents:
            skipped.append(f"“{cluster.label}”")
            continue
        terms = cluster.terms if isinstance(cluster, Subgroup) else [term["text"] for term in cluster.terms]
        topic = edit.add_topic(label_allocator.allocate_label(cluster.label, terms), parent)
        for source in sources:
            edit.move_documents(source, topic, documents)
        edit.assign_documents(topic, documents - edit.fold_map.map_to_kept(edit.topics[topic].members))
        assigned |= documents
    if not assigned:
        raise ConflictError(
            "No topic was made, because all these documents are pinned in that tree. "
            "Unpin them, or keep the groups in a new tree."
            if pinned
            else "No topic was made, because these groups have no documents left."
        )

    source_topic_ids = {
        number for number, topic in snapshot.live.items() if topic.members.intersect(assigned)
    }
    narrower = sorted(source_topic_ids.intersection(sources) - {parent})
    filed_elsewhere = assigned & union_bitmaps(
        snapshot.topics[number].members for number in source_topic_ids.difference(sources)
    )
    added_labels = format_name_list([edit.quote_label(topic) for topic in edit.added_ids])
    sentences = [f"Kept {added_labels} from a session, with {format_count(len(assigned), 'document')}"]
    if narrower:
        moved = assigned & union_bitmaps(snapshot.topics[number].members for number in narrower)
        sentences.append(
            f"{len(moved):,} came from {format_name_list([edit.quote_label(topic) for topic in narrower])}"
        )
    if filed_elsewhere:
        sentences.append(f"{len(filed_elsewhere):,} can still be found under other topics too")
    if pinned:
        sentences.append(f"Left {format_count(len(pinned), 'pinned document')} in place")
    if skipped:
        sentences.append(f"No documents remained for {format_name_list(skipped)}")
    return ". ".join(sentences)
