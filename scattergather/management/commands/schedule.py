from typing import Any

from scattergather.core.jobs.services.supervisor import supervise_commands
from scattergather.management import base
from scattergather.operations.services.housekeeping import Scheduler


class Command(base.Command):
    help = "Recover lost jobs, and start harvests and clean-ups when due. `serve` does this itself."

    def handle(self, **_: Any) -> None:
        supervise_commands([], Scheduler().enqueue_due_jobs)
