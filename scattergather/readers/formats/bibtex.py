"""BibTeX and BibLaTeX."""

import logging
import re
from collections.abc import Iterator
from itertools import accumulate

from bibtexparser import model
from bibtexparser.splitter import Splitter

from scattergather.readers.files import InputFile
from scattergather.readers.formats.interface import Fields, FilePart, PartItem, RawRecord
from scattergather.readers.formats.latex import convert_latex
from scattergather.readers.formats.latex_math import rewrite_math
from scattergather.readers.mapping import FieldMap
from scattergather.readers.records import Rejection
from scattergather.readers.values import normalize_text

# Two bibliographies can give one citation key to different works, so the DOI comes first.
_FIELD_MAP = FieldMap(
    id=(),
    local_id=("citation_key",),
    text=("abstract",),
    authors=("author",),
    date=("date", "year", "month"),
    source=("journal", "journaltitle", "booktitle"),
    subjects=("keywords", "keyword", "author_keywords", "keywords-plus"),
    language=("language", "langid"),
)
_VERBATIM_FIELDS = frozenset({"url", "doi", "file", "eprint", "pdf", "biburl"})
_TOKEN = re.compile(r'\\.|[{}"#]', re.DOTALL)
# Macros that are built from macros can double in length with each line.
_MAX_MACRO_LENGTH = 10_000

# Parse errors are also returned as failed blocks, which are reported.
logging.getLogger("bibtexparser").setLevel(logging.CRITICAL)


def read_parts(file: InputFile) -> Iterator[FilePart]:
    yield FilePart(file.name, "BibTeX", _iter_entries(file), _FIELD_MAP, has_legacy_reading=True)


def _iter_entries(file: InputFile) -> Iterator[PartItem]:
    macros: dict[str, str] = {}
    entries: list[tuple[str, Fields] | Rejection] = []
    # A line that is commented out may hold half an entry.
    text = re.sub(r"(?m)^[ \t]*%+[ \t]*(?:@|[\w-]+\s*=|\}\s*$).*", "", file.read_text().replace("\ufeff", ""))
    for block in Splitter(text).split().blocks:
        location = f"{file.name}, line {(block.start_line or 0) + 1}"
        # An entry whose key or field is repeated is wrapped in a failed block, although it was parsed.
        while isinstance(block, model.ParsingFailedBlock) and block.ignore_error_block:
            block = block.ignore_error_block
        if isinstance(block, model.String):
            macros[block.key.lower()] = _expand_macros(block.value, macros)[:_MAX_MACRO_LENGTH]
        elif isinstance(block, model.Entry):
            fields = _extract_raw_fields(block, macros)
            file.budget.charge_bytes(max(0, sum(map(len, fields.values())) - len(block.raw or "")))
            entries.append((location, fields))
        elif isinstance(block, model.ParsingFailedBlock):
            start = normalize_text(block.raw or "")[:60]
            entries.append(
                Rejection(location, f"A brace, quotation mark or comma is missing in the entry: {start}")
            )
    by_key = {entry[1]["citation_key"].lower(): entry[1] for entry in entries if isinstance(entry, tuple)}
    for entry in entries:
        if isinstance(entry, Rejection):
            yield entry
            continue
        location, fields = entry
        parent = by_key.get(fields["crossref"].lower(), {}) if fields.get("crossref") else {}
        inherited = {
            name: value for name, value in parent.items() if name not in ("title", "doi", "abstract")
        }
        yield RawRecord(location, _decode_fields({**inherited, **fields}, file.is_legacy_reading))


def _extract_raw_fields(entry: model.Entry, macros: dict[str, str]) -> Fields:
    fields: Fields = {}
    for field in entry.fields:
        name = field.key.lower().rpartition("\n")[2].strip()  # A comment line may precede the name.
        value = _expand_macros(field.value, macros)
        fields[name] = f"{fields[name]}; {value}" if fields.get(name, value) != value else value
    return {**fields, "entry_type": entry.entry_type.lower(), "citation_key": entry.key}


def _expand_macros(value: str, macros: dict[str, str]) -> str:
    """Return the text of a concatenation such as: "Proc. of " # acl # {, volume 2}"""
    operands, start, depth, is_quoted = [], 0, 0, False
    for token in _TOKEN.finditer(value) if "#" in value else ():
        depth += (token[0] == "{") - (token[0] == "}")
        is_quoted ^= token[0] == '"' and not depth
        if token[0] == "#" and not depth and not is_quoted:
            operands.append(value[start : token.start()].strip())
            start = token.end()
    operands.append(value[start:].strip())
    return "".join(
        operand[1:-1] if operand.startswith(("{", '"')) else macros.get(operand.lower(), operand)
        for operand in operands[:100]
    )


def _decode_fields(raw_fields: Fields, is_legacy_reading: bool) -> Fields:
    def decode(latex: str) -> str:
        return convert_latex(latex if is_legacy_reading else rewrite_math(latex))

    fields: Fields = {}
    groups: list[str] = []
    for name, value in raw_fields.items():
        if name in ("author", "editor"):
            people = [person for person in map(str.strip, _split_names(value)) if person != "others"]
            fields[name] = list(map(decode, people))
            groups += [decode(person) for person in people if _is_braced(person)]
        elif name in _VERBATIM_FIELDS or name == "citation_key":
            fields[name] = re.sub(r"\\(?=[_%&#])|[{}]", "", normalize_text(value))
        else:
            fields[name] = decode(value)
    return fields | {"group_authors": groups} if groups else fields


def _is_braced(name: str) -> bool:
    """Return whether one pair of braces encloses `name`, which marks an organization."""
    depths = list(accumulate((character == "{") - (character == "}") for character in name))
    return name.endswith("}") and all(depths[:-1])


def _split_names(names: str) -> Iterator[str]:
    start = depth = 0
    for token in re.finditer(r"[{}]|(?<=\s)(?:and|AND)(?=\s)", names):
        depth += (token[0] == "{") - (token[0] == "}")
        if len(token[0]) > 1 and not depth:
            yield names[start : token.start()]
            start = token.end()
    yield names[start:]
