"""Rich Text Format."""

import re
from collections.abc import Iterator

from striprtf.striprtf import rtf_to_text

from scattergather.readers import limits
from scattergather.readers.files import InputFile
from scattergather.readers.formats.interface import FilePart, build_document_part
from scattergather.readers.formats.plain import infer_title
from scattergather.readers.records import UnreadableError
from scattergather.readers.values import normalize_text

# Pictures are most of a file's size, and the library would process them character by character.
_HEXADECIMAL_DATA = re.compile(r"(?<![\w\\])(?:[\da-fA-F]{64,}+\s*+){2,}+")
_BRACE = re.compile(r"\\[\\{}]|[{}]")
_FOOTNOTE_START = re.compile(r"(?<!\\)\{(?:\\\*)?\\footnote(?![a-z]) ?")
_CODE_PAGE = re.compile(r"\\ansicpg\d+")
_PROPERTY = re.compile(r"\{\\(title|author|keywords) ((?:[^{}\\]|\\.){1,2000}+)\}")
_CREATION_DATE = re.compile(r"\{\\creatim\s*\\yr(\d{4})\s*\\mo(\d\d?)\s*\\dy(\d\d?)")
_HEADER_LENGTH = 200_000


def read_parts(file: InputFile) -> Iterator[FilePart]:
    markup = file.read_text(limits.MAX_DOCUMENT_MARKUP_BYTES)
    text = convert_rtf(markup)
    code_page = "".join(_CODE_PAGE.findall(markup, 0, _HEADER_LENGTH)[:1])
    properties = {
        name: convert_rtf(f"{{\\rtf1{code_page} {value}}}")
        for name, value in dict(_PROPERTY.findall(markup, 0, _HEADER_LENGTH)).items()
    }
    date = _CREATION_DATE.search(markup, 0, _HEADER_LENGTH)
    fields = {
        "title": infer_title(text, properties.get("title", "")),
        "text": text,
        "authors": properties.get("author"),
        "subjects": properties.get("keywords"),
        "date": "-".join(date.groups()) if date else "",
    }
    notices = [] if text else ["has no text."]
    if not markup.rstrip("\0\x1a \t\n").endswith("}"):
        notices.append("is cut short, so the end of its text may be missing.")
    yield build_document_part(file, "RTF", fields, notices)


def convert_rtf(markup: str) -> str:
    """Return the paragraphs of `markup`, separated by blank lines."""
    markup = _HEXADECIMAL_DATA.sub(" ", markup)
    if len(markup) > limits.MAX_RTF_CHARACTERS:
        raise UnreadableError(limits.format_record_length_error())
    # Raw binary data can contain braces.
    _check_nesting(markup if "\\bin" not in markup else markup[: markup.index("\\bin")])
    # The library discards footnotes, so each becomes a paragraph.
    lines = rtf_to_text(_FOOTNOTE_START.sub(r"{\\par ", markup), errors="replace").split("\n")
    # The library ends each table cell with a bar.
    lines = [line.replace("|", " ") if line.rstrip().endswith("|") else line for line in lines]
    return "\n\n".join(filter(None, map(normalize_text, lines)))


def _check_nesting(markup: str) -> None:
    depth = 0
    for brace in _BRACE.finditer(markup):
        depth += (brace[0] == "{") - (brace[0] == "}")
        if depth > limits.MAX_JSON_DEPTH:
            raise UnreadableError(limits.format_nesting_error())
