import sys
import warnings
from functools import partial
from typing import Any

from django.conf import settings
from django.core.management.base import CommandParser

import clustering
from scattergather.core.installation import hold_file_lock
from scattergather.core.jobs.models import Queue
from scattergather.core.jobs.services import liveness
from scattergather.core.jobs.services.supervisor import exit_with_supervisor
from scattergather.management import base
from scattergather.operations.services.housekeeping import prune_cache_periodically
from scattergather.tasks import run_job


class Command(base.Command):
    help = "Run one Celery worker. `serve` starts its own."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("queues", nargs="+", choices=[Queue.SCATTER, Queue.PREVIEW, Queue.BULK])

    def handle(self, queues: list[str], **_: Any) -> None:
        from celery.exceptions import SecurityWarning

        from scattergather.core.jobs.celery import RUN_JOB, app

        # The warning recommends a flag of Celery's own command, which this command lacks.
        warnings.filterwarnings("ignore", category=SecurityWarning)
        exit_with_supervisor()
        app.task(run_job, name=RUN_JOB)
        if Queue.SCATTER in queues:
            with hold_file_lock(settings.DATA_DIRECTORY, "compiling"):
                clustering.warm_up()
        worker = app.Worker(
            pool="solo",
            queues=queues,
            quiet=True,
            loglevel=settings.LOG_LEVEL,
            without_gossip=True,
            without_heartbeat=True,
            without_mingle=True,
            ready_callback=lambda _: liveness.register_worker(queues),
        )
        with liveness.run_periodically(partial(liveness.register_worker, queues)), prune_cache_periodically():
            worker.start()
        sys.exit(worker.exitcode)
