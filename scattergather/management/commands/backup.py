from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from scattergather.core.text import to_single_line
from scattergather.errors import UserError
from scattergather.management import base
from scattergather.operations.services.backups import create_backup


class Command(base.Command):
    help = "Save everything in one file. The site may keep running."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument("--json", action="store_true", help="Print one JSON value.")

    def handle(self, file: Path, json: bool, **_: Any) -> None:
        if file.is_dir():
            raise UserError(f"{file} is a directory. Name a file, such as {file / 'backup.zip'}.")
        if not file.parent.is_dir():
            raise UserError(f"There is no directory named {file.parent}.")
        with base.show_progress_bar() as listener:
            create_backup(file, listener)
        if json:
            self.print_json({"file": str(file), "bytes": file.stat().st_size})
        else:
            self.stdout.write(to_single_line(f"Saved {file} ({file.stat().st_size:,} bytes)."))
