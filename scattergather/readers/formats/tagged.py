"""One reader for RIS, MEDLINE, Web of Science and EndNote, whose lines each start with a tag."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from scattergather.readers import limits
from scattergather.readers.files import InputFile
from scattergather.readers.formats.interface import FilePart, PartItem, RawRecord, group_field_values
from scattergather.readers.formats.tags import DIALECTS, RIS, TagDialect
from scattergather.readers.records import Rejection
from scattergather.readers.values import normalize_text

_COPYRIGHT = re.compile(r"©|\(c\) |copyright\b", re.IGNORECASE)
# The boundary between concatenated files when the first has no trailing newline.
_CONCATENATION_POINT = re.compile(r"^(?:ER(?:  - ?)?|EF)\ufeff?(?=TY  -|FN )|\S(?=PMID- \d+$)")


@dataclass
class _TaggedRecord:
    """The tagged lines of one record, each with its continuation lines."""

    number: int
    tags: list[tuple[str, list[str]]] = field(default_factory=list)
    size: int = 0


def detect_dialect(file: InputFile) -> TagDialect | None:
    head = file.head_text[:20_000]
    starts = [(match.start(), dialect) for dialect in DIALECTS if (match := dialect.signature.search(head))]
    return min(starts, key=lambda start: start[0])[1] if starts else None


def read_parts(file: InputFile) -> Iterator[FilePart]:
    if dialect := detect_dialect(file):
        items = (_build_entry(file, dialect, record) for record in _iter_records(file, dialect))
        yield FilePart(file.name, dialect.name, items, dialect.field_map)


def _iter_tagged_lines(file: InputFile, dialect: TagDialect) -> Iterator[tuple[int, str | None, str]]:
    """Yield each line's number, tag (None for a continuation line) and value."""
    for number, raw_line in enumerate(file.iter_lines(), 1):
        boundary = (
            _CONCATENATION_POINT.search(raw_line)
            if raw_line.startswith("E") or "PMID- " in raw_line
            else None
        )
        for line in (
            (raw_line[: boundary.end()].rstrip("\ufeff"), raw_line[boundary.end() :])
            if boundary
            else (raw_line,)
        ):
            # A word processor turns the hyphen after a tag into a dash.
            match = dialect.line.match((line[:5].replace("–", "-") + line[5:]).replace("\xa0", " "))
            if not match:
                yield number, None, line.strip()
            elif (tag := match[1] or match[3]) not in dialect.file_tags:
                yield number, tag, (match[2] or "").strip()


def _iter_records(file: InputFile, dialect: TagDialect) -> Iterator[_TaggedRecord]:
    record: _TaggedRecord | None = None
    seen_tags: set[str] = set()
    after_blank = False
    for number, tag, value in _iter_tagged_lines(file, dialect):
        if record and tag:
            # With no closing tag, a blank line separates records only if the opening tag repeats.
            reopens = after_blank and dialect.ends_at_blank_line and tag == record.tags[0][0]
            restarts = tag in dialect.first_tags and (
                tag in seen_tags or (after_blank and tag == dialect.first_tags[0])
            )
            if tag == dialect.last_tag or restarts or reopens:
                yield record
                record = None
        after_blank = not tag and not value
        if tag and tag != dialect.last_tag and not record:
            record, seen_tags = _TaggedRecord(number, [(tag, [])]), {tag}
            tag = None
        if record and record.size <= limits.MAX_RECORD_CHARACTERS:
            record.size += len(value) + 1
            if tag:
                record.tags.append((tag, [value]))
                seen_tags.add(tag)
            else:
                record.tags[-1][1].append(value)
    if record and not file.read_error:
        yield record


def _build_entry(file: InputFile, dialect: TagDialect, record: _TaggedRecord) -> PartItem:
    location = f"{file.name}, line {record.number}"
    if record.size > limits.MAX_RECORD_CHARACTERS:
        return Rejection(location, limits.format_record_length_error())
    fields = group_field_values(
        (tag, value) for tag, lines in record.tags for value in _split_values(dialect, tag, lines)
    )
    if len(fields) < 2 and record.tags[0][0] not in dialect.first_tags:
        return Rejection(location, f"The tag {record.tags[0][0]} stands outside any record.")
    for tag in dialect.field_map.text:
        # Some databases put the copyright line in an abstract field of its own.
        notices = [value for value in fields.get(tag, ()) if len(value) < 400 and _COPYRIGHT.match(value)]
        if notices and len(notices) < len(fields[tag]):
            fields[tag] = [value for value in fields[tag] if value not in notices]
            fields["copyright"] = notices
    if dialect is RIS and "A3" in fields and fields.get("TY", [""])[0].endswith("BOOK"):
        fields["series_editors"], fields["A2"] = fields.get("A2", []), fields.pop("A3")
    return RawRecord(location, dict(fields))


def _split_values(dialect: TagDialect, tag: str, lines: list[str]) -> list[str]:
    values = lines if tag in dialect.line_per_value else [" ".join(lines)]
    if tag in dialect.split_at_semicolons:
        values = [item for value in values for item in value.split(";")]
    return [normalize_text(value) for value in values]
