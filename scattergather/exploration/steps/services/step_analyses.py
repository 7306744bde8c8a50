"""A step as the input of the analyses, and its default page of findings and summary sheets."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from pyroaring import BitMap

from scattergather.documents.models import Collection
from scattergather.documents.services.indexing import open_index
from scattergather.documents.services.lookup import iter_documents
from scattergather.errors import ConflictError
from scattergather.exploration.analyses import pages, sheets
from scattergather.exploration.analyses.blocks import Section
from scattergather.exploration.analyses.sources import AnalysisSource, DocumentSet, encode_selector
from scattergather.exploration.annotations.services.marks import VisibleMarks
from scattergather.exploration.sessions.models import Session, Step
from scattergather.exploration.sessions.services import sessions
from scattergather.exploration.sessions.services.step_notes import get_notes_by_step
from scattergather.exploration.steps.services import reports, steps
from scattergather.exploration.steps.services.listing import StepListing

ALL_DOCUMENTS_NAME = "All documents"


def open_source(collection: Collection) -> AnalysisSource:
    return AnalysisSource(open_index(collection), partial(iter_documents, collection))


def build_step_set(marks: VisibleMarks, step: Step) -> DocumentSet:
    """Return the documents of `step`, named after the step that selected them and not a later regrouping."""
    path, notes = sessions.build_trail(step).path, get_notes_by_step(step.session)
    names = {part.pk: notes[part.pk].name for part in path if part.pk in notes}
    while len(path) > 1 and path[-2].size == step.size and not names.get(path[-1].pk):
        path.pop()
    default_name = ALL_DOCUMENTS_NAME if path[-1].action == Step.Action.START else path[-1].name
    members = step.members & marks.reader.accessible_documents
    return DocumentSet(names.get(path[-1].pk) or default_name, members, (encode_selector(step=step.pk),))


def build_cluster_sets(marks: VisibleMarks, step: Step) -> list[DocumentSet]:
    """Return a set for every cluster of `step`, in index order. Some may be empty."""
    accessible_documents = marks.reader.accessible_documents
    return [
        DocumentSet(
            cluster.label,
            cluster.members & accessible_documents,
            (encode_selector(step=step.pk, cluster=cluster.index),),
            cluster.index,
            [term["text"] for term in cluster.terms],
            [
                DocumentSet(
                    subgroup.label,
                    subgroup.members & accessible_documents,
                    (encode_selector(step=step.pk, cluster=cluster.index, subgroup=subgroup.index),),
                    cluster.index,
                    subgroup.terms,
                    subgroup_index=subgroup.index,
                )
                for subgroup in cluster.subgroups
                if subgroup.size
            ],
            cluster.wordless or cluster.is_remainder,
        )
        for cluster in steps.load_clusters(step)
    ]


def restrict_groups(groups: Sequence[DocumentSet], documents: DocumentSet) -> list[DocumentSet]:
    """Return the nonempty parts of `groups` that are in `documents`."""
    return [part for group in groups if (part := group.intersect(documents)).members]


def build_listing_sets(listing: StepListing) -> tuple[DocumentSet, list[DocumentSet]]:
    """Return the documents of `listing` that are in its step, and their clusters."""
    documents = build_step_set(listing.marks, listing.step)
    group = listing.subgroup or listing.cluster
    names = [group.label if group else documents.name]
    names += [listing.matches.name] if listing.matches else []
    documents = replace(documents, name=", ".join(names), members=documents.members & listing.members)
    return documents, restrict_groups(build_cluster_sets(listing.marks, listing.step), documents)


def list_method_steps(marks: VisibleMarks, session: Session, step_ids: set[int]) -> list[pages.MethodStep]:
    """Return the steps of `session` that lead to `step_ids`, numbered anew. No other step is revealed."""
    entries: list[reports.ReportEntry] = []
    for entry in reversed(reports.build_report(marks, session).entries):
        if entry.step.pk in step_ids:
            entries.insert(0, entry)
            step_ids = step_ids | {entry.step.parent_id or 0}
    numbers = {entry.step.pk: number for number, entry in enumerate(entries, 1)}
    method_steps = []
    for number, entry in enumerate(entries, 1):
        details = [f"{label}: {value}." for label, value in entry.settings]
        if provenance := entry.step.scatter and entry.step.scatter.provenance:
            details.append("Collection version {collection}, engine {engine}.".format(**provenance))
        instruction = entry.instruction
        if entry.step.action in (Step.Action.GATHER, Step.Action.ASIDE):
            instruction = f"{instruction.removesuffix('.')} ({entry.step.name})."
        follows = numbers.get(entry.step.parent_id or 0)
        method_steps.append(pages.MethodStep(number, instruction, entry.size, follows, " ".join(details)))
    return method_steps


def describe_collection(collection: Collection) -> dict[str, str]:
    """Return the collection's settings that affect the results, for the appendix."""
    facts = {
        "Collection": f"{collection.name}, version {collection.version}",
        "Fields grouped": ", ".join(collection.clustered_fields) or "title, text",
        "Repeated boilerplate": "kept" if collection.keep_boilerplate else "ignored",
        "Words ignored": ", ".join(collection.stop_words),
    }
    return {label: value for label, value in facts.items() if value}


def render_default_page(listing: StepListing) -> bytes:
    step, collection = listing.step, listing.step.session.collection
    documents, groups = build_listing_sets(listing)
    blocks = pages.build_default_blocks(open_source(collection), documents, groups)
    title = (
        collection.name if documents.name == ALL_DOCUMENTS_NAME else f"{collection.name}: {documents.name}"
    )
    document = pages.FindingsDocument(
        step.session.name or title,
        collection.name,
        [Section(block) for block in blocks],
        list_method_steps(listing.marks, step.session, {step.pk}),
        key_points=pages.list_key_points(blocks),
        facts=describe_collection(collection) | {"Documents": documents.name},
    )
    return pages.render_document(document)


def build_summary_sheets(listing: StepListing, members: BitMap) -> list[sheets.Sheet]:
    """Return the counts and cross-tabulations of the exported `members` of the step of `listing`."""
    documents = DocumentSet("", members & listing.step_documents)
    if not documents.members:
        return []
    groups = restrict_groups(build_cluster_sets(listing.marks, listing.step), documents)
    count_sheet = sheets.build_count_sheet(documents, groups)
    try:
        source = open_source(listing.step.session.collection)
    except ConflictError:  # Documents can be exported while their index is rebuilt.
        return [count_sheet]
    return [count_sheet, *sheets.build_table_sheets(source, documents, groups)]
