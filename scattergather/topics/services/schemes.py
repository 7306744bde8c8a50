"""Creating an empty tree, or a tree from an existing scheme."""

import re
from collections.abc import Callable
from dataclasses import replace

from scattergather.accounts.models import User
from scattergather.documents.models import Collection
from scattergather.documents.services.indexing import open_index
from scattergather.errors import UserError
from scattergather.readers.encodings import decode_bytes
from scattergather.readers.formats.office import is_workbook
from scattergather.topics.models import Tree
from scattergather.topics.services import trees
from scattergather.topics.services.outlines import parse_outline
from scattergather.topics.services.sheets import parse_sheet, read_first_worksheet
from scattergather.topics.services.skos import MAX_SCHEME_BYTES, parse_skos
from scattergather.topics.snapshots import Snapshot

_RDF_PATTERN = re.compile(r"\A\s*+(<|\[?\s*+\{)|@prefix\s|/skos/core#")


def create_empty_tree(collection: Collection, user: User, name: str) -> Tree:
    return trees.create_tree(collection, user, Snapshot(name, {}, _get_main_language(collection)))


def create_tree_from_scheme(
    collection: Collection, user: User, name: str, scheme: bytes, warn: Callable[[str], object]
) -> Tree:
    """Create a tree from `scheme`: SKOS, an indented list or a table.

    If `name` is blank, use the scheme's own name, with a number appended if it is in use.
    """
    if len(scheme) > MAX_SCHEME_BYTES:
        raise UserError(f"A scheme can be at most {MAX_SCHEME_BYTES // 1_000_000} MB.")
    text = read_first_worksheet(scheme, warn) if is_workbook(scheme) else decode_bytes(scheme)
    if "\0" in text:
        raise UserError(
            "This file cannot be read. Give SKOS, a list as plain text, or a table as XLSX, ODS or CSV."
        )
    if not is_workbook(scheme) and _RDF_PATTERN.search(text):
        snapshot = parse_skos(scheme, warn=warn)
    else:
        language = _get_main_language(collection)
        topics = parse_sheet(text, language, warn) or parse_outline(text, language)
        snapshot = Snapshot("Subjects", topics, language)
    snapshot = replace(snapshot, name=name.strip() or snapshot.name)
    return trees.create_tree(collection, user, snapshot, deduplicate_name=not name.strip())


def _get_main_language(collection: Collection) -> str:
    names = open_index(collection).corpus.language_names if collection.next_number else ()
    return next((name for name in names if name != "und"), "en")
