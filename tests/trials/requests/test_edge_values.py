"""Send each edge-case value in each field of each page and API route, with defaults in the other fields."""

import pytest
from django.utils.datastructures import MultiValueDict

from tests.app.factories import UserClient
from tests.app.route_tables import (
    TABLE_NAMES,
    RouteScenario,
    build_route_url,
    load_route_tables,
    send_request,
)

EDGE_VALUES = [
    *("", " ", "0", "1", "-1", "99", "2147483648", "9" * 5000, "1e999", "nan", "0.5", "²", "٣"),
    *("a\x00b", "\x1b[2J\x0b\ufffe", "a\r\nb: c", "\u202e😀", "x" * 100_000, "%", '"(', "../..", "http://["),
    *("{}", "[]", "null", '{"a": [1]}', "2024-02-30", "1,2", "a:b"),
]


@pytest.mark.parametrize("app", TABLE_NAMES)
def test_no_value_causes_a_server_error(app, owner, step, error_recorder, monkeypatch):
    accessed_fields = set()
    for name in ("__getitem__", "_getlist"):
        original_method = getattr(MultiValueDict, name)
        monkeypatch.setattr(
            MultiValueDict,
            name,
            lambda self, key, *args, original_method=original_method, **kwargs: (
                accessed_fields.add(key) or original_method(self, key, *args, **kwargs)
            ),
        )
    owner.user.is_superuser = True
    owner.user.save()
    scenario = RouteScenario(owner.user, step, load_route_tables()[app])

    person = UserClient(owner.user)
    person.api_client.raise_request_exception = person.browser.raise_request_exception = False
    cookies = {name: morsel.value for name, morsel in person.browser.cookies.items()}

    def send_data(route, url, data):
        with error_recorder.record_request(
            f"{route.method} {url} { ({key: repr(value)[:40] for key, value in data.items()}) }"
        ) as consume_response:
            client = person.api_client if route.name.startswith("api:") else person.browser
            client.cookies.clear()
            client.cookies.load(cookies)
            consume_response(send_request(client, route, url, data))

    for route in load_route_tables()[app].ROUTES:
        url, default_data, tested_fields = (
            build_route_url(route, scenario),
            route.build_data(scenario) or {},
            {"csrfmiddlewaretoken"},
        )
        accessed_fields.clear()
        send_data(route, url, default_data)
        # A value can lead the view to read further fields.
        while untested_fields := sorted((accessed_fields | set(default_data)) - tested_fields):
            tested_fields.add(field := untested_fields[0])
            for value in EDGE_VALUES:
                send_data(route, url, default_data | {field: value})
    assert not error_recorder.errors, "\n".join(error_recorder.errors.values())
