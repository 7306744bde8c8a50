"""The fields of marked-up full texts: TEI and JATS."""

from scattergather.readers.formats.interface import Fields
from scattergather.readers.formats.xml_paths import (
    Element,
    find_elements,
    find_texts,
    get_element_text,
    get_paragraph_text,
)
from scattergather.readers.values import extract_doi

# The first path that has a value is used. TEI's are below teiHeader, and JATS's below front.
_TEI_PATHS = {
    "source": ("fileDesc/sourceDesc//monogr/title[@level='j']", "fileDesc/seriesStmt/title"),
    "publisher": ("fileDesc/publicationStmt/publisher",),
    "place": ("fileDesc/publicationStmt/pubPlace",),
    "subjects": ("profileDesc/textClass/keywords//term", "profileDesc/textClass/keywords//item"),
}
_TEI_DATE_PATHS = ("profileDesc/creation/date", "fileDesc/sourceDesc//date", "fileDesc/publicationStmt/date")
_JATS_PATHS: dict[str, tuple[str, ...]] = {
    "title": ("article-meta/title-group/article-title",),
    "source": ("journal-meta//journal-title",),
    "publisher": ("journal-meta/publisher/publisher-name",),
    "issn": ("journal-meta/issn",),
    "subjects": ("article-meta/kwd-group/kwd",),
    "volume": ("article-meta/volume",),
    "issue": ("article-meta/issue",),
    "first_page": ("article-meta/fpage",),
    "last_page": ("article-meta/lpage",),
    "id": ("article-meta/article-id[@pub-id-type='pmid']",),
    "doi": ("article-meta/article-id[@pub-id-type='doi']",),
}
_XML_LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"


def extract_tei_fields(record: Element) -> Fields:
    def find_in_header(*paths: str) -> list[Element]:
        return next(filter(None, (find_elements(record, f"teiHeader/{path}") for path in paths)), [])

    titles = find_in_header("fileDesc/titleStmt/title")
    subtitles = [get_element_text(title) for title in titles[1:] if title.get("type") == "sub"]
    authors = find_in_header("fileDesc/titleStmt/author", "fileDesc/sourceDesc//author")
    languages = [language.get("ident") for language in find_in_header("profileDesc/langUsage/language")]
    languages += [element.get(_XML_LANGUAGE) for element in (*find_elements(record, "text"), record)]
    sections = [*find_in_header("profileDesc/abstract"), *find_elements(record, "text")]
    return _extract_paths(record, "teiHeader", _TEI_PATHS) | {
        "title": ": ".join(filter(None, [*map(get_element_text, titles[:1]), *subtitles])),
        "text": _join_sections(sections, ("listBibl", "fw", "del")),
        "authors": [_format_name(author, "forename") for author in authors],
        "date": [date.get("when") or get_element_text(date) for date in find_in_header(*_TEI_DATE_PATHS)][:1],
        "language": next(filter(None, languages), ""),
        "doi": extract_doi(find_texts(record, "teiHeader/fileDesc//idno")),
    }


def extract_jats_fields(record: Element) -> Fields:
    contributors = find_elements(record, "front/article-meta/contrib-group/contrib")
    authors = [entry for entry in contributors if entry.get("contrib-type", "author") == "author"]
    dates = [
        "-".join(text for part in ("year", "month", "day") for text in find_texts(date, part))
        for date in find_elements(record, "front/article-meta/pub-date")
    ]
    sections = [*find_elements(record, "front/article-meta/abstract")[:1], *find_elements(record, "body")]
    return _extract_paths(record, "front", _JATS_PATHS) | {
        "text": _join_sections(sections, ("tex-math", "object-id")),
        "authors": [_format_name(author, "given-names") for author in authors],
        "group_authors": [name for author in authors for name in find_texts(author, "collab")],
        "date": dates[:1],
        "language": record.get(_XML_LANGUAGE, ""),
    }


def _extract_paths(record: Element, prefix: str, paths_by_field: dict[str, tuple[str, ...]]) -> Fields:
    return {
        name: next(filter(None, (find_texts(record, f"{prefix}/{path}") for path in paths)), [])
        for name, paths in paths_by_field.items()
    }


def _join_sections(sections: list[Element], excluded_names: tuple[str, ...]) -> str:
    return "\n\n".join(filter(None, (get_paragraph_text(section, excluded_names) for section in sections)))


def _format_name(person: Element, given_name_element: str) -> str:
    parts = (" ".join(find_texts(person, f".//{name}")) for name in ("surname", given_name_element))
    return ", ".join(filter(None, parts)) or "".join(find_texts(person, "collab")) or get_element_text(person)
