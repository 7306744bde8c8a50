"""What all parts of a page of findings have in common."""

from dataclasses import dataclass
from typing import ClassVar

from scattergather.core.text import format_count
from scattergather.exploration.analyses.sources import DocumentSet


@dataclass(frozen=True)
class Block:
    """The result of one analysis of `documents`, rendered by the template named after `kind`."""

    kind: ClassVar[str]
    documents: DocumentSet

    @property
    def title(self) -> str:
        raise NotImplementedError

    @property
    def scope(self) -> str:
        return f"{self.documents.name} · {format_count(self.documents.size, 'document')}"

    @property
    def key_points(self) -> list[str]:
        """The main results as plain sentences."""
        return []

    @property
    def template_name(self) -> str:
        return f"exploration/analyses/blocks/{self.kind}.html"


@dataclass(frozen=True)
class Section:
    """A block, a user's text, or both. `heading` replaces the block's title."""

    block: Block | None
    heading: str = ""
    text: str = ""

    @property
    def title(self) -> str:
        return self.heading or (self.block.title if self.block else "")


def format_field_name(name: str) -> str:
    return name.replace("_", " ")
