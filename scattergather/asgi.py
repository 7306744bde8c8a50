import os

import django
from django.contrib.staticfiles.finders import get_finders
from servestatic import ServeStaticASGI

from scattergather.core.web.asgi_handler import SynchronousHandler

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "scattergather.settings")
django.setup(set_prefix=False)

from scattergather.accounts.body_limit import BodyLimitMiddleware  # noqa: E402 (Imports models.)

application = ServeStaticASGI(BodyLimitMiddleware(SynchronousHandler()), allow_all_origins=False)
for directory in {storage.location for finder in get_finders() for _, storage in finder.list([])}:
    application.add_files(str(directory), prefix="/static/")
