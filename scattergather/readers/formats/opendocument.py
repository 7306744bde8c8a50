"""OpenDocument texts and presentations, with their tables, frames and footnotes."""

import zipfile

from lxml import etree

from scattergather.readers.files import InputFile
from scattergather.readers.formats.interface import FilePart, build_document_part
from scattergather.readers.formats.packages import parse_member
from scattergather.readers.formats.plain import infer_title
from scattergather.readers.formats.xml_paths import find_texts, get_paragraph_text
from scattergather.readers.records import PASSWORD_MESSAGE, UnreadableError

_PROPERTIES = {
    "title": "title",
    "authors": "initial-creator",
    "date": "creation-date",
    "subjects": "keyword",
    "language": "language",
}
# Deleted text, comments, footnote numbers, generated contents and embedded images.
_EXCLUDED_ELEMENTS = ("tracked-changes", "annotation", "note-citation", "table-of-content", "binary-data")


def read_opendocument_part(file: InputFile, archive: zipfile.ZipFile, format: str) -> FilePart:
    names = archive.namelist()
    has_manifest = "META-INF/manifest.xml" in names
    if has_manifest and parse_member(archive, "META-INF/manifest.xml").findall(".//{*}encryption-data"):
        raise UnreadableError(PASSWORD_MESSAGE)
    content = parse_member(archive, "content.xml")
    for space in content.iter("{*}s", "{*}tab"):
        space.text = " "
    text = "\n\n".join(get_paragraph_text(body, _EXCLUDED_ELEMENTS) for body in content.iterfind("{*}body"))
    metadata = parse_member(archive, "meta.xml") if "meta.xml" in names else etree.Element("meta")
    properties = {name: find_texts(metadata, f"meta/{path}") for name, path in _PROPERTIES.items()}
    fields = properties | {
        "title": infer_title(text, "".join(properties["title"]), terminator="\n\n"),
        "text": text,
        "date": "".join(properties["date"])[:10],
    }
    return build_document_part(file, format, fields, [] if text else ["has no text."])
