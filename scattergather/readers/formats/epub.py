"""EPUB 2 and 3: the content documents in reading order."""

import posixpath
import re
import zipfile
from urllib.parse import unquote

from scattergather.readers.encodings import decode_bytes
from scattergather.readers.files import InputFile
from scattergather.readers.formats.interface import Fields, FilePart, build_document_part
from scattergather.readers.formats.packages import check_markup_size, parse_member
from scattergather.readers.formats.plain import infer_title
from scattergather.readers.formats.webpage import extract_visible_text
from scattergather.readers.formats.xml_paths import Element, find_elements, find_texts
from scattergather.readers.records import UnreadableError

_PROPERTIES = {
    "authors": "creator",
    "date": "date",
    "subjects": "subject",
    "language": "language",
    "publisher": "publisher",
    "identifier": "identifier",
    "description": "description",
}
# An HTML parser takes <title/> for a start tag, and the rest of the chapter for its content.
_EMPTY_RAW_TEXT_ELEMENT = re.compile(r"<(?:title|script|style|textarea|iframe)\b[^<>]*/>")


def read_epub_part(file: InputFile, archive: zipfile.ZipFile) -> FilePart:
    root_files = find_elements(parse_member(archive, "META-INF/container.xml"), "rootfiles/rootfile")
    member_names = set(archive.namelist())
    if not root_files or (package_path := root_files[0].get("full-path", "")) not in member_names:
        raise UnreadableError("The EPUB is damaged: its package document is missing.")
    package = parse_member(archive, package_path)
    listed_chapters = _list_chapters(package, posixpath.dirname(package_path))
    chapters = [name for name in listed_chapters if name in member_names]
    if "META-INF/encryption.xml" in member_names:  # Books without DRM use it too, to obfuscate fonts.
        references = find_elements(parse_member(archive, "META-INF/encryption.xml"), ".//CipherReference")
        if not {unquote(reference.get("URI", "")) for reference in references}.isdisjoint(chapters):
            raise UnreadableError("It is protected by DRM, so its text cannot be read.")
    check_markup_size(archive, chapters)
    markups = (decode_bytes(archive.read(name)) for name in chapters)
    texts = (extract_visible_text(_EMPTY_RAW_TEXT_ELEMENT.sub("", markup)) for markup in markups)
    text = "\n\n".join(filter(None, texts))
    fields: Fields = {name: find_texts(package, f"metadata//{path}") for name, path in _PROPERTIES.items()}
    title = next(iter(find_texts(package, "metadata//title")), "") or infer_title(text)
    notices = [] if text else ["has no text."]
    if missing_count := len(listed_chapters) - len(chapters):
        notices.append(f"lacks {missing_count:,} of its {len(listed_chapters):,} chapters.")
    return build_document_part(file, "EPUB", fields | {"title": title, "text": text, "type": "book"}, notices)


def _list_chapters(package: Element, directory: str) -> list[str]:
    """Return the distinct member names of the spine's items, except the table of contents."""
    paths_by_id = {
        item.get("id"): posixpath.normpath(posixpath.join(directory, unquote(item.get("href", ""))))
        for item in find_elements(package, "manifest/item")
        if "nav" not in item.get("properties", "").split()
        and not item.get("media-type", "").startswith("image/")
    }
    item_ids = (reference.get("idref") for reference in find_elements(package, "spine/itemref"))
    return list(dict.fromkeys(paths_by_id[item_id] for item_id in item_ids if item_id in paths_by_id))
