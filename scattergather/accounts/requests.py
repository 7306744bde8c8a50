"""The types of authenticated requests."""

from django.http import HttpRequest
from django_htmx.middleware import HtmxDetails

from scattergather.accounts.models import User


class Request(HttpRequest):
    """The static type of a request that has passed authentication."""

    user: User
    htmx: HtmxDetails


class ApiRequest(HttpRequest):
    auth: User
