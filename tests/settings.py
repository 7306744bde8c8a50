"""The real settings, with a temporary data directory.

TEST_DATABASE_URL names a PostgreSQL server to test against. DATABASE_URL and REDIS_URL are ignored,
so that tests can never touch a real site.
"""

import atexit
import os
import shutil
import tempfile

os.environ["SCATTERGATHER_DATA"] = tempfile.mkdtemp(prefix="scattergather-tests-")
atexit.register(shutil.rmtree, os.environ["SCATTERGATHER_DATA"], ignore_errors=True)
os.environ["DATABASE_URL"] = os.environ.get("TEST_DATABASE_URL", "")
os.environ.pop("REDIS_URL", None)

from scattergather.settings import *  # noqa: E402, F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
if not os.environ["DATABASE_URL"]:
    # pytest-django defaults to this only for Django's own SQLite backend.
    DATABASES["default"]["TEST"] = {"NAME": ":memory:"}  # noqa: F405
