"""Splitting of an XML file into records, each parsed separately.

A malformed record therefore affects no other, concatenated files are readable, and no parser receives a DTD,
so no entity is expanded or fetched.
"""

import html
import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain

from lxml import etree

from scattergather.readers import limits
from scattergather.readers.files import InputFile
from scattergather.readers.formats import zotero
from scattergather.readers.formats.interface import FilePart, PartItem, RawRecord
from scattergather.readers.formats.xml_elements import COMMENT_OR_CDATA, iter_outermost_elements
from scattergather.readers.formats.xml_generic import (
    classify_elements,
    detect_record_elements,
    extract_generic_fields,
)
from scattergather.readers.formats.xml_paths import Element, get_local_name
from scattergather.readers.formats.xml_schemas import XmlSchema, detect_schema
from scattergather.readers.records import (
    DeletedRecordError,
    Deletion,
    Notice,
    Rejection,
    UnreadableError,
    describe_read_error,
)

type ElementParser = Callable[[str], Element | UnreadableError]

_ZOTERO_SIGNATURE = re.compile(r"\A(?=.*?zotero\.org/namespaces/export#).*?<\w+:itemType>", re.DOTALL)
_RDF_ROOT_TAG = re.compile(r"</?(?:\w+:)?RDF\b[^<>]*>")
_FEED_SIGNATURE = re.compile(r"<(?:rss|feed|channel)[\s>]")
_SCHEMA_RECORD_NAMES = frozenset({"record", "mods", "dc", "TEI", "article", "PubmedArticle"})
_LOOKAHEAD = 2000
_PREFIX_DECLARATION = re.compile(r"""xmlns:([\w.-]+)\s*=""")
_PREFIX_USE = re.compile(r"[<\s]([A-Za-z_][\w.-]{0,30}):[A-Za-z_]")
_AMPERSAND = re.compile(r"<!\[CDATA\[.*?(?:\]\]>|\Z)|&(?:#?\w{1,30};)?", re.DOTALL)
_CONTROL_CHARACTERS = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_OAI_ERROR = re.compile(r"""<(?:\w+:)?error\s+code=["'](\w+)["']\s*(?:/>|>([^<]*))""")


def read_parts(file: InputFile) -> Iterator[FilePart]:
    if _ZOTERO_SIGNATURE.search(file.head_text):
        field_map = None if file.is_legacy_reading else zotero.FIELD_MAP
        yield FilePart(
            file.name, "Zotero RDF", _iter_zotero_entries(file), field_map, has_legacy_reading=True
        )
        return
    schema = detect_schema(file.head_text)
    if file.is_legacy_reading and schema.has_legacy_reading:
        element = re.escape(detect_record_elements(file.head_text)[0])
        schema = replace(schema, element=element, extract_fields=extract_generic_fields, field_map=None)
    items = _iter_entries(file, schema)
    yield FilePart(
        file.name, schema.name, items, schema.field_map, has_legacy_reading=schema.has_legacy_reading
    )


def _iter_entries(file: InputFile, schema: XmlSchema) -> Iterator[PartItem]:
    if schema.name == "OAI-PMH" and (oai_error := _OAI_ERROR.search(file.head_text)):
        message = (
            f"The repository answered with the error {oai_error[1]}. {' '.join((oai_error[2] or '').split())}"
        ).strip()
        yield (
            Notice(f"{file.name}: {message}")
            if oai_error[1] == "noRecordsMatch"
            else Rejection(file.name, message)
        )
    parse = _create_parser(file)
    skipped_counts: Counter[str] = Counter()
    for number, record in enumerate(_iter_records(file, schema, parse, skipped_counts), 1):
        location = f"{file.name}, record {number}"
        try:
            if isinstance(record, Exception):
                raise record
            fields = schema.extract_fields(record)
            original = fields.pop("original", None) if schema.field_map else None
            yield RawRecord(location, fields, original)
        except DeletedRecordError as error:
            yield Deletion(location, str(error), error.identifier)
        except (ValueError, RecursionError) as error:
            yield Rejection(location, describe_read_error(error))
    if skipped_counts:
        counts = ", ".join(f"{count:,} <{name[:60]}>" for name, count in skipped_counts.most_common(20))
        kind = f"{schema.name} records" if schema.signature else "records with a title or a text"
        yield Notice(f"{file.name}: these elements are not {kind}, and were skipped: {counts}.")


def _iter_records(
    file: InputFile, schema: XmlSchema, parse: ElementParser, skipped_counts: Counter[str]
) -> Iterator[Element | UnreadableError]:
    """Yield each record or its error. Add the names of skipped elements to `skipped_counts`."""
    is_feed = bool(_FEED_SIGNATURE.search(file.head_text))
    for text, starts_with_record in _iter_sections(file, schema):
        end = _find_record_end(text) if starts_with_record else 0
        if end is None:
            name = _get_start_tag_name(text)
            yield UnreadableError(f"The record is cut short: its closing tag </{name}> is missing.")
            continue
        if starts_with_record:
            yield parse(text[:end])
        if text.find("<", end) < 0:
            continue
        for element in map(parse, iter_outermost_elements(text[end:])):
            if schema.signature:
                if not isinstance(element, UnreadableError):
                    skipped_counts.update(_list_foreign_records(element))
                continue
            if isinstance(element, UnreadableError):
                yield element
                continue
            for descendant, is_record in classify_elements(element):
                if is_record:
                    yield descendant
                elif starts_with_record or not is_feed:  # What precedes a feed's items describes the feed.
                    skipped_counts[get_local_name(descendant)] += 1


