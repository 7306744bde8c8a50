"""Validation of the URL and the API key of an outside service."""

from ipaddress import ip_address
from urllib.parse import SplitResult, parse_qsl, urlsplit

from scattergather.errors import UserError

MAX_URL_LENGTH = 1000
KEY_LENGTHS = range(8, 501)


def parse_service_url(address: str) -> SplitResult:
    """Return the parts of `address`, an HTTP URL without credentials. The default scheme is https."""
    try:
        parts = urlsplit(address if "://" in address else f"https://{address}")
        is_valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        (parts.hostname or "").encode("idna")
    except ValueError:
        is_valid = False
    if not is_valid or len(address) > MAX_URL_LENGTH or " " in address or not address.isprintable():
        raise UserError(
            "Give the whole address, beginning with https:// or http://, "
            f"in at most {MAX_URL_LENGTH:,} characters."
        )
    if "@" in parts.netloc or any("key" in name.lower() for name, _ in parse_qsl(parts.query)):
        raise UserError("An address is shown on pages and in logs, so it cannot hold a password or a key.")
    return parts


def validate_api_key(key: str, address: str) -> None:
    """Raise UserError unless `key` is well formed and can be sent to `address` without being exposed."""
    if not (len(key) in KEY_LENGTHS and key.isascii() and key.isprintable() and " " not in key):
        raise UserError(
            f"An API key has {KEY_LENGTHS[0]} to {KEY_LENGTHS[-1]} ASCII characters and no spaces. "
            "Copy it again."
        )
    parts = urlsplit(address)
    if parts.scheme != "https" and not _is_loopback_host(parts.hostname or ""):
        raise UserError(f"An API key is sent only to an address that begins with https://, not to {address}.")


def _is_loopback_host(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
