"""The `tree classify` subcommand."""

import sys
from itertools import chain
from pathlib import Path
from typing import Any

from scattergather import readers
from scattergather.classification.services import text_classification
from scattergather.core.text import to_single_line
from scattergather.core.web.template_filters import format_percent
from scattergather.errors import UserError
from scattergather.management import base
from scattergather.readers.encodings import decode_bytes
from scattergather.topics.models import Tree

HELP = "Print where a text or the documents in files would be filed, without storing them."


def add_arguments(parser: Any) -> None:
    parser.add_argument("paths", nargs="*", type=Path, metavar="PATH", help="Files, directories or archives.")
    parser.add_argument("--text", default="", help="A text to classify, or - for standard input.")
    parser.add_argument("--json", action="store_true", help="Print one JSON value.")
    base.add_options(parser, "reading", readers.ReadOptions())


def classify_inputs(
    command: base.Command, tree: Tree, paths: list[Path], text: str, **arguments: Any
) -> None:
    if text == "-":
        text = decode_bytes(sys.stdin.buffer.read())
    if not paths and not text.strip():
        raise UserError("Give a file to classify, or a text with --text.")
    problems: list[str] = []
    items = text_classification.wrap_pasted_text(text) if text.strip() else []
    file_items = (
        text_classification.read_documents(
            tree, readers.list_sources(paths), base.build_read_options(arguments), problems
        )
        if paths
        else ()
    )
    documents = list(text_classification.classify_documents(tree, chain(items, file_items)))
    if not documents:
        raise UserError(problems[0] if problems else f"There are no documents in {paths[0]}.")
    for problem in problems:
        command.print_warning(problem)
    if arguments["json"]:
        return command.print_json({"documents": documents, "problems": problems})
    for document in documents:
        filed = document["filed"]
        unfiled_reason = (
            "few words in common with any topic" if document["unfamiliar"] else "not sure enough to file"
        )
        name = f"{document['title'] or document['id']}: " if paths else ""
        command.stdout.write(to_single_line(name + (filed["path"] if filed else unfiled_reason)))
        for suggestion in document["suggestions"]:
            line = to_single_line(f"{suggestion['path']} ({', '.join(suggestion['words'])})")
            command.stdout.write(f"  {format_percent(suggestion['confidence']):>4} {line}")
    return None
