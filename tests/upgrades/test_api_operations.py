import json

import pytest

from scattergather.api import api
from tests.upgrades.releases import DIRECTORY, RELEASED_COMMITS


@pytest.fixture(scope="module")
def operation_ids():
    paths = api.get_openapi_schema(path_prefix="")["paths"]
    return {
        f"{method.upper()} {path}": operation["operationId"]
        for path, operations in paths.items()
        for method, operation in operations.items()
    }


@pytest.mark.parametrize("commit", RELEASED_COMMITS)
def test_released_routes_keep_their_operation_ids(operation_ids, commit):
    released = json.loads((DIRECTORY / f"{commit}-operations.json").read_text())
    assert {route: operation_ids.get(route) for route in released} == released


def test_operation_ids_are_unique(operation_ids):
    assert len(set(operation_ids.values())) == len(operation_ids)
