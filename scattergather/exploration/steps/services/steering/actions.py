"""The steering actions. Each validates its parameters and adds a step with the documents of its parent."""

from collections.abc import Sequence
from typing import Any

from pyroaring import BitMap

from scattergather.accounts.models import User
from scattergather.core.text import clean_name, format_count, format_name_list
from scattergather.documents.bitmaps import encode_bitmap
from scattergather.documents.services.indexing import open_index
from scattergather.errors import UserError
from scattergather.exploration.sessions.models import Cluster, Step
from scattergather.exploration.steps.services import steps
from scattergather.exploration.steps.services.settings import MAX_GROUP_COUNT, GroupCount, ScatterSettings

MAX_CLUSTER_COUNT = 300
MAX_HEADING_COUNT, MAX_SYNONYM_COUNT = 50, 20
MAX_REMOVED_SCATTER_COUNT = 10


def _add_edit_step(
    user: User, step: Step, action: Step.Action, name: str, detail: dict[str, Any], **inputs: str
) -> Step:
    settings = steps.get_settings(step)
    names = [_get_fixed_label(cluster, settings) for cluster in steps.load_clusters(step)]
    return steps.add_step(
        user,
        step.session,
        step,
        action,
        name,
        step.members,
        settings.derive_settings(),
        inputs={"names": names, **inputs},
        **detail,
    )


def _get_fixed_label(cluster: Cluster, settings: ScatterSettings) -> str:
    """Return the label of `cluster` if it is a user's or a field's value, and otherwise ""."""
    is_renamed = cluster.label != vars(cluster)["first_label"]
    is_value = settings.split_by and not cluster.wordless
    return cluster.label if cluster.size and (cluster.has_fixed_label or is_renamed or is_value) else ""


def _check_cluster_limit(clusters: list[Cluster]) -> None:
    if len(clusters) >= MAX_CLUSTER_COUNT:
        raise UserError(f"A step with {MAX_CLUSTER_COUNT} groups or more cannot get further ones.")


def merge_clusters(
    user: User,
    step: Step,
    indexes: Sequence[int],
    subgroup_keys: Sequence[steps.SubgroupKey] = (),
    label: str = "",
) -> Step:
    """Make one cluster, optionally called `label`, of the clusters `indexes` and `subgroup_keys`."""
    groups, detail = steps.select_groups(step, indexes, subgroup_keys, "merge")
    if len(groups) < 2:
        raise UserError("Choose at least two different groups to merge.")
    if label.strip():
        detail["label"] = clean_name(label)
    step_name = f"Merged groups {format_name_list(list_group_numbers(detail), 4)}"
    return _add_edit_step(user, step, Step.Action.MERGE, step_name, detail)


def list_group_numbers(detail: dict[str, Any]) -> list[str]:
    """Return the numbers that the cards show for the clusters and subgroups in a `Step.detail`."""
    numbers = [str(index + 1) for index in detail.get("clusters", ())]
    return numbers + [f"{cluster + 1}.{index + 1}" for cluster, index in detail.get("subgroups", ())]


def split_cluster(user: User, step: Step, index: int, count: GroupCount = "auto") -> Step:
    """Replace the cluster `index` by at most `count` parts."""
    clusters = steps.load_clusters(step)
    cluster = steps.get_cluster(clusters, index)
    if count != "auto" and not 2 <= count <= MAX_GROUP_COUNT:
        raise UserError(f"A group can be split into 2 to {MAX_GROUP_COUNT} groups, or auto, not {count}.")
    if cluster.wordless or cluster.size < 2:
        raise UserError(f"“{cluster.label}” has fewer than two documents with words, so it cannot be split.")
    _check_cluster_limit(clusters)
    detail = {"cluster": index, "groups": count}
    return _add_edit_step(user, step, Step.Action.SPLIT, f"Split group {index + 1}", detail)


def move_documents(user: User, step: Step, documents: BitMap, index: int | None, label: str = "") -> Step:
    """Move `documents` to the cluster `index` or, for None, to a new one, optionally called `label`."""
    clusters = steps.load_clusters(step)
    if not documents:
        raise UserError("Choose at least one document to move.")
    if outside := documents - (step.members & step.session.collection.members):
        raise UserError(f"Document number {outside.min()} is not in step {step.pk}, so it cannot be moved.")
    detail: dict[str, Any] = {"cluster": index}
    if index is None:
        _check_cluster_limit(clusters)
        detail |= {"label": clean_name(label)} if label.strip() else {}
        step_name = f"Moved {len(documents):,} to a new group"
    elif (target := steps.get_cluster(clusters, index)).wordless:
        raise UserError(f"“{target.label}” is only for documents without words. Choose another group.")
    elif moved_count := len(documents - target.members):
        step_name = f"Moved {moved_count:,} to group {index + 1}"
    else:
        step_name = f"Kept {len(documents):,} in group {index + 1}"
    return _add_edit_step(user, step, Step.Action.MOVE, step_name, detail, documents=encode_bitmap(documents))


