"""Naming and deleting the collection that an upload on the home page creates."""

import re
from pathlib import PurePosixPath

from django.db import transaction

from scattergather.accounts.models import User
from scattergather.core.text import MAX_NAME_LENGTH
from scattergather.documents.models import Collection
from scattergather.documents.services.access import Role, get_collection_role
from scattergather.documents.services.collections import delete_collection
from scattergather.imports.models import Import

_SUFFIXES = re.compile(r"(\.[A-Za-z]\w{0,6}){1,3}$")


def derive_collection_name(path: str) -> str:
    """Return the first component of `path` without file extensions, as a collection name."""
    first_component = next(iter(PurePosixPath(path.strip("/")).parts), "")
    return " ".join(_SUFFIXES.sub("", first_component)[:MAX_NAME_LENGTH].split()) or "Untitled"


@transaction.atomic
def delete_unused_collection(discarded_import: Import, user: User) -> bool:
    """Delete the collection of `discarded_import` if it is empty and not renamed. Return True if deleted."""
    collection = Collection.objects.select_for_update().get(pk=discarded_import.collection_id)
    if (
        not discarded_import.names
        or collection.name != derive_collection_name(discarded_import.names[0])
        or get_collection_role(collection, user) != Role.OWNER
        or _has_related_rows(collection)
    ):
        return False
    delete_collection(collection)
    return True


def _has_related_rows(collection: Collection) -> bool:
    return any(
        relation.field.model._default_manager.filter(**{relation.field.name: collection}).exists()
        for relation in Collection._meta.related_objects
    )
