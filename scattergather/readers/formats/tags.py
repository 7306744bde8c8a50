"""The four tagged-line formats, as data."""

import re
from dataclasses import dataclass

from scattergather.readers.mapping import FieldMap


@dataclass(frozen=True)
class TagDialect:
    name: str
    line: re.Pattern[str]  # Captures a line's tag and value.
    signature: re.Pattern[str]  # Matches near the start of a file in this format.
    first_tags: tuple[str, ...]
    field_map: FieldMap
    last_tag: str | None = None
    ends_at_blank_line: bool = False
    file_tags: tuple[str, ...] = ()  # Tags that describe the export, not a record.
    line_per_value: tuple[str, ...] = ()  # Tags whose continuation lines are separate values.
    split_at_semicolons: tuple[str, ...] = ()


def _split_tags(text: str) -> tuple[str, ...]:
    return tuple(text.split())


def _parse_tag_names(text: str) -> dict[str, str]:
    return dict(pair.split("=") for pair in text.split())


RIS = TagDialect(
    "RIS",
    line=re.compile(r"(?:\s+(?=..  - ))?([A-Z][A-Z0-9]|DOI|PMID)(?:  -| -(?= |$)|\t-)(.*)|(ER)\s*-?\s*$"),
    signature=re.compile(
        r"^[ \t]*TY[ \t]{1,2}-.*\n\s*[A-Z][A-Z0-9][ \t]{1,2}-|^[A-Z]\w  - .*\nER  -", re.MULTILINE
    ),
    first_tags=("TY",),
    last_tag="ER",
    line_per_value=_split_tags("KW AU A1 A2 UR"),
    split_at_semicolons=("KW",),
    field_map=FieldMap(
        id=(),
        doi=_split_tags("DO DOI DI L3 M3"),
        local_id=_split_tags("AN ID"),
        title=_split_tags("TI T1 CT BT ST"),
        text=_split_tags("AB N2"),
        authors=_split_tags("AU A1"),
        date=_split_tags("PY Y1 DA"),
        source=_split_tags("JF T2 JO JA J2 J1 BT"),
        subjects=_split_tags("KW K1"),
        language=("LA",),
        url=_split_tags("UR LK L2"),
        names=_parse_tag_names(
            "TY=type VL=volume IS=issue SP=first_page EP=last_page SN=issn_or_isbn PB=publisher CY=place "
            "N1=notes AD=addresses AN=accession_number ID=reference_id DB=database DP=provider "
            "A2=editors ED=editors ET=edition T2=secondary_title T3=series ST=short_title "
            "J2=journal_abbreviation JO=journal JA=journal_abbreviation M3=type_of_work Y2=accessed "
            "L1=files CN=call_number UR=links DA=date_as_written PY=year Y1=year N2=other_abstract "
            "T1=other_title LB=label"
        ),
    ),
)

MEDLINE = TagDialect(
    "MEDLINE",
    line=re.compile(r"(?=[A-Z0-9 ]{4}-|[A-Z]{5}-)([A-Z][A-Z0-9]+) *-(.*)"),
    signature=re.compile(r"^(?:PMID|OWN )- .*\n\s*[A-Z][A-Z ]{3}- ", re.MULTILINE),
    first_tags=("PMID", "OWN"),
    ends_at_blank_line=True,
    field_map=FieldMap(
        id=("PMID",),
        doi=_split_tags("AID LID"),
        local_id=("OID",),
        title=_split_tags("TI BTI TT"),
        text=_split_tags("AB OAB"),
        authors=_split_tags("FAU AU CN"),
        date=_split_tags("DP DEP"),
        source=_split_tags("JT TA BTI"),
        subjects=_split_tags("MH OT"),
        language=("LA",),
        url=("LID",),
        names=_parse_tag_names(
            "PMID=pmid PT=type VI=volume IP=issue PG=pages IS=issn AD=addresses AU=short_author_names "
            "PL=place TA=journal_abbreviation SO=citation PMC=pmcid GR=grants CI=copyright RN=substances "
            "PB=publisher DP=date_as_written AID=article_ids TT=original_title CN=group_authors "
            "COIS=conflicts_of_interest"
        ),
    ),
)

WEB_OF_SCIENCE = TagDialect(
    "Web of Science",
    line=re.compile(r"([A-Z][A-Z0-9])(?: (.*)|$)"),
    signature=re.compile(
        r"\A\s*FN .*\n\s*(?:VR|PT) |^PT \w[\w ]{0,30}\n\s*(?:AU|TI|AN|CA|BE|GP|UT) ", re.MULTILINE
    ),
    first_tags=("PT",),
    last_tag="ER",
    file_tags=_split_tags("FN VR EF"),
    line_per_value=_split_tags("AU AF BA BF BE CA GP CR C1"),
    split_at_semicolons=_split_tags("DE ID WC SC"),
    field_map=FieldMap(
        id=("UT",),
        doi=("DI",),
        title=("TI",),
        text=("AB",),
        authors=_split_tags("AF AU CA GP"),
        date=_split_tags("PY PD EA"),
        source=("SO",),
        subjects=_split_tags("DE ID"),
        language=("LA",),
        names=_parse_tag_names(
            "PT=publication_type DT=type AU=short_author_names VL=volume IS=issue BP=first_page "
            "EP=last_page SN=issn BN=isbn PU=publisher PI=place C1=addresses RP=reprint_address "
            "EM=emails CR=references NR=reference_count TC=times_cited WC=categories SC=research_areas "
            "PM=pmid FU=funding BE=editors CT=conference SE=series JI=journal_abbreviation PG=page_count "
            "PY=year PD=issue_date UT=accession_number"
        ),
    ),
)

ENDNOTE = TagDialect(
    "EndNote",
    line=re.compile(r"%(\S)(?: (.*)|$)"),
    signature=re.compile(r"^%0 \w.*\n\s*%\S |\A\s*(?:%[A-Z] .*\n){3}", re.MULTILINE),
    first_tags=("0",),
    ends_at_blank_line=True,
    line_per_value=_split_tags("K A E U"),
    split_at_semicolons=("K",),
    field_map=FieldMap(
        id=(),
        doi=("R",),
        local_id=("M",),
        title=("T",),
        text=("X",),
        authors=("A",),
        date=_split_tags("D 8"),
        source=_split_tags("J B"),
        subjects=("K",),
        language=("G",),
        url=("U",),
        names=_parse_tag_names(
            "0=type V=volume N=issue P=pages I=publisher C=place E=editors @=issn_or_isbn Z=notes "
            "F=label M=accession_number +=addresses 7=edition S=series B=secondary_title D=year "
            "8=issue_date 9=type_of_work W=provider ~=database L=call_number U=links !=short_title "
            ">=files"
        ),
    ),
)

DIALECTS = (MEDLINE, RIS, WEB_OF_SCIENCE, ENDNOTE)
