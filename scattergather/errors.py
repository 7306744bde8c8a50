"""Errors that a user can correct. Each message is one plain sentence, and `status` is the HTTP status."""

from clustering.errors import ClusteringError


class UserError(Exception):
    status = 400


class ForbiddenError(UserError):
    status = 403


class NotFoundError(UserError):
    """Also raised for a private resource, so that its existence is not revealed."""

    status = 404


class ConflictError(UserError):
    status = 409


class RateLimitError(UserError):
    status = 429


READABLE_ERRORS = (UserError, ClusteringError)


def get_http_status(error: BaseException) -> int:
    return error.status if isinstance(error, UserError) else 400
