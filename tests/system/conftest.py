from contextlib import nullcontext

import pytest

from tests import samples
from tests.live_site import Site, start_backing_services


@pytest.fixture(scope="package", params=["embedded", "postgres-and-redis"])
def shared_site(request, tmp_path_factory):
    directory = tmp_path_factory.mktemp("site")
    setup = nullcontext({}) if request.param == "embedded" else start_backing_services(directory)
    with setup as environment, Site(directory, **environment) as running_site:
        running_site.upload("shelf", samples.generate_records())
        yield running_site


@pytest.fixture
def site(shared_site):
    """A running site with the sample collection `shelf`, once for each setup. A test may stop it."""
    return shared_site if shared_site.process.poll() is None else shared_site.start()
