"""OAI-PMH 2.0. This module parses the envelope; `scattergather.readers` parses the records."""

import html
import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING

from django.utils.dateparse import parse_datetime

from scattergather.errors import UserError
from scattergather.harvesting.models import Harvest
from scattergather.harvesting.protocols.client import (
    PermanentError,
    RetryableError,
    SourceClient,
    sanitize_remote_text,
)
from scattergather.harvesting.protocols.pages import ExpiredTokenError, HarvestPage

if TYPE_CHECKING:
    from lxml.etree import _Element

DUBLIN_CORE = "oai_dc"
_READABLE_NAMESPACES = ("loc.gov/MARC21/slim", "loc.gov/mods")
_EMPTY_LIST_CODES = ("noRecordsMatch", "noSetHierarchy")

# Regular expressions, since an XML parser's output is unreliable after a malformed record.
_START = re.compile(rb"<(?:[\w.-]+:)?OAI-PMH[\s>]")
_END = re.compile(rb"</(?:[\w.-]+:)?OAI-PMH\s*>")
_DATESTAMP = re.compile(rb"<(?:[\w.-]+:)?datestamp[\s>]")
_TOKEN = re.compile(
    rb"<(?:[\w.-]+:)?resumptionToken\b([^<>]*?)(?:/>|>\s*(?:<!\[CDATA\[([^<]*?)\]\]>|([^<]*)))"
)
_LIST_SIZE = re.compile(rb"""completeListSize\s*=\s*["'](\d{1,15})["']""")
_REFERENCE = re.compile(r"&#?\w+;")


@dataclass(frozen=True)
class RepositoryIdentity:
    dates_have_seconds: bool
    reports_deletions: bool


def identify_repository(client: SourceClient) -> RepositoryIdentity:
    _, root = _send_request(client, {"verb": "Identify"})
    return RepositoryIdentity(
        "hh:mm:ss" in _find_text(root, "Identify/{*}granularity"),
        _find_text(root, "Identify/{*}deletedRecord") in ("persistent", "transient"),
    )


def list_supported_formats(client: SourceClient) -> list[str]:
    """Return the supported metadata prefixes: always Dublin Core, and MARCXML or MODS if offered."""
    _, root = _send_request(client, {"verb": "ListMetadataFormats"})
    extra_formats = [
        sanitize_remote_text(_find_text(format_element, "metadataPrefix"))
        for format_element in root.iter("{*}metadataFormat")
        if any(name in _find_text(format_element, "metadataNamespace") for name in _READABLE_NAMESPACES)
    ]
    return list(dict.fromkeys([DUBLIN_CORE, *filter(None, extra_formats)]))


def list_sets(client: SourceClient, token: str) -> tuple[list[list[str]], str]:
    """Return one page of [spec, name] pairs and the next resumption token."""
    content, root = _send_request(
        client, {"verb": "ListSets", **({"resumptionToken": token} if token else {})}
    )
    sets = [
        [sanitize_remote_text(_find_text(set_element, name)) for name in ("setSpec", "setName")]
        for set_element in root.iter("{*}set")
    ]
    return sets, _parse_resumption_token(content)[0]


def fetch_page(client: SourceClient, harvest: Harvest, token: str) -> HarvestPage:
    # `resumptionToken` is an exclusive argument.
    arguments = {"resumptionToken": token} if token else _build_list_arguments(harvest)
    content, root = _send_request(client, {"verb": "ListRecords", **arguments})
    record_count = len(_DATESTAMP.findall(content))
    return HarvestPage(
        content,
        "xml",
        record_count,
        *_parse_resumption_token(content),
        _parse_timestamp(_find_text(root, "responseDate")),
    )


def _build_list_arguments(harvest: Harvest) -> dict[str, str]:
    subscription = harvest.subscription
    arguments = {"metadataPrefix": subscription.format, "set": subscription.set_spec}
    # Overlap by one unit of date granularity, to include changes made as the last harvest began.
    if harvest.changes_since and subscription.source.dates_have_seconds:
        arguments["from"] = f"{harvest.changes_since - timedelta(seconds=1):%Y-%m-%dT%H:%M:%SZ}"
    elif harvest.changes_since:
        arguments["from"] = f"{harvest.changes_since - timedelta(days=1):%Y-%m-%d}"
    if subscription.since:
        arguments["from"] = max(arguments.get("from", ""), subscription.since.isoformat())
    return {name: value for name, value in arguments.items() if value}


def _send_request(client: SourceClient, parameters: Mapping[str, str]) -> tuple[bytes, _Element]:
    from lxml import etree

    try:
        content = client.get(parameters)
    except PermanentError as error:  # Some repositories send the protocol's errors with a 4xx status.
        if not (_START.search(error.content) and b"error" in error.content):
            raise
        content = error.content
    start = _START.search(content)
    if not start and parameters["verb"] == "Identify":
        raise UserError(
            f"{client.source.name} does not answer as an OAI-PMH repository does. Check its address."
        )
    if not start:
        raise RetryableError(f"The source's response to {parameters['verb']} is not OAI-PMH.")
    parser = etree.XMLParser(recover=True, resolve_entities=False, no_network=True, encoding="utf-8")
    root = etree.fromstring(content[start.start() :], parser) if _END.search(content) else None
    if root is None:  # A truncated response has no token and would look like the last page.
        raise RetryableError(f"The source's response was truncated after {len(content):,} bytes.")
    error_elements = root.findall("{*}error")
    for error_element in error_elements:
        if error_element.get("code") == "badResumptionToken":
            raise ExpiredTokenError
        if error_element.get("code") not in _EMPTY_LIST_CODES:
            detail = sanitize_remote_text(f"{error_element.get('code')}. {error_element.text or ''}")
            raise UserError(f"The repository answered with the error {detail}")
    if not error_elements and root.find("{*}" + parameters["verb"]) is None:
        raise UserError(f"The repository did not answer the request {parameters['verb']}.")
    return content, root


def _find_text(element: _Element, path: str) -> str:
    return (element.findtext("{*}" + path) or "").strip()


def _parse_resumption_token(content: bytes) -> tuple[str, int | None]:
    *_, (attributes, literal, escaped) = [(b"", b"", b""), *_TOKEN.findall(content)]
    token = literal.decode(errors="replace") or _REFERENCE.sub(
        lambda match: html.unescape(match[0]), escaped.decode(errors="replace")
    )
    size = _LIST_SIZE.search(attributes)
    return token.replace("\0", "").strip(), int(size[1]) if size else None


def _parse_timestamp(text: str) -> datetime | None:
    try:
        timestamp = parse_datetime(text)
    except ValueError:
        return None
    if timestamp is None or not 2000 < timestamp.year < 9999:
        return None
    return timestamp.astimezone(UTC) if timestamp.tzinfo else timestamp.replace(tzinfo=UTC)
