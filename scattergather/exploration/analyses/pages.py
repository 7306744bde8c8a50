"""The default page of findings, and the export of any page as one self-contained HTML file."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from django.conf import settings
from django.template.loader import render_to_string

from scattergather.exploration.analyses import groups as group_blocks
from scattergather.exploration.analyses import tables, trends
from scattergather.exploration.analyses.blocks import Block, Section
from scattergather.exploration.analyses.divisions import divide_by_period
from scattergather.exploration.analyses.sources import AnalysisSource, DocumentSet, expand_subgroups

CONTENT_TYPE = "text/html; charset=utf-8"
MAX_CARD_COUNT = 24
MAX_KEY_POINT_COUNT = 9
STYLESHEETS = ("tokens.css", "analyses.css", "export.css")


@dataclass(frozen=True)
class MethodStep:
    """One entry of the appendix."""

    number: int
    instruction: str
    size: int
    follows: int | None = None
    details: str = ""


@dataclass(frozen=True)
class FindingsDocument:
    title: str
    source_name: str
    sections: Sequence[Section]
    method_steps: Sequence[MethodStep]
    introduction: str = ""
    key_points: Sequence[str] = ()
    facts: dict[str, str] = field(default_factory=dict)  # Labelled values for the appendix.

    @property
    def kinds(self) -> set[str]:
        return {section.block.kind for section in self.sections if section.block}


def build_default_blocks(
    source: AnalysisSource, documents: DocumentSet, groups: Sequence[DocumentSet]
) -> list[Block]:
    """Return the blocks that describe `documents` and their `groups` without any choice by the user."""
    if not documents.members:
        return []
    blocks: list[Block] = [group_blocks.build_overview(documents, groups)]
    is_divided, timeline = len(expand_subgroups(groups)) > 1, divide_by_period(source, documents)
    if (timeline_block := trends.build_timeline(timeline, groups)).is_comparable:
        blocks.append(trends.build_trends(source, timeline))
        blocks += [timeline_block] if is_divided else []
    blocks += tables.build_default_tables(source, documents, groups) if is_divided else []
    named_groups = [group for group in groups if not group.is_residual][:MAX_CARD_COUNT]
    return [*blocks, *group_blocks.build_cards(source, documents, groups, named_groups)]


def list_key_points(blocks: Sequence[Block]) -> list[str]:
    """Return up to MAX_KEY_POINT_COUNT sentences in page order, preferring each block's first ones."""
    points = [(rank, point) for block in blocks for rank, point in enumerate(block.key_points)]
    kept = sorted(points, key=lambda pair: pair[0])[:MAX_KEY_POINT_COUNT]
    return [point for rank, point in points if (rank, point) in kept]


def render_document(document: FindingsDocument) -> bytes:
    """Return `document` as HTML that loads nothing and runs no script."""
    directory = Path(settings.STATICFILES_DIRS[0]) / "css"
    stylesheet = "\n".join((directory / name).read_text(encoding="utf-8") for name in STYLESHEETS)
    context = {"document": document, "stylesheet": stylesheet, "is_export": True}
    return render_to_string("exploration/analyses/export.html", context).encode()