def regroup_with_corrections(user: User, step: Step) -> Step:
    if not any(cluster.corrected for cluster in steps.load_clusters(step)):
        raise UserError(f"Step {step.pk} has no corrections to learn from. Move some documents first.")
    return _add_edit_step(user, step, Step.Action.REFINE, "Regrouped with corrections", {})


def parse_heading(line: str) -> tuple[str, list[str]]:
    """Return the label of `line`, and the comma-separated synonyms after its first colon."""
    label, _, synonyms = line.partition(":")
    return label, split_entries(synonyms)


def split_entries(text: str) -> list[str]:
    return [entry for entry in text.split(",") if entry.strip()]


def group_under_headings(user: User, step: Step, headings: Sequence[tuple[str, Sequence[str]]]) -> Step:
    """Make a cluster for each (label, synonyms) in `headings`, and scatter the other documents."""
    if not 0 < len(headings) <= MAX_HEADING_COUNT:
        raise UserError(f"Give 1 to {MAX_HEADING_COUNT} headings, not {len(headings):,}.")
    entries: dict[str, dict[str, Any]] = {}
    for label, synonyms in headings:
        label = clean_name(label)
        if label.casefold() in entries:
            raise UserError(f"The heading “{label}” is given twice.")
        if len(synonyms) > MAX_SYNONYM_COUNT:
            raise UserError(
                f"“{label}” has {len(synonyms):,} synonyms, but at most {MAX_SYNONYM_COUNT} are allowed."
            )
        entries[label.casefold()] = {"label": label, "synonyms": list(map(clean_name, synonyms))}
    name, settings = (
        f"Under {format_count(len(entries), 'heading')}",
        steps.get_settings(step).derive_settings(),
    )
    return steps.add_step(
        user,
        step.session,
        step,
        Step.Action.HEADINGS,
        name,
        step.members,
        settings,
        headings=[*entries.values()],
    )


def reweight_words(
    user: User,
    step: Step,
    ignore: Sequence[str] = (),
    stress: Sequence[str] = (),
    restore: Sequence[str] = (),
) -> Step:
    """Scatter again with other word weights, which the steps that follow the new one inherit."""
    from clustering.steering import find_word_terms

    old_settings = steps.get_settings(step).derive_settings()
    settings = old_settings.change_words(ignore, stress, restore)
    old_words, words = (
        dict.fromkeys(value.ignored_words, "ignore") | dict.fromkeys(value.stressed_words, "stress")
        for value in (old_settings, settings)
    )
    added = [word for word in words if words[word] != old_words.get(word)]
    for word, terms in zip(
        added, find_word_terms(open_index(step.session.collection).corpus, added), strict=True
    ):
        if not len(terms):
            raise UserError(f"The word “{word}” has no effect: no document has it, or it is always left out.")
    detail: dict[str, Any] = {
        "ignore": [word for word in added if words[word] == "ignore"],
        "stress": [word for word in added if words[word] == "stress"],
        "restore": [word for word in old_words if word not in words],
    }
    verbs = {"ignore": "ignoring", "stress": "stressing", "restore": "counting"}
    name = "; ".join(
        f"{verbs[key]} {format_name_list([f'“{word}”' for word in changed])}"
        for key, changed in detail.items()
        if changed
    )
    if not name:
        raise UserError("Give a word to ignore, stress or restore that is not so already.")
    name = name[0].upper() + name[1:]
    return steps.add_step(user, step.session, step, Step.Action.WORDS, name, step.members, settings, **detail)


def look_past_clusters(user: User, step: Step, count: GroupCount | None = None) -> Step:
    """Scatter the documents of `step` by what its clusters do not explain, into at most `count` clusters."""
    subject_count = sum(
        not (cluster.wordless or cluster.is_remainder) for cluster in steps.load_clusters(step)
    )
    if subject_count < 2:
        raise UserError(f"Looking past groups needs two or more, and step {step.pk} has {subject_count}.")
    if len(step.removed_scatters) >= MAX_REMOVED_SCATTER_COUNT:
        raise UserError(f"A step can look past at most {MAX_REMOVED_SCATTER_COUNT} sets of groups.")
    name, settings = f"Looking past {subject_count} groups", steps.get_settings(step).derive_settings(count)
    return steps.add_step(user, step.session, step, Step.Action.LOOK_PAST, name, step.members, settings)
