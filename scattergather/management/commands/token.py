from typing import Any

from django.core.management.base import CommandParser

from scattergather.accounts.services.credentials import issue_token
from scattergather.accounts.services.users import get_user_by_name
from scattergather.management import base


class Command(base.Command):
    help = "Print a new API token."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("username")

    def handle(self, username: str, **_: Any) -> None:
        self.stdout.write(issue_token(get_user_by_name(username)))
