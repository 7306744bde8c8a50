from threading import Thread
from typing import Any

from django.core.management.base import CommandParser

from scattergather.core.jobs.services.supervisor import exit_with_supervisor
from scattergather.exploration.steps.services import facets
from scattergather.management import base
from scattergather.operations.services.housekeeping import prune_cache_periodically


class Command(base.Command):
    help = "Run one web server process, with no workers. `serve` starts its own."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--host", default="127.0.0.1")
        parser.add_argument("--port", type=int, default=8000)

    def handle(self, host: str, port: int, **_: Any) -> None:
        # Imported at startup, to keep their load time out of the first request.
        import scattergather.core.jobs.celery
        import scattergather.urls  # noqa: F401
        from clustering.search import warm_up
        from scattergather.core.web.server import run_server

        exit_with_supervisor()
        warm_up()
        Thread(target=facets.preload_facets, daemon=True).start()
        with prune_cache_periodically():
            run_server("scattergather.asgi:application", host, port)
