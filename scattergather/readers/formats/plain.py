"""Plain text and Markdown: one document per file."""

import re
from collections.abc import Iterator

from scattergather.readers import limits
from scattergather.readers.files import InputFile
from scattergather.readers.formats.interface import Fields, FilePart, build_document_part
from scattergather.readers.mapping import normalize_field_name
from scattergather.readers.values import normalize_text

_MAX_TITLE_LENGTH = 150
_MAX_FRONT_MATTER_LENGTH = 20_000
_FRONT_MATTER = re.compile(r"---[ \t]*\n(?=[\w-]+:)(.*?)\n(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL)
_HEADING = re.compile(r"^#{1,3} +(\S.*)$|^(\S.*)\n={3,}$", re.MULTILINE)


def infer_title(text: str, declared_title: str = "", terminator: str = "\n") -> str:
    """Return `declared_title` if `text` contains it (it is often a template's), else the first line."""
    if len(declared_title.split()) > 1 and normalize_field_name(declared_title) in normalize_field_name(
        text[:1000]
    ):
        return normalize_text(declared_title)
    line = normalize_text(text.lstrip()[: 4 * _MAX_TITLE_LENGTH].partition(terminator)[0])
    return line if len(line) <= _MAX_TITLE_LENGTH else line[:_MAX_TITLE_LENGTH].rsplit(" ", 1)[0] + "…"


def read_parts(file: InputFile) -> Iterator[FilePart]:
    text = file.read_text(4 * limits.MAX_RECORD_CHARACTERS).strip()
    if file.suffix in (".md", ".markdown") or text.startswith("# ") or _FRONT_MATTER.match(text):
        yield build_document_part(file, "Markdown", _parse_markdown(text))
    else:
        yield build_document_part(file, "Text", {"title": infer_title(text), "text": text})


def _parse_markdown(text: str) -> Fields:
    fields: Fields = {}
    if (front_matter := _FRONT_MATTER.match(text)) and (fields := _parse_front_matter(front_matter[1])):
        text = text[front_matter.end() :].strip()
    heading = _HEADING.search(text[:2000])
    title = fields.get("title") or (
        normalize_text(heading[1] or heading[2]).rstrip("# ") if heading else infer_title(text)
    )
    return {**fields, "title": title, "text": text}


def _parse_front_matter(block: str) -> Fields:
    import yaml

    standard_names = {
        "author": "authors",
        "tags": "subjects",
        "keywords": "subjects",
        "lang": "language",
        "id": "key",
    }
    if len(block) > _MAX_FRONT_MATTER_LENGTH or block.count("[") + block.count("{") > limits.MAX_JSON_DEPTH:
        return {}
    try:
        # YAML aliases can expand a few lines to millions of values.
        if any(isinstance(token, yaml.AliasToken) for token in yaml.scan(block, yaml.BaseLoader)):
            return {}
        fields = yaml.load(block, yaml.BaseLoader)  # This loader makes only strings, lists and dictionaries.
    except yaml.YAMLError, RecursionError:
        return {}
    if not isinstance(fields, dict):
        return {}
    return {standard_names.get(name.lower(), name.lower()): value for name, value in fields.items()}
