"""Creating, renaming and deleting collections."""

import itertools
import re

from django.db import transaction
from django.db.models import Max
from django.utils.text import slugify

from scattergather.accounts.models import User
from scattergather.accounts.services.users import require_account
from scattergather.core.events.services import channels
from scattergather.core.jobs.models import Job, Queue
from scattergather.core.jobs.services import queueing
from scattergather.core.jobs.services.runner import JobContext
from scattergather.core.text import clean_name
from scattergather.documents.models import Collection, Document
from scattergather.documents.services import index_directories, stored_files
from scattergather.errors import ConflictError, UserError

REMOVE_COLLECTION = "remove_collection"
DELETE_BATCH_SIZE = 5000


def create_collection(owner: User, name: str, slug: str | None = None) -> Collection:
    require_account(owner)
    name = clean_name(name)
    if slug is not None and not re.fullmatch(r"[A-Za-z0-9_-]{1,80}", slug):
        raise UserError(f"A slug is 1 to 80 letters, digits, hyphens or underscores, not {slug[:100]!r}.")
    stem = slugify(name)[:70] or "collection"
    numbered_slugs = (f"{stem}-{number}" for number in itertools.count(2))
    for candidate in [slug] if slug else itertools.chain([stem], numbered_slugs):
        collection, created = Collection.objects.get_or_create(
            slug=candidate, defaults={"name": name, "owner": owner}
        )
        if created:
            return collection
    raise ConflictError(f"The slug {slug!r} is taken.")


def rename_collection(collection: Collection, name: str) -> None:
    collection.name = clean_name(name)
    collection.save(update_fields=["name"])


@transaction.atomic
def delete_collection(collection: Collection, queue: Queue = Queue.BULK) -> Job:
    collection.deleted, collection.slug = True, f"deleted-{collection.key}"
    collection.save(update_fields=["deleted", "slug"])
    channels.publish_access_change()
    for job in Job.objects.filter(lock=collection.lock, status__in=Job.UNFINISHED):
        queueing.cancel_job(job)
    return queueing.enqueue_job(REMOVE_COLLECTION, collection.pk, queue, lock=collection.lock)


def purge_collection(collection_id: int, context: JobContext) -> None:
    collection = Collection.objects.filter(pk=collection_id).first()
    if collection is None:
        return
    documents = Document.objects.filter(collection=collection)
    max_number = documents.aggregate(last=Max("number"))["last"] or 0
    for start in range(0, max_number + 1, DELETE_BATCH_SIZE):  # Short transactions do not block requests.
        documents.filter(number__lt=start + DELETE_BATCH_SIZE).delete()
    index_directories.delete_directories_except(collection, ())
    stored_files.delete_directory(collection.directory)
    with context.open_final_transaction():
        collection.delete()
