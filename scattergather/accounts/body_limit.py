"""Rejects oversized request bodies, which Django would store in full before any view runs."""

import json
from collections.abc import Awaitable, Callable, Mapping
from io import BytesIO
from typing import Any

from asgiref.sync import sync_to_async
from django.conf import settings
from django.contrib.auth import get_user
from django.contrib.sessions.backends.db import SessionStore
from django.core.handlers.asgi import ASGIRequest
from django.db import connection

from scattergather.accounts.authentication import get_bearer_token
from scattergather.accounts.services.credentials import find_user_by_token
from scattergather.readers.limits import MAX_FILE_BYTES

MAX_BODY_BYTES = 2 * 1024**2

Message = Mapping[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]


class BodyLimitMiddleware:
    def __init__(self, application: Callable[..., Awaitable[None]]) -> None:
        self.application = application

    async def __call__(self, scope: dict[str, Any], receive: Receive, send: Send) -> None:
        headers = dict(scope.get("headers", ()))
        is_upload = headers.get(b"content-type", b"").startswith(b"multipart/form-data")
        may_upload = is_upload and await sync_to_async(_has_account, thread_sensitive=False)(scope)
        limit = MAX_FILE_BYTES if may_upload else MAX_BODY_BYTES
        detail = f"This request is over the limit of {limit // 1024**2:,} MB."
        if is_upload and not may_upload:
            detail = "Sign in to upload files."
        if int(headers.get(b"content-length", 0)) > limit:
            return await _send_rejection(send, detail)
        received_bytes = 0

        async def receive_within_limit() -> Message:
            nonlocal received_bytes
            message = await receive()
            received_bytes += len(message.get("body", b""))
            if received_bytes <= limit:
                return message
            await _send_rejection(send, detail)
            return {"type": "http.disconnect"}

        return await self.application(scope, receive_within_limit, send)


def _has_account(scope: dict[str, Any]) -> bool:
    request = ASGIRequest(scope, BytesIO())
    request.session = SessionStore(request.COOKIES.get(settings.SESSION_COOKIE_NAME))
    try:
        user = find_user_by_token(get_bearer_token(request)) or get_user(request)
        return user.is_authenticated and user.has_account
    finally:
        connection.close()


async def _send_rejection(send: Send, detail: str) -> None:
    headers = [(b"content-type", b"application/json"), (b"connection", b"close")]
    await send({"type": "http.response.start", "status": 413, "headers": headers})
    await send({"type": "http.response.body", "body": json.dumps({"detail": detail}).encode()})
