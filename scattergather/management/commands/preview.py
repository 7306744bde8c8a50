from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

import orjson
from django.core.management.base import CommandParser

from scattergather import readers
from scattergather.core.text import to_single_line
from scattergather.management import base

RECORD_LIMIT = 10


class Command(base.Command):
    help = "Show how files would be read, without importing them."
    needs_database = False

    def add_arguments(self, parser: CommandParser) -> None:
        base.add_reading_arguments(parser)

    def handle(self, paths: list[Path], **arguments: Any) -> None:
        sources, options = readers.list_sources(paths), base.build_read_options(arguments)
        rejections: list[readers.Rejection] = []
        warnings: list[str] = []

        def iter_records() -> Iterator[readers.Record]:
            for outcome in readers.read_sources(sources, options):
                if isinstance(outcome, readers.Record):
                    yield outcome
                elif isinstance(outcome, readers.Rejection):
                    rejections.append(outcome)
                elif isinstance(outcome, readers.Duplicate):
                    warnings.append(f"{outcome.where} repeats the record “{outcome.id}”, and is read once.")
                else:
                    warnings.append(outcome.message)

        if arguments["json"]:
            self._stream_json(iter_records(), rejections, warnings)
            return
        for layout in readers.inspect_sources(sources, options, RECORD_LIMIT):
            self._print_layout(layout)
        record_count = 0
        for record_count, record in enumerate(iter_records(), 1):
            if record_count <= RECORD_LIMIT:
                self.stdout.write(
                    "  " + to_single_line(f"{record.id[:40]}: {(record.title or record.text)[:100]}")
                )
        self.stdout.write(f"{record_count:,} documents, {len(rejections):,} rejected.")
        for message in [
            *(f"Rejected {rejection.where}: {rejection.reason}" for rejection in rejections),
            *warnings,
        ]:
            self.print_warning(message)

    def _print_layout(self, layout: readers.FileLayout) -> None:
        roles = {"title": layout.title_field, "text": " + ".join(layout.text_fields)}
        roles |= {"id": layout.id_field, "date": layout.date_field}
        guesses = ", ".join(f"{role} from “{column}”" for role, column in roles.items() if column)
        if not layout.problem:
            self.stdout.write(to_single_line(f"{layout.name} ({layout.format}): {guesses}"))

    def _stream_json(
        self, records: Iterator[readers.Record], rejections: list[readers.Rejection], warnings: list[str]
    ) -> None:
        """Write `records` as JSON in constant memory. Iterating them fills `rejections` and `warnings`."""
        self.stdout.write('{"documents": [', ending="")
        for position, record in enumerate(records):
            document = {
                "id": record.id,
                "title": record.title,
                "text": record.text,
                "metadata": record.metadata,
            }
            self.stdout.write(("," if position else "") + orjson.dumps(document).decode())
        trailer = orjson.dumps(
            {"rejected": [asdict(rejection) for rejection in rejections], "warnings": warnings}
        ).decode()
        self.stdout.write("]," + trailer.removeprefix("{"))
