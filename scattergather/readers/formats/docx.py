"""Word documents, with their tables, text boxes and footnotes."""

import re
import zipfile
from collections.abc import Iterator

from lxml import etree

from scattergather.readers.files import InputFile
from scattergather.readers.formats.interface import Fields, FilePart, build_document_part
from scattergather.readers.formats.packages import parse_member
from scattergather.readers.formats.plain import infer_title
from scattergather.readers.formats.xml_paths import Element, get_local_name, iter_leaves

_TEXT_MEMBER = re.compile(r"word/(document\d*|footnotes|endnotes)\.xml")
_CHARACTERS = {"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_PROPERTIES = {"creator": "authors", "created": "date", "keywords": "subjects", "language": "language"}


def read_docx_part(file: InputFile, archive: zipfile.ZipFile) -> FilePart:
    members = sorted(filter(_TEXT_MEMBER.fullmatch, archive.namelist()))
    text = "\n\n".join(
        paragraph for name in members for paragraph in _iter_paragraphs(parse_member(archive, name))
    )
    fields = read_core_properties(archive)
    fields |= {"title": infer_title(text, fields["title"], terminator="\n\n"), "text": text}
    return build_document_part(file, "DOCX", fields, [] if text else ["has no text."])


def read_core_properties(archive: zipfile.ZipFile) -> Fields:
    """Return the title, authors, date, subjects and language of an Office Open XML package."""
    has_properties = "docProps/core.xml" in archive.namelist()
    properties = dict(iter_leaves(parse_member(archive, "docProps/core.xml"))) if has_properties else {}
    fields = {standard_name: properties.get(name, "") for name, standard_name in _PROPERTIES.items()}
    return fields | {"title": properties.get("title", ""), "date": fields["date"][:10]}


def _iter_paragraphs(root: Element) -> Iterator[str]:
    # Text boxes and moved text are stored twice, and tab stops are not tabs.
    etree.strip_elements(root, "{*}Fallback", "{*}moveFrom", "{*}pPr")
    for paragraph in root.iter("{*}p"):
        is_in_text_box = next(paragraph.iterancestors("{*}p"), None) is not None
        if not is_in_text_box and (text := "".join(_iter_text_runs(paragraph)).strip()):
            yield text


def _iter_text_runs(element: Element) -> Iterator[str]:
    for child in element:
        name = get_local_name(child)
        if name == "t":
            yield child.text or ""
        elif name in _CHARACTERS:
            yield _CHARACTERS[name]
        else:
            yield from _iter_text_runs(child)
            if name == "p":
                yield "\n\n"
            elif name == "positionH":  # Separate a floating text box from the preceding word.
                yield " "
