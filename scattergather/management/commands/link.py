from typing import Any

from django.conf import settings
from django.core.management.base import CommandParser
from django.urls import reverse

from scattergather.accounts.services.credentials import issue_link
from scattergather.accounts.services.users import get_user_by_name
from scattergather.management import base


class Command(base.Command):
    help = "Print a one-time sign-in link, for someone who has forgotten their password."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("username")
        parser.add_argument(
            "--site",
            default=settings.SITE_URL or "http://127.0.0.1:8000",
            help="The address of the running site.",
        )

    def handle(self, username: str, site: str, **_: Any) -> None:
        link = reverse("sign-in-link", args=[issue_link(get_user_by_name(username))])
        self.stdout.write(f"{site.rstrip('/')}{link}?next={reverse('password')}")
