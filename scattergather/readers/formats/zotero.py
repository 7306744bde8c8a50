"""Zotero RDF. Journals, attachments, notes and collections are resources beside the works they belong to."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping

from scattergather.readers.formats.interface import Fields, PartItem, RawRecord
from scattergather.readers.formats.xml_paths import (
    Element,
    find_elements,
    find_texts,
    get_element_text,
    get_local_name,
)
from scattergather.readers.mapping import FieldMap
from scattergather.readers.markup import strip_markup
from scattergather.readers.records import Notice

FIELD_MAP = FieldMap(id=(), local_id=("uri",), date=("date", "issued"))
_PATHS = {
    "type": "itemType",
    "title": "title",
    "text": "abstract",
    "date": "date",
    "issued": "issued",
    "language": "language",
    "url": "identifier/URI/value",
    "publisher": "publisher/Organization/name",
    "place": "publisher/Organization/adr/Address/locality",
    "pages": "pages",
    "page_count": "numPages",
    "edition": "edition",
    "conference": "presentedAt/Conference/title",
    "type_of_work": "type",
    "short_title": "shortTitle",
    "rights": "rights",
    "extra": "description",
}
# Roles that take the author's position in item types without one.
_AUTHOR_ROLES = (
    *("authors", "inventors", "presenters", "directors", "artists", "programmers", "cartographers"),
    *("performers", "podcasters", "interviewees", "sponsors"),
)
_MAX_CONTAINERS = 8


def iter_works(name: str, resources: list[tuple[str, Element]]) -> Iterator[PartItem]:
    """Yield a record for each work or standalone note among `resources`, given with their locations."""
    by_uri = {uri: element for _, element in resources if (uri := _get_attribute(element, "about"))}
    child_uris = {
        _get_attribute(link, "resource")
        for _, element in resources
        for link in (*find_elements(element, "link"), *find_elements(element, "isReferencedBy"))
    } - {""}
    collections: dict[str, list[str]] = defaultdict(list)
    for _, element in resources:
        if get_local_name(element) == "Collection":
            for part in find_elements(element, "hasPart"):
                collections[_get_attribute(part, "resource")] += find_texts(element, "title")[:1]
    skipped_counts: Counter[str] = Counter()
    for location, element in resources:
        uri, kind = _get_attribute(element, "about"), get_local_name(element)
        if kind == "Memo" and uri not in child_uris:
            text = "\n\n".join(find_texts(element, "value"))
            yield RawRecord(location, {"text": text, "type": "note", "collections": collections[uri]})
        elif kind == "Attachment" and uri not in child_uris:
            title = "".join(find_texts(element, "title"))[:200]
            yield Notice(f"{location} is only a link to the file “{title}”. Import the file itself.")
        elif kind not in ("Attachment", "Memo") and find_texts(element, "itemType"):
            fields = _extract_work_fields(element, by_uri) | {"collections": collections[uri]}
            yield RawRecord(location, fields | {"uri": "" if uri.startswith("#") else uri})
        else:
            skipped_counts[kind] += 1
    if skipped_counts:
        counts = ", ".join(f"{count:,} {kind}" for kind, count in skipped_counts.most_common(10))
        yield Notice(
            f"{name}: entries that are not works ({counts}) only add fields to the works they belong to."
        )


def _extract_work_fields(work: Element, by_uri: Mapping[str, Element]) -> Fields:
    fields: Fields = {name: find_texts(work, path) for name, path in _PATHS.items()}
    # A work is part of a section, a journal or a book, which may be part of a series.
    containers = _resolve_links(work, "isPartOf", by_uri)[:_MAX_CONTAINERS]
    for container in containers:
        containers += _resolve_links(container, "isPartOf", by_uri)[: _MAX_CONTAINERS - len(containers)]
        name = {"Series": "series", "Part": "section"}.get(get_local_name(container), "source")
        fields.setdefault(name, find_texts(container, "title"))
    for element in (work, *(entry for entry in containers if get_local_name(entry) != "Series")):
        for name, path in (("volume", "volume"), ("issue", "number")):
            fields[name] = fields.get(name) or find_texts(element, path)
        for identifier in find_texts(element, "identifier"):
            scheme, _, value = identifier.partition(" ")
            if scheme in ("DOI", "ISBN", "ISSN"):
                fields.setdefault(scheme.lower(), value)
    creators = next(filter(None, (_list_people(work, role) for role in _AUTHOR_ROLES)), [])
    editors = _list_people(work, "editors")
    notes = [
        text for note in _resolve_links(work, "isReferencedBy", by_uri) for text in find_texts(note, "value")
    ]
    return fields | {
        "authors": list(map(", ".join, creators)),
        "editors": list(map(", ".join, editors)),
        "group_authors": [parts[0] for parts in creators + editors if len(parts) == 1],
        "subjects": [
            get_element_text(subject)
            for subject in find_elements(work, "subject")
            if not find_elements(subject, "LCC")  # A call number.
        ],
        "notes": list(map(strip_markup, notes)),
        "attachments": [
            title for link in _resolve_links(work, "link", by_uri) for title in find_texts(link, "title")
        ],
    }


def _list_people(work: Element, role: str) -> list[list[str]]:
    """Return the surname and, unless it is an organization, the given name of each creator in `role`."""
    return [
        [text for part in ("surname", "givenName", "givenname") for text in find_texts(person, part)]
        for person in find_elements(work, f"{role}/Seq/li/Person")
    ]


def _resolve_links(element: Element, name: str, by_uri: Mapping[str, Element]) -> list[Element]:
    """Return the distinct values of the property `name`, whether they are nested or referenced."""
    targets = (
        link[0] if len(link) else by_uri.get(_get_attribute(link, "resource"))
        for link in find_elements(element, name)
    )
    return list(dict.fromkeys(target for target in targets if target is not None))


def _get_attribute(element: Element, name: str) -> str:
    return next((str(value) for key, value in element.items() if str(key).rpartition("}")[2] == name), "")
