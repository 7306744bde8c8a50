"""The choices in the forms of the analysis pages."""

from scattergather.exploration.analyses import tables
from scattergather.exploration.analyses.blocks import format_field_name
from scattergather.exploration.analyses.divisions import format_value
from scattergather.exploration.analyses.sources import encode_selector, expand_subgroups
from scattergather.exploration.findings.services.document_sets import SetResolver, StepSets
from scattergather.exploration.sessions.services.step_notes import get_notes_by_step
from scattergather.topics.models import Tree
from scattergather.topics.services.snapshot_cache import load_snapshot

MAX_OPTION_FIELD_COUNT = 8
MAX_OPTION_COUNT = 15
MAX_TOPIC_OPTION_COUNT = 100

type OptionGroups = list[tuple[str, list[tuple[str, str]]]]  # (heading, [(value, label)])


def list_set_options(resolver: SetResolver, step: StepSets) -> OptionGroups:
    """Return the selectors of the step's clusters, field values and tags, of topics and of other steps."""
    cluster_options = [
        (
            encode_selector(cluster=group.index, subgroup=group.subgroup_index if group.is_subgroup else ()),
            f"{group.number} {group.name}",
        )
        for group in expand_subgroups(step.clusters)
        if group.members
    ]
    groups: OptionGroups = [("Groups", cluster_options)]
    fields = resolver.source.index.fields
    for name in fields.list_facets(MAX_OPTION_FIELD_COUNT):
        values = [value for value, _ in fields.count_values(name, step.documents.rows, MAX_OPTION_COUNT)]
        options = [(encode_selector(**{f"f.{name}": value}), format_value(name, value)) for value in values]
        groups.append((format_field_name(name).capitalize(), options if len(options) > 1 else []))
    tags = resolver.marks.count_by_tag(step.documents.members)
    groups.append(("Tags", [(encode_selector(tag=tag.pk), tag.name) for tag, _ in tags]))
    for tree in _list_trees(resolver):
        snapshot = load_snapshot(tree)
        options = [
            (encode_selector(tree=tree.pk, topic=topic_id), snapshot.get_label(topic_id))
            for topic_id in snapshot.get_children(None)[:MAX_TOPIC_OPTION_COUNT]
        ]
        groups.append((f"Topics of {tree.name}", options))
    notes = get_notes_by_step(resolver.session)
    other_steps = resolver.session.steps.exclude(pk=step.step.pk).order_by("pk").values_list("pk", "name")
    step_options = [
        (encode_selector(step=pk), (pk in notes and notes[pk].name) or name) for pk, name in other_steps
    ]
    return [group for group in (*groups, ("Other steps", step_options)) if group[1]]


def list_row_options(resolver: SetResolver) -> OptionGroups:
    """Return the selectors of each tree's top level, and of its topics that have narrower ones."""
    groups: OptionGroups = []
    for tree in _list_trees(resolver):
        snapshot = load_snapshot(tree)
        parents = [topic.id for _, topic in snapshot.walk_topics() if snapshot.get_children(topic.id)]
        options = [
            (encode_selector(tree=tree.pk, topic=topic_id), f"Topics under {snapshot.get_label(topic_id)}")
            for topic_id in parents[:MAX_TOPIC_OPTION_COUNT]
        ]
        groups.append((tree.name, [(encode_selector(tree=tree.pk), f"Top topics of {tree.name}"), *options]))
    return groups


def list_field_options(resolver: SetResolver, step: StepSets) -> OptionGroups:
    suggested = tables.list_table_fields(resolver.source, step.documents)
    others = [name for name in resolver.source.index.fields.names if name not in suggested]
    groups = ("Suggested", suggested), ("Other fields", others)
    return [
        (heading, [(name, format_field_name(name)) for name in names]) for heading, names in groups if names
    ]


def _list_trees(resolver: SetResolver) -> list[Tree]:
    trees = Tree.objects.filter(collection=resolver.session.collection).order_by("pk")
    return list(trees) if resolver.marks.reader.is_member else []
