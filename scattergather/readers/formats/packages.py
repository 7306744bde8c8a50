"""Bounded access to the members of a document that is a ZIP package: DOCX, PPTX, ODT or EPUB."""

import zipfile
from collections.abc import Iterable

from lxml import etree

from scattergather.readers import limits
from scattergather.readers.formats.xml_paths import Element
from scattergather.readers.records import UnreadableError


def check_markup_size(archive: zipfile.ZipFile, names: Iterable[str]) -> None:
    """Raise UnreadableError if the members `names` together exceed MAX_DOCUMENT_MARKUP_BYTES."""
    if sum(archive.getinfo(name).file_size for name in names) > limits.MAX_DOCUMENT_MARKUP_BYTES:
        raise UnreadableError(limits.format_markup_size_error())


def parse_member(archive: zipfile.ZipFile, name: str) -> Element:
    check_markup_size(archive, [name])
    return etree.fromstring(archive.read(name), etree.XMLParser(resolve_entities=False, no_network=True))
