from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from scattergather.documents.models import Collection
from scattergather.errors import UserError
from scattergather.management import base
from scattergather.operations.services.backups import restore_backup
from scattergather.tasks import HANDLERS


class Command(base.Command):
    help = "Restore all data from a backup, into SQLite or PostgreSQL."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument("--replace", action="store_true", help="Overwrite existing data.")
        parser.add_argument("--json", action="store_true", help="Print one JSON value.")

    def handle(self, file: Path, replace: bool, json: bool, **_: Any) -> None:
        if not file.exists():
            raise UserError(f"There is no file named {file}.")
        with base.show_progress_bar() as listener:
            restore_backup(file, HANDLERS, replace, listener)
        slugs = list(Collection.objects.filter(deleted=False).order_by("slug").values_list("slug", flat=True))
        if json:
            self.print_json({"collections": slugs})
        else:
            self.stdout.write(f"Restored, with these collections: {', '.join(slugs) or 'none'}.")
