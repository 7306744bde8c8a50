"""A reproducible report of a session's steps. It includes no personal marks."""

from collections import defaultdict
from copy import copy
from dataclasses import dataclass
from typing import Any

from scattergather.core.option_fields import list_option_fields
from scattergather.documents.bitmaps import union_bitmaps
from scattergather.documents.services.folding import get_fold_map
from scattergather.embeddings.services import basis_selection
from scattergather.exploration.annotations.models import Note
from scattergather.exploration.annotations.services.marks import VisibleMarks
from scattergather.exploration.sessions.models import CardName, Cluster, Session, Step
from scattergather.exploration.sessions.services.redaction import redact_clusters
from scattergather.exploration.sessions.services.step_notes import get_notes_by_step
from scattergather.exploration.steps.services import steps
from scattergather.exploration.steps.services.cards import load_headings
from scattergather.exploration.steps.services.steering import descriptions
from scattergather.exploration.steps.services.steering.actions import list_group_numbers

_ROUTES = {"gather": "gather", "aside": "aside", "search": "filter", "filter": "filter", "regroup": "scatter"}


@dataclass(frozen=True)
class ReportEntry:
    number: int  # 1-based, in creation order.
    step: Step
    name: str
    note: str
    follows: int | None
    size: int
    instruction: str
    settings: list[tuple[str, Any]]
    clusters: list[Cluster]
    route: str | None  # None if it cannot be replayed. STEP is a placeholder for the parent's id.
    body: dict[str, Any]


@dataclass(frozen=True)
class SessionReport:
    entries: list[ReportEntry]
    tags: list[tuple[str, int]]
    notes: list[tuple[str, Note]]  # (description of the target, note)


def build_report(marks: VisibleMarks, session: Session) -> SessionReport:
    session_steps = list(session.steps.select_related("author", "scatter").order_by("pk"))
    clusters = _load_clusters_by_step(session, session_steps)
    numbers = {step.pk: number for number, step in enumerate(session_steps, 1)}
    step_notes, entries = get_notes_by_step(session), []
    for step in session_steps:
        step_note, (route, body) = step_notes.get(step.pk), _build_replay_request(step)
        entry = ReportEntry(
            number=numbers[step.pk],
            step=step,
            name=step_note.name if step_note and step_note.name else step.name,
            note=step_note.note if step_note else "",
            follows=numbers[step.parent_id] if step.parent_id else None,
            size=steps.get_current_size(step),
            instruction=_format_instruction(step),
            settings=_list_settings(step),
            clusters=clusters[step.pk],
            route=route,
            body=body,
        )
        entries.append(entry)
    session_documents = union_bitmaps(step.members for step in session_steps)
    tags = [(tag.name, count) for tag, count in marks.count_by_tag(session_documents) if tag.shared]
    notes = [note for note in marks.list_notes() if note.shared and note.members.intersect(session_documents)]
    return SessionReport(entries, tags, _describe_note_targets(session, notes, entries))


def _load_clusters_by_step(session: Session, session_steps: list[Step]) -> dict[int, list[Cluster]]:
    """Return the result of `steps.load_clusters` for each step, in two queries for any number of steps."""
    stored_clusters = Cluster.objects.filter(scatter__in=session.steps.values("scatter")).defer("fit")
    clusters_by_scatter: dict[int | None, list[Cluster]] = defaultdict(list)
    for cluster in stored_clusters:
        clusters_by_scatter[cluster.scatter_id].append(cluster)
    clusters = {step.pk: list(map(copy, clusters_by_scatter[step.scatter_id])) for step in session_steps}
    for step in session_steps:
        redact_clusters(clusters[step.pk], step, session.collection)
    for card_name in CardName.objects.filter(step__session=session, step__lte=session_steps[-1].pk).order_by(
        "pk"
    ):
        for cluster in clusters[card_name.step_id][card_name.cluster : card_name.cluster + 1]:
            cluster.label = card_name.name
    return clusters


