from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from scattergather import readers
from scattergather.imports.models import OUTCOMES
from scattergather.imports.services.imports import ingest_files
from scattergather.imports.services.report import iter_report_csv
from scattergather.management import base
from scattergather.tasks import HANDLERS


class Command(base.Command):
    help = "Create or update a collection from files."

    def add_arguments(self, parser: CommandParser) -> None:
        base.add_reading_arguments(parser)
        parser.add_argument("--collection", required=True, metavar="SLUG")
        parser.add_argument(
            "--report", type=Path, metavar="FILE", help="Write the outcome of every record, as CSV."
        )

    def handle(self, paths: list[Path], collection: str, report: Path | None, **arguments: Any) -> None:
        readers.list_sources(paths)  # Rejects a missing path before anything is created.
        with base.show_progress_bar() as listener:
            import_ = ingest_files(collection, paths, base.build_read_options(arguments), HANDLERS, listener)
        for rejection in import_.rejections:
            self.print_warning("Rejected {where}: {reason}".format(**rejection))
        for notice in import_.notices:
            self.print_warning(notice)
        if report:
            with report.open("wb") as file:
                file.writelines(iter_report_csv(import_))
        counts = {outcome: (import_.counts or {})[outcome] for outcome in OUTCOMES}
        if arguments["json"]:
            self.print_json(counts)
        else:
            self.stdout.write(", ".join(f"{count:,} {outcome}" for outcome, count in counts.items()) + ".")
