"""Opening a collection's index, and rebuilding it when its settings change or its files are damaged."""

from collections.abc import Sequence

from django.db import transaction

from clustering.errors import StoredFormatError
from scattergather.core.jobs.models import Job, Queue
from scattergather.core.jobs.services import queueing
from scattergather.core.jobs.services.runner import JobContext
from scattergather.documents.models import Collection, Index
from scattergather.documents.services import index_files
from scattergather.documents.services.revisions import open_revision
from scattergather.errors import ConflictError, UserError

REINDEX_COLLECTION = "reindex_collection"
MAX_STOP_WORD_COUNT = 10_000
MAX_STOP_WORD_LENGTH = 200
BOILERPLATE_LIMIT = 20


def open_index(collection: Collection) -> index_files.LoadedIndex:
    if not collection.next_number:
        raise UserError(f"“{collection.name}” has no documents yet. Import some first.")
    index = (
        Index.objects.filter(collection=collection, version__gte=collection.version)
        .order_by("version")
        .first()
    )
    try:
        if index:
            return index_files.load_index(collection, index)
    except StoredFormatError:
        if index and not Index.objects.filter(pk=index.pk).exists():  # Replaced since the query above.
            return open_index(collection)
    if not find_reindex_job(collection):
        _enqueue_reindex(collection)
    raise ConflictError(f"The index of “{collection.name}” is being rebuilt. Try again in a moment.")


def find_reindex_job(collection: Collection) -> Job | None:
    job = queueing.get_latest_job(REINDEX_COLLECTION, collection.pk)
    return job if job and job.is_unfinished else None


def _enqueue_reindex(collection: Collection, queue: Queue = Queue.BULK) -> Job:
    return queueing.enqueue_job(REINDEX_COLLECTION, collection.pk, queue, lock=collection.lock)


def enqueue_reindex_if_outdated(collection: Collection, index: index_files.LoadedIndex) -> None:
    """Rebuild `index` in the background if an older analyzer built it. It stays usable until then."""
    if index.corpus.is_outdated and not find_reindex_job(collection):
        _enqueue_reindex(collection)


def reindex_collection(collection_id: int, context: JobContext) -> None:
    with open_revision(collection_id, context) as revision:
        revision.is_changed = True
        with revision.publish():
            pass


def change_analysis(
    collection: Collection,
    *,
    stop_words: Sequence[str] | None = None,
    clustered_fields: Sequence[str] | None = None,
    keep_boilerplate: bool | None = None,
) -> Job | None:
    """Store the settings that are not None. If any changed, enqueue and return a reindex job."""
    requested: dict[str, object] = {}
    if stop_words is not None:
        requested["stop_words"] = _clean_stop_words(stop_words)
    if clustered_fields is not None:
        known_fields = list_field_names(collection)
        if unknown_fields := [name for name in clustered_fields if name not in known_fields]:
            raise UserError(f"No document has a field called {unknown_fields[0]!r}.")
        selected_fields = [name for name in known_fields if name in clustered_fields]
        requested["clustered_fields"] = [] if selected_fields == ["title", "text"] else selected_fields
    if keep_boilerplate is not None:
        requested["keep_boilerplate"] = keep_boilerplate
    changes = {name: value for name, value in requested.items() if value != getattr(collection, name)}
    if not changes:
        return None
    with transaction.atomic():
        Collection.objects.filter(pk=collection.pk).update(**changes)
        collection.refresh_from_db()
        # Other settings only change masks, which is quick, and a step may be waiting for the result.
        return _enqueue_reindex(collection, Queue.BULK if "clustered_fields" in changes else Queue.PREVIEW)


@transaction.atomic
def add_stop_word(collection: Collection, word: str) -> Job | None:
    locked_collection = Collection.objects.select_for_update().get(pk=collection.pk)
    return change_analysis(locked_collection, stop_words=[*locked_collection.stop_words, word])


def list_field_names(collection: Collection) -> list[str]:
    """Return the names of the fields that can be clustered."""
    names = open_index(collection).fields.names if collection.next_number else []
    return ["title", "text", *sorted(set(names) - {"id", "title", "text"})]


def _clean_stop_words(words: Sequence[str]) -> list[str]:
    stop_words = sorted({" ".join(word.lower().split()) for word in words} - {""})
    if len(stop_words) > MAX_STOP_WORD_COUNT:
        raise UserError(
            f"A collection can ignore at most {MAX_STOP_WORD_COUNT:,} words, not {len(stop_words):,}."
        )
    if invalid_words := [word for word in stop_words if len(word) > MAX_STOP_WORD_LENGTH or "\0" in word]:
        raise UserError(
            f"{invalid_words[0][:40]!r} is not a word. Put each word to ignore on a line of its own."
        )
    return stop_words


def list_boilerplate(collection: Collection) -> list[tuple[str, str, int]]:
    return (
        list(open_index(collection).corpus.boilerplate[:BOILERPLATE_LIMIT]) if collection.next_number else []
    )


def list_split_fields(collection: Collection) -> list[str]:
    """Return the facet and date fields, or [] without an index, so that stored steps still open."""
    try:
        fields = open_index(collection).fields
    except UserError:
        return []
    return [*fields.list_facets(), *(["date"] if "date" in fields.names else [])]
