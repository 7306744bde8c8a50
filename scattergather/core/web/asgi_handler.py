"""Django's ASGI handler, with all middleware and the view of a request in one synchronous call."""

from asgiref.sync import sync_to_async
from django.core.handlers.asgi import ASGIHandler
from django.http import HttpRequest, HttpResponseBase


class SynchronousHandler(ASGIHandler):
    """Every view is synchronous; only the bodies of streams and downloads are asynchronous.

    Django's default chain returns to the event loop below our middleware. A disconnect then raises
    CancelledError through the request's thread, which asyncio logs as an unhandled exception.
    """

    def load_middleware(self, is_async: bool = False) -> None:
        super().load_middleware(is_async=False)

    async def get_response_async(self, request: HttpRequest) -> HttpResponseBase:
        return await sync_to_async(self.get_response)(request)