def _describe_note_targets(
    session: Session, notes: list[Note], entries: list[ReportEntry]
) -> list[tuple[str, Note]]:
    headings = load_headings(session.collection, [note.number for note in notes if note.number is not None])
    fold_map = get_fold_map(session.collection)

    def describe_target(note: Note) -> str:
        if note.number is not None:
            return headings[note.number]
        for entry in entries:
            for cluster in entry.clusters:
                if fold_map.map_to_kept(cluster.members) == note.members:
                    return f"Step {entry.number}, group {cluster.index + 1}: {cluster.label}"
        return f"{len(note.members & session.collection.members):,} documents"

    return [(describe_target(note), note) for note in notes]


def _format_instruction(step: Step) -> str:
    if step.action in descriptions.ACTIONS:
        return descriptions.format_instruction(step)
    detail = step.detail
    groups = ", ".join(list_group_numbers(detail))
    groups = f"group{'s' if ',' in groups else ''} {groups}"
    scope = "the whole collection" if detail.get("everywhere") else "its documents"
    if "cluster" in detail:
        scope = f"group {detail['cluster'] + 1}" + (
            f".{detail['subgroup'] + 1}" if "subgroup" in detail else ""
        )
    if step.personal:
        return "Its author kept some documents by their personal marks, which this report leaves out."
    if step.has_redacted_criteria:
        return "A search or filter found documents that have all been withdrawn since."
    if "word" in detail:
        return f"Ignore the word “{detail['word']}” in the collection, and regroup."
    if "filter" in detail:
        action = f"Gather {groups}" if step.action == Step.Action.GATHER else f"Set {groups} aside"
        return f"{action}, keeping only the results of the search or filter ({step.name})."
    if step.action == Step.Action.JOIN:
        common_words_clause = ", counting words that all groups use" if detail["keep_common"] else ""
        return f"Join similar groups with k = {detail['k']} and l = {detail['l']}{common_words_clause}."
    return {
        "start": "Explore everything.",
        "gather": f"Gather {groups}.",
        "aside": f"Set {groups} aside.",
        "search": f"Search {scope} for {step.name}, and scatter the results.",
        "filter": f"Filter {scope} ({step.name}), and scatter what is left.",
    }.get(step.action, "Regroup with the settings below.")


def _list_settings(step: Step) -> list[tuple[str, Any]]:
    """Return the enabled settings of `step` as (label, value), with the labels of the Options menu."""
    if step.action in (Step.Action.JOIN, Step.Action.MERGE, Step.Action.MOVE):
        return []
    settings = steps.get_settings(step)
    options = [
        (option.label, option.choices.get(option.value, option.value))
        for option in list_option_fields(settings.options)
    ]
    basis = (
        ""
        if settings.split_by or settings.by == basis_selection.WORDS
        else basis_selection.BASES[settings.by]
    )
    labelled_values = [
        ("Groups", settings.groups),
        ("Split by", settings.split_by),
        ("Periods", step.settings.get("periods")),
        ("Group by", basis),
        ("Ignored words", ", ".join(settings.ignored_words)),
        ("Stressed words", ", ".join(settings.stressed_words)),
        *options,
    ]
    return [(label, "yes" if value is True else value) for label, value in labelled_values if value]


def _build_replay_request(step: Step) -> tuple[str | None, dict[str, Any]]:
    if step.action in descriptions.ACTIONS:
        return descriptions.build_replay_request(step)
    detail = {name: value for name, value in step.detail.items() if name not in ("groups", "word")}
    if step.personal or step.has_redacted_criteria or (step.action not in (*_ROUTES, "start", "join")):
        return None, {}
    if step.parent_id is None:
        detail.pop("everywhere", None)
        return "/sessions", {"collection": step.session.collection.slug, **detail, **step.settings}
    if step.action == Step.Action.JOIN:
        return "/steps/STEP/join", detail
    return f"/steps/STEP/{_ROUTES[step.action]}", detail | step.settings
