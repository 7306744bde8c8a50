"""The kind of work that a record describes, from the type names of the formats that are imported."""

import re
from functools import lru_cache
from typing import NamedTuple

from scattergather.exploration.steps.formats.records import ExportRecord, flatten_value, to_strings


class ReferenceType(NamedTuple):
    ris: str
    bibtex: str
    source_field: str = "howpublished"  # BibTeX's field for the journal, book or series.
    publisher_field: str = "publisher"


ARTICLE = ReferenceType("JOUR", "article", "journal")
BOOK = ReferenceType("BOOK", "book", "series")
CHAPTER = ReferenceType("CHAP", "incollection", "booktitle")
CONFERENCE_PAPER = ReferenceType("CPAPER", "inproceedings", "booktitle")
THESIS = ReferenceType("THES", "phdthesis", "series", "school")
REPORT = ReferenceType("RPRT", "techreport", "series", "institution")
GENERIC = ReferenceType("GEN", "misc", "journal")

# Searched in order in a type's lower-case letters. They cover RIS codes and the names of BibTeX, EndNote,
# Zotero, CSL, OpenAlex, Scopus, Web of Science, PubMed, Dublin Core and the MARC reader.
_TYPE_PATTERNS = {
    "^(?:proceedings|conferenceproceedings)$": BOOK._replace(bibtex="proceedings"),
    "inproceedings|proceedings(?:paper|article)|conference|^c(?:onf|paper)$": CONFERENCE_PAPER,
    "chapter|booksection|bookpart|incollection|inbook|^e?chap$": CHAPTER,
    "(?:master|bachelor)s?thesis|^mathesis$": THESIS._replace(bibtex="mastersthesis"),
    "(?<!syn)thesis|dissertation|^thes$": THESIS,
    "^(?:tech(?:nical)?|research)?report$|^(?:rprt|govdoc|stand|standard)$": REPORT,
    "workingpaper|governmentdocument": REPORT,
    "^(?:e|ed|edited|electronic|mv|whole)?book(?:let)?$|monograph|^(?:manual|collection|clswk)$": BOOK,
    "newspaper|^news$": ARTICLE._replace(ris="NEWS"),
    "magazine|^mgzn$": ARTICLE._replace(ris="MGZN"),
    "encyclopedia|inreference|^encyc$": CHAPTER._replace(ris="ENCYC"),
    "dictionary|^dict$": CHAPTER._replace(ris="DICT"),
    "article|^(?:e?jour|review|editorial)$": ARTICLE,
    "^pat(?:ent)?$": ReferenceType("PAT", "patent"),
    "blog": ReferenceType("BLOG", "online"),
    "^(?:web(?:page|site)?|online|electronic|elec)$": ReferenceType("ELEC", "online"),
    "manuscript|unpublished|^(?:manscpt|unpb|unpd)$": ReferenceType("MANSCPT", "unpublished"),
    "software|computerprogram|^comp$": ReferenceType("COMP", "software"),
    "^data(?:set)?$": ReferenceType("DATA", "misc"),
    "^(?:serial|ser)$": BOOK._replace(ris="SER"),
    "^map$|cartographic": ReferenceType("MAP", "misc"),
    "^(?:score|music)$": ReferenceType("MUSIC", "misc"),
    "^(?:sound|audio)(?:recording)?$": ReferenceType("SOUND", "audio"),
    "^video(?:recording)?$": ReferenceType("VIDEO", "video"),
    "^(?:film|movie|motionpicture|mpct)$": ReferenceType("MPCT", "movie"),
    "^art(?:work)?$": ReferenceType("ART", "artwork"),
    "^(?:presentation|slide|speech)$": ReferenceType("SLIDE", "misc"),
    "^(?:legal)?case$|jurisdiction": ReferenceType("CASE", "jurisdiction"),
    "^(?:stat|statute|legislation)$": ReferenceType("STAT", "legislation"),
    "^bill$": ReferenceType("BILL", "legislation"),
    "^(?:misc|gen|generic|object)$": GENERIC,
}
_RIS_CODE = re.compile(
    "ABST|ADVS|AGGR|ANCIENT|CHART|CLSWK|CONF|CTLG|DBASE|EBOOK|ECHAP|EDBOOK|EJOUR|EQUA|FIGURE|GOVDOC|GRANT|HEAR"
    "|ICOMM|INPR|JFULL|LEGAL|MULTI|PAMP|PCOMM|STAND|UNBILL|UNPB"
)
_TYPE_FIELDS = ("entry_type", "type", "item type", "document type", "itemType", "genre", "dc.type")
_MASTERS_DEGREE = re.compile(r"master|^mathesis$|\bM\.?(?:A|Sc?|Phil)\b", re.IGNORECASE)
_CONFERENCE_NAME = re.compile("proceedings|conference|workshop|symposium", re.IGNORECASE)


def infer_reference_type(record: ExportRecord) -> ReferenceType:
    names = [name for field in _TYPE_FIELDS for name in to_strings(record.get(field))]
    reference_type = next(filter(None, map(_match_type_name, names)), None) or _infer_from_fields(
        record, names
    )
    descriptions = [*names, *to_strings(record.get("type_of_work"))]
    if reference_type is THESIS and any(map(_MASTERS_DEGREE.search, descriptions)):
        return THESIS._replace(bibtex="mastersthesis")
    return (
        reference_type._replace(ris=names[0]) if names and _RIS_CODE.fullmatch(names[0]) else reference_type
    )


@lru_cache(maxsize=1024)
def _match_type_name(name: str) -> ReferenceType | None:
    letters = re.sub("[^a-z]", "", name[:200].rpartition("/")[2].lower())  # After info:eu-repo/semantics/.
    return next((match for pattern, match in _TYPE_PATTERNS.items() if re.search(pattern, letters)), None)


def _infer_from_fields(record: ExportRecord, type_names: list[str]) -> ReferenceType:
    if any(field.startswith("marc_") for field in record):  # Version 0.1 stored no type for MARC records.
        if "marc_502" in record or "marc_328" in record:
            return THESIS
        return ARTICLE if "marc_773" in record else BOOK
    source = flatten_value(record.get("source"))
    if not type_names and _CONFERENCE_NAME.search(source) and not record.get("journal"):
        return CONFERENCE_PAPER
    if source:
        return ARTICLE
    return BOOK if record.get("isbn") else GENERIC
