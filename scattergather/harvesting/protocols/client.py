"""The HTTP client through which all requests to sources are sent."""

import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from email.utils import mktime_tz, parsedate_tz
from http import HTTPStatus
from typing import TYPE_CHECKING
from urllib.parse import parse_qsl, urlencode, urlsplit

from scattergather.core.text import to_single_line
from scattergather.errors import UserError
from scattergather.harvesting.models import Source
from scattergather.readers.limits import MB, format_byte_size

if TYPE_CHECKING:
    import httpx2

MAX_PAGE_BYTES = 64 * MB
CONNECT_TIMEOUT_SECONDS = 10
RESPONSE_TIMEOUT_SECONDS = 120
MAX_REDIRECTS = 5
MAX_REMOTE_TEXT_LENGTH = 300


class RetryableError(Exception):
    """A transient failure. `retry_after` is the delay in seconds that the source requested, if any."""

    def __init__(self, reason: str, retry_after: float | None = None) -> None:
        super().__init__(reason)
        self.retry_after = retry_after


class PermanentError(UserError):
    """An HTTP error response that a retry would not change."""

    def __init__(self, code: int, content: bytes) -> None:
        advice = " An administrator should check its address." * (
            code in (HTTPStatus.NOT_FOUND, HTTPStatus.GONE)
        )
        super().__init__(_format_status_error(code) + advice)
        self.code, self.content = code, content


def sanitize_remote_text(text: object) -> str:
    """Return `text` from a source as one printable line of limited length."""
    return to_single_line(str(text))[:MAX_REMOTE_TEXT_LENGTH]


def build_url(source: Source, parameters: Mapping[str, str], path: str = "") -> str:
    parts = urlsplit(source.address)
    query = urlencode([*parse_qsl(parts.query), *parameters.items()])
    return parts._replace(path=parts.path.rstrip("/") + path if path else parts.path, query=query).geturl()


class SourceClient:
    def __init__(self, source: Source, http: httpx2.Client) -> None:
        self.source, self._http = source, http

    def get(self, parameters: Mapping[str, str], path: str = "") -> bytes:
        import httpx2

        try:
            request = self._http.build_request("GET", build_url(self.source, parameters, path))
            for _ in range(MAX_REDIRECTS + 1):
                response = self._http.send(request, stream=True)
                try:
                    if response.next_request is None:
                        return self._read_response(response)
                    request = _check_redirect(request, response.next_request)
                finally:
                    response.close()
        except httpx2.TimeoutException:
            raise RetryableError(
                f"The source timed out (the limit for a response is {RESPONSE_TIMEOUT_SECONDS} seconds)."
            ) from None
        except httpx2.ConnectError as error:
            raise RetryableError(f"The source cannot be reached ({sanitize_remote_text(error)}).") from None
        except httpx2.HTTPError as error:
            raise RetryableError(
                f"The source's response was truncated or invalid ({type(error).__name__})."
            ) from None
        except httpx2.InvalidURL:
            raise UserError(f"{self.source.name} leads to an invalid URL.") from None
        raise UserError(f"The source redirected more than {MAX_REDIRECTS} times.")

    def _read_response(self, response: httpx2.Response) -> bytes:
        code, retry_after = response.status_code, _parse_retry_after(response.headers)
        if code >= 400 and retry_after is not None:
            raise RetryableError(f"The source asked for a pause of {retry_after:,.0f} seconds.", retry_after)
        if code >= 500 or code in (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS):
            raise RetryableError(_format_status_error(code))
        received, deadline = bytearray(), time.monotonic() + RESPONSE_TIMEOUT_SECONDS
        for chunk in response.iter_bytes():
            received += chunk
            if len(received) > MAX_PAGE_BYTES:
                raise UserError(
                    f"The source sent a page larger than the limit of {format_byte_size(MAX_PAGE_BYTES)}."
                )
            if time.monotonic() > deadline:
                raise RetryableError(
                    f"The source timed out (the limit for a response is {RESPONSE_TIMEOUT_SECONDS} seconds)."
                )
        key = self.source.api_key.encode()
        content = bytes(received.replace(key, b"[key]") if key else received)  # An error may echo it.
        if code != HTTPStatus.OK:
            raise PermanentError(code, content)
        return content


@contextmanager
def open_client(source: Source) -> Iterator[SourceClient]:
    import httpx2

    # Send the key in a header, so that it does not appear in logged URLs.
    key = {"Authorization": f"Bearer {source.api_key}"} if source.api_key else {}
    timeout = httpx2.Timeout(RESPONSE_TIMEOUT_SECONDS, connect=CONNECT_TIMEOUT_SECONDS)
    with httpx2.Client(headers={"User-Agent": "Scattergather", **key}, timeout=timeout) as http:
        yield SourceClient(source, http)


def _check_redirect(request: httpx2.Request, redirect: httpx2.Request) -> httpx2.Request:
    old_url, new_url = request.url, redirect.url
    if (old_url.host, old_url.port) != (new_url.host, new_url.port) or new_url.scheme not in (
        old_url.scheme,
        "https",
    ):
        raise UserError(
            f"The source redirects to {new_url.scheme}://{sanitize_remote_text(new_url.netloc.decode())}, "
            "which was not contacted. "
            "If it has moved there, an administrator can change its address."
        )
    return redirect


def _parse_retry_after(headers: Mapping[str, str]) -> float | None:
    """Return the delay in seconds from Retry-After, or from OpenAlex's X-RateLimit-Reset header."""
    is_exhausted = headers.get("X-RateLimit-Remaining") == "0"
    text = headers.get("Retry-After", headers.get("X-RateLimit-Reset", "") if is_exhausted else "").strip()
    if text.replace(".", "", 1).isdecimal():
        return float(text)
    date = parsedate_tz(text)
    return max(0.0, mktime_tz(date) - time.time()) if date and 1 <= date[0] <= 9999 else None


def _format_status_error(code: int) -> str:
    phrase = next((f" ({status.phrase})" for status in HTTPStatus if status == code), "")
    return f"The source answered with the status {code}{phrase}."
