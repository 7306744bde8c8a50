"""The supported XML schemas: their record elements and field paths."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from lxml import etree

from scattergather.readers.formats.interface import STANDARD_FIELD_MAP, Fields
from scattergather.readers.formats.marc_fields import MarcField, map_marc_fields
from scattergather.readers.formats.pubmed import extract_pubmed_fields
from scattergather.readers.formats.xml_generic import detect_record_elements, extract_generic_fields
from scattergather.readers.formats.xml_paths import (
    Element,
    find_elements,
    find_texts,
    get_element_text,
    get_local_name,
    group_leaves,
)
from scattergather.readers.formats.xml_texts import extract_jats_fields, extract_tei_fields
from scattergather.readers.mapping import FieldMap
from scattergather.readers.records import DeletedRecordError, UnreadableError
from scattergather.readers.values import extract_doi, extract_url

_MARC_NAMESPACE = "http://www.loc.gov/MARC21/slim"
_ENDNOTE_PATHS = {
    "titles/title": "title",
    "abstract": "text",
    "contributors/authors/author": "authors",
    "contributors/secondary-authors/author": "editors",
    "dates/year": "year",
    "dates/pub-dates/date": "issue_date",
    "titles/secondary-title": "secondary_title",
    "periodical/full-title": "journal",
    "keywords/keyword": "subjects",
    "urls/related-urls/url": "url",
    "urls/web-urls/url": "url",
    "electronic-resource-num": "doi",
    "accession-num": "accession_number",
    "auth-address": "addresses",
    # These describe the exporting library, and differ between two exports of one record.
    "database": "",
    "source-app": "",
    "rec-number": "",
    "foreign-keys": "",
    "ref-type": "",
}
_ENDNOTE_FIELDS = FieldMap(
    local_id=("accession_number",), date=("year", "issue_date"), source=("secondary_title", "journal")
)
_DUBLIN_CORE_NAMES = {"creator": "authors", "subject": "subjects", "description": "text", "abstract": "text"}
_MODS_PATHS = {
    "abstract": "text",
    "tableOfContents": "contents",
    "originInfo/dateIssued": "date",
    "originInfo/dateCreated": "created",
    "originInfo/copyrightDate": "copyright_date",
    "originInfo/publisher": "publisher",
    "originInfo/place/placeTerm": "place",
    "language/languageTerm": "language",
    "location/url": "url",
    "recordInfo/recordIdentifier": "record_identifier",
    "relatedItem/titleInfo/title": "source",
    "relatedItem/part/date": "issue_date",
    "subject/topic": "subjects",
    "subject/geographic": "subjects",
    "subject/temporal": "subjects",
    "subject/name/namePart": "subjects",
    "titleInfo": "",
    "name": "",
}
_REPOSITORY_FIELDS = replace(
    STANDARD_FIELD_MAP,
    id=("id", "record_identifier"),
    local_id=("url",),
    text=("text", "contents"),
    date=("issued", "date", "created", "issue_date", "copyright_date"),
)


def _extract_marc_fields(record: Element) -> Fields:
    fields = []
    for child in record:
        if get_local_name(child) == "controlfield":
            fields.append(MarcField(child.get("tag", ""), "", [("", child.text or "")]))
        elif get_local_name(child) == "datafield":
            subfields = [(subfield.get("code", ""), subfield.text or "") for subfield in child]
            fields.append(
                MarcField(child.get("tag", ""), child.get("ind1", " ") + child.get("ind2", " "), subfields)
            )
    if not fields:
        raise UnreadableError("The record has no MARC fields.")
    mapped = map_marc_fields(record.findtext("{*}leader") or "", fields)
    for element in record.iter("{*}*"):
        element.tag = f"{{{_MARC_NAMESPACE}}}{get_local_name(element)}"
    standalone = etree.Element(record.tag, nsmap={None: _MARC_NAMESPACE})
    standalone.extend(record)
    etree.cleanup_namespaces(standalone)
    return {**mapped, "original": etree.tostring(standalone, encoding="utf-8")}


def _extract_endnote_fields(record: Element) -> Fields:
    reference_types = [
        reference_type.get("name") or get_element_text(reference_type)
        for reference_type in find_elements(record, "ref-type")
    ]
    return {**group_leaves(record, _ENDNOTE_PATHS), "type": reference_types}


def _add_link_fields(fields: dict[str, list[str]]) -> Fields:
    identifiers = fields.get("identifier", [])
    fields["doi"] = fields.get("doi") or list(filter(None, map(extract_doi, identifiers)))[:1]
    fields["url"] = fields.get("url") or list(filter(None, map(extract_url, identifiers)))[:1]
    return dict(fields)


def _extract_dublin_core_fields(record: Element) -> Fields:
    fields = group_leaves(record, _DUBLIN_CORE_NAMES)
    if "authors" not in fields:
        fields["authors"] = fields.pop("contributor", [])
    fields["subjects"] = [
        part.strip() for subject in fields.get("subjects", ()) for part in subject.split(";")
    ]
    # DSpace lists the deposit and release dates with the publication date, which is the earliest.
    fields["date"] = sorted(set(fields.get("date", ())), key=lambda date: (not date[:4].isdigit(), date))
    return _add_link_fields(fields)


def _extract_mods_fields(record: Element) -> Fields:
    fields = group_leaves(record, _MODS_PATHS)
    titles = sorted(find_elements(record, "titleInfo"), key=lambda title: bool(title.get("type")))
    fields["title"] = [_format_mods_title(title) for title in titles]
    fields["authors"] = [_format_mods_name(name) for name in find_elements(record, "name")]
    return _add_link_fields(fields)


def _format_mods_title(title: Element) -> str:
    main = " ".join(find_texts(title, "nonSort") + find_texts(title, "title")).replace("' ", "'", 1)
    return ": ".join([main, *find_texts(title, "subTitle"), *find_texts(title, "partName")])


def _format_mods_name(name: Element) -> str:
    name_parts = [
        name_part
        for name_part in find_elements(name, "namePart")
        if name_part.get("type") not in ("date", "termsOfAddress")
    ]
    name_parts.sort(key=lambda name_part: name_part.get("type") == "given")
    return ", ".join(map(get_element_text, name_parts)) or " ".join(find_texts(name, "displayForm"))


def _extract_oai_fields(record: Element) -> Fields:
    identifier = "".join(find_texts(record, "header/identifier"))
    if any(header.get("status") == "deleted" for header in find_elements(record, "header")):
        raise DeletedRecordError(identifier)
    content = record.find("{*}metadata/*")
    if content is None:
        raise UnreadableError(f"The record {identifier} has no metadata.")
    if content.find(".//{*}datafield") is not None:
        fields = _extract_marc_fields(next(content.iter("{*}record"), content))
    elif (mods := next(content.iter("{*}mods"), None)) is not None:
        fields = _extract_mods_fields(mods)
    else:
        fields = _extract_dublin_core_fields(content)
    return {**fields, "id": identifier, "sets": find_texts(record, "header/setSpec")}


@dataclass(frozen=True)
class XmlSchema:
    name: str
    signature: str  # An element that only this format has.
    element: str
    extract_fields: Callable[[Element], Fields]
    field_map: FieldMap | None = STANDARD_FIELD_MAP
    exclusion_pattern: str = ""  # Excludes a same-named wrapper or child of a record.
    has_legacy_reading: bool = False  # Version 0.1 read it as generic XML.


def _build_negative_lookahead(children: str) -> str:
    return rf"(?![^>]*>\s*<(?:[\w.-]+:)?(?:{children})\b)"


_SCHEMAS = (
    XmlSchema(
        "OAI-PMH",
        "OAI-PMH|datestamp",
        "record",
        _extract_oai_fields,
        _REPOSITORY_FIELDS,
        _build_negative_lookahead("leader|controlfield|datafield"),
    ),
    XmlSchema(
        "PubMed XML",
        "PubmedArticleSet|PubmedArticle|PubmedBookArticle",
        "PubmedArticle|PubmedBookArticle|DeleteCitation",
        extract_pubmed_fields,
    ),
    XmlSchema("PubMed XML", "MedlineCitation", "MedlineCitation", extract_pubmed_fields),
    XmlSchema(
        "MARCXML",
        "datafield|controlfield",
        "record",
        _extract_marc_fields,
        exclusion_pattern=_build_negative_lookahead("record[A-Z][A-Za-z]+"),
    ),
    XmlSchema("TEI", "teiHeader", r"TEI(?:\.2)?", extract_tei_fields, has_legacy_reading=True),
    XmlSchema("JATS", "article-meta", "article", extract_jats_fields),
    XmlSchema("MODS", "mods|modsCollection", "mods", _extract_mods_fields, _REPOSITORY_FIELDS),
    XmlSchema(
        "EndNote XML", "ref-type|rec-number|titles", "record", _extract_endnote_fields, _ENDNOTE_FIELDS
    ),
    XmlSchema("Dublin Core", "dc", "dc", _extract_dublin_core_fields, _REPOSITORY_FIELDS),
)


def detect_schema(head: str) -> XmlSchema:
    for schema in _SCHEMAS:
        has_records = (
            schema.element != "record" or schema.name == "OAI-PMH" or re.search(r"[<:]record[\s>]", head)
        )
        if has_records and re.search(rf"<(?:[\w.-]+:)?(?:{schema.signature})[\s>]", head):
            return schema
    if "/skos/core" in head:
        raise UnreadableError("It is a SKOS vocabulary, not a set of documents.")
    names = detect_record_elements(head)
    return XmlSchema("XML", "", "|".join(map(re.escape, names)), extract_generic_fields, None)
