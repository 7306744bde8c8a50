"""JSON and JSON Lines, bare or wrapped as web services send them, and CSL-JSON."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import orjson

from scattergather.readers import limits
from scattergather.readers.columns import COMMON_NAMES
from scattergather.readers.files import HEAD_BYTES, InputFile
from scattergather.readers.formats import slack
from scattergather.readers.formats.grid import build_table_part
from scattergather.readers.formats.interface import FilePart, PartItem
from scattergather.readers.formats.nested import WRAPPER_KEYS, build_raw_record, unwrap_records
from scattergather.readers.records import Notice, Rejection, UnreadableError, describe_read_error
from scattergather.readers.values import convert_to_text, sanitize_value

# A CSL id is a citation key, which two bibliographies can give to different works.
_CSL_FIELD_MAP = replace(COMMON_NAMES, id=(), local_id=("id",))
_CSL_SIGNATURE = re.compile(r'"(?:date-parts|container-title)"\s*:')
_MAX_PARSE_ERRORS = 1000  # Computing each error's line number scans the text.
_WRAPPED_ARRAY = re.compile(rf'"(?:{"|".join(WRAPPER_KEYS)})"\s*:\s*\[(?=\s*\{{)')
_GAP = re.compile(r"(?:[\s,\ufeff]+|//.*|```.*)*+")
_BRACKETS = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[\[\]{}]')
_TRAILING_COMMA = re.compile(r'("(?:[^"\\]++|\\.)*+"?)|,(?=\s*[}\]])')
_LENIENT_DECODER = json.JSONDecoder(
    strict=False, parse_constant=lambda _: None, parse_float=lambda number: sanitize_value(float(number))
)


def read_parts(file: InputFile) -> Iterator[FilePart]:
    if not file.is_legacy_reading and slack.is_workspace_file(file):
        notice = Notice(f"{file.name} describes the Slack workspace and has no messages, so it is skipped.")
        yield FilePart(file.name, "Slack", iter([notice]))
    elif not file.is_legacy_reading and slack.has_messages(file):
        iter_entries = _iter_line_entries if _is_json_lines(file) else _iter_document_entries
        yield slack.build_slack_part(file, iter_entries(file))
    elif _is_json_lines(file):
        yield FilePart(file.name, "JSON Lines", _iter_line_entries(file))
    elif re.match(r"\s*\[\s*\[", file.head_text):
        rows = enumerate(_LENIENT_DECODER.decode(file.read_text()), 1)
        yield build_table_part(
            file.name,
            "JSON",
            "row",
            ((row_number, [convert_to_text(cell) for cell in row]) for row_number, row in rows),
            file.is_legacy_reading,
        )
    elif _CSL_SIGNATURE.search(file.head_text):
        yield FilePart(file.name, "CSL-JSON", _iter_document_entries(file), _CSL_FIELD_MAP)
    else:
        yield FilePart(file.name, "JSON", _iter_document_entries(file))


def _is_json_lines(file: InputFile) -> bool:
    head = file.head_text[_skip_gap(file.head_text, 0) :]
    lines = [line.strip() for line in head.split("\n", 20)[:20] if line.strip()]
    if file.suffix in (".jsonl", ".ndjson") and len(head) > HEAD_BYTES / 4 and len(lines) == 1:
        return head.startswith("{")
    if len(lines) < 2 or lines[0].startswith("[") or lines[0] == "{":
        return False
    if file.suffix in (".jsonl", ".ndjson"):
        return True
    object_line_count = sum(line.startswith("{") and line.endswith("}") for line in lines)
    return 2 * object_line_count >= len(lines) and not lines[0].endswith("[")


def _iter_line_entries(file: InputFile) -> Iterator[PartItem]:
    for number, line in enumerate(file.iter_lines(), 1):
        if not line:
            continue
        location = f"{file.name}, line {number}"
        if len(line) > limits.MAX_RECORD_CHARACTERS:
            yield Rejection(location, limits.format_record_length_error())
            continue
        try:
            value = orjson.loads(line)
        except orjson.JSONDecodeError:
            # Python writes NaN and lone surrogates, and concatenated files can share a line.
            for parsed in _iter_values(line):
                yield (
                    Rejection(location, str(parsed))
                    if isinstance(parsed, UnreadableError)
                    else build_raw_record(location, parsed)
                )
        else:
            yield build_raw_record(location, value)


def _iter_document_entries(file: InputFile) -> Iterator[PartItem]:
    for number, parsed in enumerate(_iter_values(file.read_text()), 1):
        location = f"{file.name}, record {number}"
        yield (
            Rejection(location, str(parsed))
            if isinstance(parsed, UnreadableError)
            else build_raw_record(location, parsed)
        )


def _iter_values(text: str) -> Iterator[Any]:
    """Yield each record in `text`, or an UnreadableError for an invalid one.

    Arrays are parsed element by element, so that an invalid record or a truncation affects no other record.
    """
    position, in_array, in_wrapper, error_count = _skip_gap(text, 0), False, False, 0
    while position < len(text):
        start = position
        if text[start] == ("]" if in_array else "["):
            in_array = not in_array
            position = _find_value_end(text, start + 1, depth=1) if in_wrapper else start + 1
            in_wrapper = False
        else:
            try:
                value, position = _LENIENT_DECODER.raw_decode(text, start)
            except (ValueError, RecursionError) as error:
                error_count += 1
                if error_count > _MAX_PARSE_ERRORS:
                    yield UnreadableError(
                        f"More than {_MAX_PARSE_ERRORS:,} records are not valid JSON. The rest was not read."
                    )
                    return
                position = _find_value_end(text, start)
                if not in_array and (wrapped := _WRAPPED_ARRAY.search(text, start, position)):
                    position, in_array, in_wrapper = _skip_gap(text, wrapped.end()), True, True
                    continue
                is_last = position == len(text) and (in_array or "\n" in text)
                value = _repair_json(
                    text[start:position],
                    _describe_parse_error(error) + " Nothing after it was read." * is_last,
                )
                in_array = in_array and not is_last
            yield from [value] if in_array else unwrap_records(value)
        position = _skip_gap(text, position)
    if in_array:
        yield UnreadableError("The list of records is not closed: the file is cut short.")


def _repair_json(text: str, error_message: str) -> Any:
    try:
        return _LENIENT_DECODER.decode(_TRAILING_COMMA.sub(r"\1", text).rstrip(", \t\n"))
    except ValueError, RecursionError:
        return UnreadableError(error_message)


def _skip_gap(text: str, position: int) -> int:
    gap = _GAP.match(text, position)
    return gap.end() if gap else position


def _find_value_end(text: str, start: int, depth: int = 0) -> int:
    """Return the end offset of the malformed record at `start`, by indentation or by brackets."""
    before = text[max(0, start - 40) : start].rpartition("\n")
    if before[1] and not before[2].strip() and (next_start := text.find(f"\n{before[2]}{{", start)) > 0:
        return next_start
    if not depth and text[start] not in "[{":  # Stray text ends where the next record starts.
        next_start = text.find("{", start)
        return next_start if next_start > 0 else len(text)
    for match in _BRACKETS.finditer(text, start):
        depth += (match[0] in "[{") - (match[0] in "]}")
        if depth <= 0:
            return match.end()
    return len(text)


def _describe_parse_error(error: Exception) -> str:
    if isinstance(error, json.JSONDecodeError):
        line = f"line {error.lineno}, " if error.lineno > 1 else ""
        return f"It is not valid JSON: {error.msg.removesuffix(' at')} at {line}column {error.colno}."
    return describe_read_error(error)
