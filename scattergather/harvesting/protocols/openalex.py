"""Searching OpenAlex's works by title and abstract, newest first."""

import re
from datetime import date, timedelta
from http import HTTPStatus
from typing import TYPE_CHECKING, Any

import orjson

from scattergather.errors import UserError
from scattergather.harvesting.models import Harvest, Source
from scattergather.harvesting.protocols.client import (
    PermanentError,
    RetryableError,
    SourceClient,
    build_url,
    sanitize_remote_text,
)
from scattergather.harvesting.protocols.pages import ExpiredTokenError, HarvestPage
from scattergather.readers import ReadOptions

if TYPE_CHECKING:
    from clustering.search.query import Node, Term

BASE_URL = "https://api.openalex.org"
WORKS_PATH = "/works"
PAGE_SIZE = 100
MAX_URL_LENGTH = 3_700  # OpenAlex accepts about 4 KB, including the cursor.
MIN_PREFIX_LENGTH = 3
# Filtering by index date requires a paid plan, and works are indexed some time after publication.
LOOKBACK_PERIOD = timedelta(days=90)
# Excludes volatile fields, such as citation counts, which would make every work an update.
FIELDS = (
    "id,doi,title,abstract_inverted_index,authorships,publication_date,primary_location,biblio,language,type"
)
# Explicit, since field inference could differ between pages.
READ_OPTIONS = ReadOptions(title_field="title", text_fields=("abstract",), id_field="id")

_QUERY_SYNTAX = re.compile(r'[,|!?~\\:"\s]+')


def fetch_page(client: SourceClient, harvest: Harvest, token: str) -> HarvestPage:
    subscription = harvest.subscription
    remaining_count = (subscription.most_works or PAGE_SIZE) - harvest.record_count
    lookback_date = harvest.changes_since and harvest.changes_since.date() - LOOKBACK_PERIOD
    since = max(filter(None, [subscription.since, lookback_date]), default=None)
    try:
        content = client.get(
            _build_parameters(subscription.query, since, min(PAGE_SIZE, remaining_count), token), WORKS_PATH
        )
    except PermanentError as error:
        error_body = _parse_json_object(error.content)
        reason = (
            f"{error} {sanitize_remote_text(error_body.get('message') or error_body.get('error') or '')}"
        ).strip()
        if token and "cursor" in reason.lower():
            raise ExpiredTokenError from None
        if error.code == HTTPStatus.FORBIDDEN and "rate limit" in reason.lower():
            raise RetryableError(reason) from None
        if error.code in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
            reason += " An administrator should check the API key."
        raise UserError(reason) from None
    response_body = _parse_json_object(content)
    works, meta = response_body.get("results"), response_body.get("meta")
    if not isinstance(works, list) or not isinstance(meta, dict):
        raise RetryableError(f"The response of {client.source.name} is not a list of works.")
    cursor, count = meta.get("next_cursor"), meta.get("count")
    next_token = (
        cursor
        if isinstance(cursor, str) and cursor.isprintable() and 0 < len(works) < remaining_count
        else ""
    )
    total = count if isinstance(count, int) and 0 <= count < 10**15 else None
    return HarvestPage(content, "json", len(works), next_token, total)


def check_query(source: Source, query: str) -> None:
    if len(build_url(source, _build_parameters(query, date.max, PAGE_SIZE, ""), WORKS_PATH)) > MAX_URL_LENGTH:
        raise UserError(
            f"The query is longer than OpenAlex accepts (a URL of {MAX_URL_LENGTH:,} characters). "
            "Split it between two subscriptions."
        )


def build_search_parameter(query: str) -> dict[str, str]:
    """Translate `query` to OpenAlex's search parameter. Only its unstemmed search supports `*`."""
    from clustering.search.query import parse_query

    text = _format_query(parse_query(query))
    return {f"search.title_and_abstract{'.exact' if '*' in text else ''}": text}


def _build_parameters(query: str, since: date | None, page_size: int, token: str) -> dict[str, str]:
    return {
        **build_search_parameter(query),
        **({"filter": f"from_publication_date:{since.isoformat()}"} if since else {}),
        "sort": "publication_date:desc",
        "select": FIELDS,
        "per_page": str(page_size),
        "cursor": token or "*",
    }


def _format_query(node: Node) -> str:
    from clustering.search.query import And, Not, Or, Term

    if isinstance(node, Term):
        return _format_term(node)
    parts = node.parts if isinstance(node, And | Or) else (node,)
    included = [_format_query(part) for part in parts if not isinstance(part, Not)]
    excluded = [_format_query(part.part) for part in parts if isinstance(part, Not)]
    if excluded and (isinstance(node, Or) or not included):
        raise UserError("OpenAlex needs something to find before each NOT, as in: salmon NOT recipe.")
    text = (" OR " if isinstance(node, Or) else " AND ").join(included)
    if excluded:
        text = " NOT ".join([f"({text})" if len(included) > 1 else text, *excluded])
    # Also at the top level, where OpenAlex would strip the final "and" or "not" of a word such as "Scotland".
    return f"({text})"


def _format_term(term: Term) -> str:
    if term.field is not None:
        raise UserError(f"OpenAlex is searched by title and abstract alone, so leave out “{term.field}:”.")
    words = _QUERY_SYNTAX.sub(" ", term.text).strip()
    if term.prefix and not (words.isalnum() and len(words) >= MIN_PREFIX_LENGTH):
        raise UserError(
            f"OpenAlex takes a * only after a single word of {MIN_PREFIX_LENGTH} letters or more, "
            f"so write out “{words}*”."
        )
    if not words:
        raise UserError(f"The quoted phrase “{term.text}” has no word in it.")
    if term.prefix:
        return f"{words}*"
    return words if words.isalnum() and not term.quoted else f'"{words}"'


def _parse_json_object(content: bytes) -> dict[str, Any]:
    try:
        value = orjson.loads(content)
    except orjson.JSONDecodeError:
        return {}
    return value if isinstance(value, dict) else {}
