"""Every API route that returns a list takes `offset` and `limit`."""

from functools import cache

from django.db import transaction

from scattergather.api import api
from scattergather.core.web.pagination import MAX_LIMIT
from scattergather.exploration.annotations.models import Tag
from tests.app.route_tables import Access, RouteScenario, build_route_url, load_route_tables


@cache
def get_list_operations():
    """Return the OpenAPI operations that return an array or are named `list_*`, by URL name."""
    paths = api.get_openapi_schema()["paths"].values()
    operations = {
        path["get"]["summary"].lower().replace(" ", "_"): path["get"] for path in paths if "get" in path
    }
    return {
        f"api:{name}": operation
        for name, operation in operations.items()
        if name.startswith("list_") or get_response_schema(operation).get("type") == "array"
    }


def get_response_schema(operation):
    return (
        operation["responses"].get(200, {}).get("content", {}).get("application/json", {}).get("schema", {})
    )


def test_every_list_route_takes_offset_and_limit():
    operations = get_list_operations()
    assert len(operations) > 35
    assert not [
        name
        for name, operation in operations.items()
        if not {"offset", "limit"} <= {parameter["name"] for parameter in operation["parameters"]}
    ]


def get_items(body):
    if isinstance(body, list):
        return body
    if "facets" in body:
        return body["facets"][0]["values"] if body["facets"] else []
    return body["documents"] if "documents" in body else body["topics"]


def assert_route_slices(route, scenario, owner):
    owner.user.is_superuser = Access.ADMINISTRATOR in route.required_access
    owner.user.save()
    url, query = build_route_url(route, scenario), route.build_data(scenario) or {}
    items = get_items(owner.api_client.get(url, query).json())
    for offset, limit in (0, 1), (1, 2), (2**31 - 1, MAX_LIMIT):
        response = owner.api_client.get(url, query | {"offset": offset, "limit": limit})
        assert get_items(response.json()) == items[offset : offset + limit], route.name
    for invalid in {"offset": -1}, {"limit": 0}, {"limit": MAX_LIMIT + 1}:
        assert owner.api_client.get(url, query | invalid).status_code == 422, route.name


def test_offset_and_limit_select_a_slice_of_the_list(owner, step):
    names = get_list_operations().keys() - {"api:list_map_points"}  # The route tables compute no map.
    assert owner.api_client  # Creates the API token outside the transactions that are rolled back.
    for table in load_route_tables().values():
        with transaction.atomic():
            scenario = RouteScenario(owner.user, step, table)
            for route in table.ROUTES:
                if route.name in names:
                    assert_route_slices(route, scenario, owner)
            transaction.set_rollback(True)


def test_a_route_with_no_default_limit_is_not_truncated(owner, collection):
    names = [f"tag {index}" for index in range(MAX_LIMIT + 1)]
    Tag.objects.bulk_create(
        Tag(collection=collection, name=name, key=name, members=collection.members) for name in names
    )
    assert len(owner.api_client.get(f"/api/v1/collections/{collection.slug}/tags").json()) == len(names)
