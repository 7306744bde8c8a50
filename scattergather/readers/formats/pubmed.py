"""The fields of PubMed's XML for articles and books."""

from scattergather.readers.formats.interface import Fields
from scattergather.readers.formats.xml_paths import (
    Element,
    find_elements,
    find_texts,
    get_element_text,
    get_local_name,
)
from scattergather.readers.records import UnreadableError

# Below MedlineCitation, or BookDocument. The first path that has a value is used.
_PATHS = {
    "id": ("PMID",),
    "pmid": ("PMID",),
    "title": ("Article/ArticleTitle", "ArticleTitle", "Book/BookTitle", "Article/VernacularTitle"),
    "original_title": ("Article/VernacularTitle",),
    "source": ("Article/Journal/Title", "Book/BookTitle"),
    "journal_abbreviation": ("Article/Journal/ISOAbbreviation",),
    "language": ("Article/Language", "Language"),
    "type": ("Article/PublicationTypeList/PublicationType", "PublicationType"),
    "volume": ("Article/Journal/JournalIssue/Volume",),
    "issue": ("Article/Journal/JournalIssue/Issue",),
    "pages": ("Article/Pagination/MedlinePgn",),
    "issn": ("Article/Journal/ISSN",),
    "isbn": ("Book/Isbn",),
    "publisher": ("Book/Publisher/PublisherName",),
    "place": ("MedlineJournalInfo/Country", "Book/Publisher/PublisherLocation"),
    "addresses": (".//Affiliation",),
    "substances": ("ChemicalList/Chemical/NameOfSubstance",),
    "qualifiers": ("MeshHeadingList/MeshHeading/QualifierName",),
    "funders": (".//Grant/Agency",),
    "grants": (".//Grant/GrantID",),
    "copyright": (".//CopyrightInformation",),
    "conflicts_of_interest": ("CoiStatement",),
}


def extract_pubmed_fields(record: Element) -> Fields:
    if get_local_name(record) == "DeleteCitation":
        raise UnreadableError(
            f"PubMed marks these as deleted: {', '.join(find_texts(record, 'PMID'))[:500]}."
        )
    citation = next(record.iter("{*}MedlineCitation", "{*}BookDocument"), record)
    fields: Fields = {
        name: list(dict.fromkeys(next(filter(None, (find_texts(citation, path) for path in paths)), [])))
        for name, paths in _PATHS.items()
    }
    sections = _find_first_path(
        citation, "Article/Abstract/AbstractText", "Abstract/AbstractText", "OtherAbstract/AbstractText"
    )
    fields["text"] = " ".join(map(_format_section, sections))
    authors = _find_first_path(
        citation, "Article/AuthorList/Author", "AuthorList/Author", "Book/AuthorList/Author"
    )
    fields["authors"] = [_format_author(author) for author in authors]
    fields["group_authors"] = [name for author in authors for name in find_texts(author, "CollectiveName")]
    fields["subjects"] = find_texts(citation, "MeshHeadingList/MeshHeading/DescriptorName") + find_texts(
        citation, "KeywordList/Keyword"
    )
    dates = _find_first_path(
        citation, "Article/Journal/JournalIssue/PubDate", "ContributionDate", "Book/PubDate"
    )
    fields["date"] = [" ".join(map(get_element_text, date)) for date in dates]
    # Not every ArticleId: those in the list of references belong to other works.
    for path in ("Article/ELocationID", "ArticleIdList/ArticleId"):
        _add_identifiers(fields, find_elements(citation, path))
    _add_identifiers(
        fields,
        _find_first_path(
            record, "PubmedData/ArticleIdList/ArticleId", "PubmedBookData/ArticleIdList/ArticleId"
        ),
    )
    fields["references"] = find_texts(record, ".//Reference/Citation")
    return fields


def _find_first_path(element: Element, *paths: str) -> list[Element]:
    return next(filter(None, (find_elements(element, path) for path in paths)), [])


def _format_section(section: Element) -> str:
    label = section.get("Label", "UNLABELLED")
    return get_element_text(section) if label == "UNLABELLED" else f"{label}: {get_element_text(section)}"


def _format_author(author: Element) -> str:
    return ", ".join(
        text for name in ("LastName", "ForeName", "CollectiveName") for text in find_texts(author, name)
    )


def _add_identifiers(fields: Fields, identifiers: list[Element]) -> None:
    for identifier in identifiers:
        id_type = identifier.get("IdType") or identifier.get("EIdType")
        if id_type and id_type != "pubmed":
            fields.setdefault("pmcid" if id_type == "pmc" else id_type, get_element_text(identifier))
