"""Computing the block that an `AnalysisSpec` describes."""

from dataclasses import replace
from typing import cast

from scattergather.documents.services.lookup import get_document_by_number
from scattergather.errors import NotFoundError, UserError
from scattergather.exploration.analyses import comparisons, groups, pages, quotations, tables, trends
from scattergather.exploration.analyses.blocks import Block
from scattergather.exploration.analyses.divisions import divide_by_period
from scattergather.exploration.analyses.sources import DocumentSet, encode_selector
from scattergather.exploration.findings.services.document_sets import SetResolver
from scattergather.exploration.findings.specs import AnalysisKind, AnalysisSpec, SetSpec
from scattergather.exploration.steps.services.step_analyses import restrict_groups

DEFAULT_TERM_COUNT = 8
DEFAULT_READING_COUNT = 6
MAX_READING_COUNT = 30


def build_block(resolver: SetResolver, step_id: int, spec: AnalysisSpec, allow_empty: bool = False) -> Block:
    """Return the result of `spec` for the step `step_id`. An empty set is an error, unless `allow_empty`."""
    if spec.kind == "quotation":
        return _build_quotation(resolver, step_id, spec)
    documents, source = _resolve_set(resolver, step_id, spec.documents, allow_empty), resolver.source
    match spec.kind:
        case "overview":
            return groups.build_overview(documents, list_groups(resolver, step_id, spec.documents, documents))
        case "card":
            return _build_card(resolver, step_id, spec.documents)
        case "trends":
            timeline = divide_by_period(source, documents, spec.periods)
            if not spec.terms:
                return trends.build_trends(source, timeline, spec.count)
            block = trends.build_chosen_trends(source, timeline, _clean_terms(spec.terms))
            if block.is_comparable and not block.chosen:
                raise UserError("None of these documents has any of those words.")
            return block
        case "timeline":
            timeline = divide_by_period(source, documents, spec.periods)
            return trends.build_timeline(timeline, list_groups(resolver, step_id, spec.documents, documents))
        case "comparison":
            return _build_comparison(resolver, step_id, spec, documents)
        case "table":
            return _build_table(resolver, step_id, spec, documents)
        case "reading":
            count = min(spec.count or DEFAULT_READING_COUNT, MAX_READING_COUNT)
            return groups.build_reading_list(source, documents, count, spec.field)


def list_default_specs(resolver: SetResolver, step_id: int) -> list[AnalysisSpec]:
    """Return the specs that reproduce the step's default page."""
    step = resolver.load_step(step_id)
    blocks = pages.build_default_blocks(
        resolver.source, step.documents, restrict_groups(step.clusters, step.documents)
    )
    return [
        AnalysisSpec(
            kind=cast(AnalysisKind, block.kind),
            field=block.field if isinstance(block, tables.TableBlock) else "",
            documents=SetSpec(
                cluster=block.summary.group.index if isinstance(block, groups.CardBlock) else None
            ),
        )
        for block in blocks
    ]


def list_groups(
    resolver: SetResolver, step_id: int, spec: SetSpec, documents: DocumentSet
) -> list[DocumentSet]:
    """Return the parts of the step's clusters that are in `documents`, the resolved `spec`."""
    return restrict_groups(resolver.load_step(spec.step or step_id).clusters, documents)


def _resolve_set(
    resolver: SetResolver, step_id: int, spec: SetSpec, allow_empty: bool = False
) -> DocumentSet:
    documents = resolver.resolve_set(spec.model_copy(update={"step": spec.step or step_id}))
    if not (documents.members or allow_empty):
        raise UserError("There are no such documents here. Choose others.")
    return documents


def _clean_terms(terms: list[str]) -> list[str]:
    """Return the distinct `terms` without the characters that have a meaning in a quoted search."""
    cleaned = (" ".join(term.translate(str.maketrans('"“”*', "    ")).split()) for term in terms)
    return list(dict.fromkeys(filter(None, cleaned)))


def _build_card(resolver: SetResolver, step_id: int, spec: SetSpec) -> Block:
    step = resolver.load_step(spec.step or step_id)
    siblings = restrict_groups(step.clusters, step.documents)
    cluster = next((sibling for sibling in siblings if sibling.index == spec.cluster), None)
    if cluster is None:
        raise UserError("A card needs the index of a cluster in `documents`.")
    return groups.build_cards(resolver.source, step.documents, siblings, [cluster])[0]


def _build_comparison(resolver: SetResolver, step_id: int, spec: AnalysisSpec, first: DocumentSet) -> Block:
    if spec.other is None:
        whole = resolver.load_step(step_id).documents
        selectors = (*whole.selectors, encode_selector(without=first.selectors))
        second = DocumentSet("the rest", whole.members - first.members, selectors)
        if not second.members:
            raise UserError("That leaves no other documents to compare with. Choose a part of them.")
    else:
        second = _resolve_set(resolver, step_id, spec.other)
    ignored_fields = {*spec.documents.fields, *(spec.other.fields if spec.other else ())}
    block = comparisons.build_comparison(
        resolver.source, first, second, spec.count or DEFAULT_TERM_COUNT, ignored_fields
    )
    is_within_step = not (spec.documents.step or (spec.other and spec.other.step))
    return replace(block, step_name=resolver.load_step(step_id).documents.name) if is_within_step else block


def _build_table(resolver: SetResolver, step_id: int, spec: AnalysisSpec, documents: DocumentSet) -> Block:
    is_by_topic = spec.tree is not None
    return tables.build_table(
        resolver.source,
        documents,
        resolver.list_topic_sets(spec.tree or 0, spec.topic, documents)
        if is_by_topic
        else list_groups(resolver, step_id, spec.documents, documents),
        spec.field,
        percent=spec.percent,
        periods=spec.periods,
        column_count=spec.count or tables.DEFAULT_COLUMN_COUNT,
        row_noun="topic" if is_by_topic else "group",
    )


def _build_quotation(resolver: SetResolver, step_id: int, spec: AnalysisSpec) -> quotations.QuotationBlock:
    reader = resolver.marks.reader
    if spec.number is None:
        raise UserError("A quotation needs the `number` of a document.")
    if spec.number in reader.collection.withdrawn:
        raise NotFoundError(f"Document {spec.number} has been withdrawn.")
    reader.require_document(reader.fold_map.resolve_number(spec.number))
    quotation = quotations.quote_document(
        get_document_by_number(reader.collection, spec.number), spec.quotation
    )
    return quotations.QuotationBlock(resolver.load_step(step_id).documents, quotation)
