import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Send the tests that share a site, or else a file, to one xdist worker, which sets it up once."""
    # The slow tests start first, so that the workers finish together.
    priorities = {"upgrades": -3, "system": -2, "browser": -1}
    items.sort(key=lambda item: priorities.get(item.path.parent.name, 0))
    for item in items:
        group = "shared-site" if "shared_site" in item.fixturenames else item.path.stem
        item.add_marker(pytest.mark.xdist_group(group))
