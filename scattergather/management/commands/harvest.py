from typing import Any

from django.core.management.base import CommandParser

from scattergather.core.text import to_single_line
from scattergather.errors import UserError
from scattergather.harvesting.models import Subscription
from scattergather.harvesting.services import harvests
from scattergather.management import base
from scattergather.tasks import HANDLERS


class Command(base.Command):
    help = "Harvest a collection's subscriptions now."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--collection", required=True, metavar="SLUG")
        parser.add_argument("--everything", action="store_true", help="Include unchanged records.")
        parser.add_argument("--json", action="store_true", help="Print one JSON value.")

    def handle(self, collection: str, everything: bool, json: bool, **_: Any) -> None:
        subscriptions = list(Subscription.objects.filter(collection__slug=collection).order_by("name", "pk"))
        if not subscriptions:
            raise UserError(f"No collection {collection!r} has a subscription. Add one on its Sources tab.")
        results = [self._run_harvest(subscription, everything) for subscription in subscriptions]
        if json:
            self.print_json(results)
        else:
            for result in results:
                counts = ", ".join(
                    f"{count:,} {outcome}" for outcome, count in result["counts"].items() if count
                )
                summary = result["error"] or f"{counts or 'nothing new'}."
                self.stdout.write(to_single_line(f"{result['name']}: {summary}"))
        if failed_count := sum(bool(result["error"]) for result in results):
            raise UserError(f"{failed_count} of {len(results)} harvests stopped. Run this again to resume.")

    def _run_harvest(self, subscription: Subscription, everything: bool) -> dict[str, Any]:
        """Harvest `subscription` and return its result.

        An error is returned, so that the others still run.
        """
        try:
            with base.show_progress_bar() as listener:
                counts, error = (
                    harvests.run_harvest_inline(subscription, everything, HANDLERS, listener).counts or {},
                    "",
                )
        except UserError as failure:
            counts, error = {}, str(failure)
        return {"name": subscription.name, "counts": counts, "error": error}
