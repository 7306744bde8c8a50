from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True)
class HarvestPage:
    """One response of a paginated record list."""

    content: bytes
    suffix: str
    record_count: int
    token: str  # Requests the next page; empty on the last page.
    total: int | None = None
    response_date: datetime | None = None


class ExpiredTokenError(Exception):
    """The source no longer accepts the resumption token or cursor."""