def _list_foreign_records(element: Element) -> list[str]:
    """Return the names of the records in `element`, which is outside the records of the file's schema."""
    return [
        name
        for descendant, is_record in classify_elements(element)
        if (name := get_local_name(descendant)) in _SCHEMA_RECORD_NAMES or is_record
    ]


def _iter_zotero_entries(file: InputFile) -> Iterator[PartItem]:
    text, parse = file.read_text(), _create_parser(file)
    resources: list[tuple[str, Element]] = []
    for number, markup in enumerate(iter_outermost_elements(_RDF_ROOT_TAG.sub("", text)), 1):
        location = f"{file.name}, record {number}"
        if isinstance(element := parse(markup), UnreadableError):
            yield Rejection(location, str(element))
        else:
            resources.append((location, element))
    if file.is_legacy_reading:
        yield from (RawRecord(location, extract_generic_fields(element)) for location, element in resources)
        return
    yield from zotero.iter_works(file.name, resources)
    _check_root_closed(file, text[-_LOOKAHEAD:])


def _iter_sections(file: InputFile, schema: XmlSchema) -> Iterator[tuple[str, bool]]:
    """Split `file` before each record's start tag. Yield each section, and False for the first."""
    start_pattern = re.compile(
        rf"<(?:{COMMENT_OR_CDATA}|(?:[\w.-]+:)?({schema.element})(?=[\s>/]){schema.exclusion_pattern})",
        re.DOTALL,
    )
    text, in_record = "", False
    for block in chain(file.iter_text_blocks(), [None]):
        text += block or ""
        start, scan_limit = 0, len(text) - (0 if block is None else _LOOKAHEAD)
        for match in start_pattern.finditer(text, int(in_record)):
            if match[1] and match.start() < scan_limit:
                yield text[start : match.start()], in_record
                start, in_record = match.start(), True
        text = text[start:]
        if len(text) > 2 * limits.MAX_RECORD_CHARACTERS:
            raise UnreadableError(f"{limits.format_record_length_error()} Nothing after it was read.")
    if in_record and not file.read_error:
        yield text, True
    if in_record:
        _check_root_closed(file, text)


def _check_root_closed(file: InputFile, last_section: str) -> None:
    root = re.search(r"<([\w:.-]+)[\s>]", re.sub(r"<!--.*?-->", "", file.head_text, flags=re.DOTALL))
    name = root[1].rpartition(":")[2] if root else ""
    if not re.search(rf"</(?:[\w.-]+:)?{re.escape(name)}\s*>", last_section):
        raise UnreadableError(f"The file is cut short before </{name}>, so any further records are missing.")


def _get_start_tag_name(text: str) -> str:
    return re.split(r"[\s>/]", text[1:200], maxsplit=1)[0]


def _find_record_end(text: str) -> int | None:
    """Return the offset after the element that starts `text`, or None if it is not closed."""
    name = re.escape(_get_start_tag_name(text))
    # Wrappers of the same name, as SRU has, close after the record does.
    if ends := [match.end() for match in re.finditer(rf"</{name}\s*>", text)]:
        nesting_depth = len(re.findall(rf"<{name}[\s>]", text[: ends[0]]))
        return ends[min(nesting_depth, len(ends)) - 1]
    empty_element = re.match(r"<[^>]*/>", text)
    return empty_element.end() if empty_element else None


def _create_parser(file: InputFile) -> ElementParser:
    parser = etree.XMLParser(resolve_entities=False, no_network=True, remove_comments=True, huge_tree=True)
    prefixes = _build_namespace_declarations(_PREFIX_DECLARATION.findall(file.head_text)[:1000])

    def parse_element(text: str) -> Element | UnreadableError:
        with suppress(etree.XMLSyntaxError):
            return etree.fromstring(f"<r {prefixes}>{text}</r>", parser)[0]
        # Exports often have a bare "&", an HTML entity or a control character.
        text = _CONTROL_CHARACTERS.sub(" ", _AMPERSAND.sub(_escape_ampersand, text))
        used_prefixes = _build_namespace_declarations(_PREFIX_USE.findall(text))
        try:
            return etree.fromstring(f"<r {used_prefixes}>{text}</r>", parser)[0]
        except etree.XMLSyntaxError as error:
            return UnreadableError(f"It is not well-formed XML: {re.sub(r', line .*', '', error.msg)}.")

    return parse_element


def _escape_ampersand(match: re.Match[str]) -> str:
    return match[0] if match[0].startswith("<") else html.escape(html.unescape(match[0]))


def _build_namespace_declarations(prefixes: list[str]) -> str:
    """Return xmlns attributes for `prefixes`. Only local names are compared, so the URIs are dummies."""
    return " ".join(
        f'xmlns:{prefix}="urn:{index}"' for index, prefix in enumerate(set(prefixes) - {"xml", "xmlns"})
    )
