"""A temporary copy of the cached `arxiv-100k` site, opened in this process."""

import os
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import django

from benchmarks import cached_sites
from benchmarks.cached_sites import SLUG

_directory = TemporaryDirectory()  # Deleted at exit.


@cache
def create_owner_client() -> Any:
    """Set up Django, and return a `UserClient` of the collection's owner. No worker runs its jobs."""
    cached_sites.copy_data(_directory.name)
    os.environ.update(
        DJANGO_SETTINGS_MODULE="scattergather.settings",
        SCATTERGATHER_DATA=str(Path(_directory.name, "data")),
        DATABASE_URL="",
        REDIS_URL="",
    )
    django.setup()
    from django.test.utils import setup_test_environment

    from scattergather.documents.models import Collection
    from tests.app.factories import UserClient

    setup_test_environment()
    return UserClient(Collection.objects.get(slug=SLUG).owner)
