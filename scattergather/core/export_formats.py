"""The description of an export format, for documents and for topic trees."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

from scattergather.errors import UserError


@dataclass(frozen=True)
class ExportFormat[**Source]:
    """A file format. `write` takes the data to export and yields the file in chunks."""

    label: str
    extension: str
    content_type: str
    write: Callable[Source, Iterator[bytes]]
    description: str = ""
    stem_suffix: str = ""  # Distinguishes formats that have the same `extension`.
    holds_documents: bool = True  # If False, readers of a public tree may export it too.

    @property
    def media_type(self) -> str:
        return self.content_type.partition(";")[0]


def get_export_format[**Source](
    formats: Mapping[str, ExportFormat[Source]], name: str
) -> ExportFormat[Source]:
    """Return the entry of `formats` for `name`, ignoring letter case, or raise UserError."""
    if (export_format := formats.get(name.strip().lower())) is None:
        raise UserError(f"There is no format {name[:40]!r}. Choose one of {', '.join(formats)}.")
    return export_format
