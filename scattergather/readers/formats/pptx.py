"""PowerPoint presentations: the slides in order, with their tables and speaker notes."""

import io
import zipfile
from collections.abc import Iterable, Iterator
from typing import Any

from pptx.enum.shapes import PP_PLACEHOLDER
from pptx.package import Package

from scattergather.readers import limits
from scattergather.readers.files import InputFile
from scattergather.readers.formats.docx import read_core_properties
from scattergather.readers.formats.interface import FilePart, build_document_part
from scattergather.readers.formats.packages import check_markup_size
from scattergather.readers.formats.plain import infer_title
from scattergather.readers.records import UnreadableError
from scattergather.readers.values import normalize_text

_MARGIN_PLACEHOLDERS = (PP_PLACEHOLDER.DATE, PP_PLACEHOLDER.FOOTER, PP_PLACEHOLDER.SLIDE_NUMBER)


def read_pptx_part(file: InputFile, archive: zipfile.ZipFile, content: bytes) -> FilePart:
    check_markup_size(archive, (name for name in archive.namelist() if name.endswith((".xml", ".rels"))))
    # `pptx.Presentation` would reject slide shows (PPSX) and templates.
    presentation_part: Any = Package.open(io.BytesIO(content)).main_document_part
    paragraphs: list[str] = []
    character_count = 0
    # A slide that is listed twice is read once.
    for slide_part in dict.fromkeys(slide.part for slide in presentation_part.presentation.slides):
        slide_paragraphs = list(filter(None, map(normalize_text, _iter_slide_texts(slide_part.slide))))
        paragraphs += slide_paragraphs
        character_count += sum(map(len, slide_paragraphs))
        if character_count > limits.MAX_RECORD_CHARACTERS:
            raise UnreadableError(limits.format_record_length_error())
    text = "\n\n".join(paragraphs)
    fields = read_core_properties(archive)
    fields |= {"title": infer_title(text, fields["title"]), "text": text}
    return build_document_part(file, "PPTX", fields, [] if text else ["has no text."])


def _iter_slide_texts(slide: Any) -> Iterator[str]:
    title = slide.shapes.title
    yield from _iter_shape_texts(sorted(slide.shapes, key=lambda shape: shape != title))
    if slide.has_notes_slide and (notes := slide.notes_slide.notes_text_frame) is not None:
        yield from (paragraph.text for paragraph in notes.paragraphs)


def _iter_shape_texts(shapes: Iterable[Any]) -> Iterator[str]:
    for shape in shapes:
        if shape.is_placeholder and shape.placeholder_format.type in _MARGIN_PLACEHOLDERS:
            continue
        if shape.has_text_frame:
            yield from (paragraph.text for paragraph in shape.text_frame.paragraphs)
        elif getattr(shape, "has_table", False):
            yield from (" ".join(cell.text for cell in row.cells) for row in shape.table.rows)
        else:
            yield from _iter_shape_texts(getattr(shape, "shapes", ()))
