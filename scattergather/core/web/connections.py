from django.http import HttpRequest, HttpResponseBase
from django.utils.deprecation import MiddlewareMixin

from scattergather.core.database import release_connection


class ReleaseConnectionMiddleware(MiddlewareMixin):
    """Django keeps the database connection until the response is sent, however slowly the client reads."""

    def process_response(self, request: HttpRequest, response: HttpResponseBase) -> HttpResponseBase:
        release_connection()
        return response
