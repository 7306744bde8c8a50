"""Engine exceptions. Each message is a sentence that can be shown to a user."""


class ClusteringError(ValueError):
    """The input is invalid."""


class QueryError(ClusteringError):
    """A search query is malformed."""


class StoredFormatError(ClusteringError):
    """Stored files are missing, corrupt or in another format version."""
