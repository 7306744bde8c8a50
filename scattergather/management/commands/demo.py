from typing import Any

from django.conf import settings
from django.core.management.base import CommandParser

from scattergather.accounts.services.users import ensure_administrator
from scattergather.exploration.steps.services import steps
from scattergather.exploration.steps.services.settings import ScatterSettings
from scattergather.imports.services import demo, imports
from scattergather.management import base
from scattergather.readers import ReadOptions
from scattergather.tasks import HANDLERS


class Command(base.Command):
    help = "Load the State of the Union passages as a collection of the first administrator."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--once", action="store_true", help="Do nothing if the demo was ever loaded.")

    def handle(self, once: bool, **_: Any) -> None:
        marker = settings.DATA_DIRECTORY / "demo-loaded"
        if once and marker.exists():
            return
        self.print_warning("Loading the demo collection…")
        administrator = ensure_administrator()
        draft = demo.create_demo_draft(administrator)
        with base.show_progress_bar() as listener:
            imports.run_import_inline(draft, ReadOptions(), HANDLERS, listener)
        steps.start_session(administrator, draft.collection, ScatterSettings())
        marker.touch()
