"""Escaping of markup, formulas and control characters from user input, in every page and export."""

import csv
import io

from django.db import transaction

from scattergather.accounts.models import User
from scattergather.documents.services.collections import create_collection
from tests import samples
from tests.app.factories import UserClient, import_bytes, read_content, run_jobs, run_jobs_inline, start_step
from tests.app.route_tables import RouteScenario, build_route_url, load_route_tables, send_request
from tests.app.tree_factories import COMETS, TreeClient

TYPED_PAYLOAD = "=1+1 \"'><x-typed> {{7}}"
IMPORTED_PAYLOAD = f"{TYPED_PAYLOAD}\x1b\x0b\ufffe"
FREE_TEXT_FIELDS = {"name", "text", "note", "label", "tree_name"}


def submit_payload_to_all_routes(scenario, table, person):
    for route in table.ROUTES:
        data = route.build_data(scenario) or {}
        if route.method != "GET" and FREE_TEXT_FIELDS & data.keys():
            client = person.api_client if route.name.startswith("api:") else person.browser
            send_request(
                client,
                route,
                build_route_url(route, scenario),
                data | dict.fromkeys(FREE_TEXT_FIELDS & data.keys(), TYPED_PAYLOAD),
            )
    if any("topic_id" in route.arguments or route.name == "topic" for route in table.ROUTES):
        TreeClient(person, scenario["tree_id"]).apply_edit("add", label=TYPED_PAYLOAD, parent=COMETS)
    run_jobs()


def test_user_input_is_escaped_in_every_page_and_export(monkeypatch):
    run_jobs_inline(monkeypatch)
    user = User.objects.create_superuser("owner", first_name=TYPED_PAYLOAD)
    collection = create_collection(user, TYPED_PAYLOAD, "shelf")
    records = [
        record
        | {
            "title": f"{IMPORTED_PAYLOAD} {record['title']}",
            "authors": [IMPORTED_PAYLOAD],
            IMPORTED_PAYLOAD: IMPORTED_PAYLOAD,
            "url": "javascript:1",
        }
        for record in samples.generate_records()
    ]
    import_bytes(collection, samples.to_json_lines(records), f"{TYPED_PAYLOAD}.jsonl")
    step, routes_with_payload = start_step(user, collection, groups=4), set()
    for table in load_route_tables().values():
        with transaction.atomic():
            scenario, person = RouteScenario(user, step, table), UserClient(user)
            submit_payload_to_all_routes(scenario, table, person)
            for route in table.ROUTES:
                if route.method != "GET" or "events" in route.name:
                    continue
                client = person.api_client if route.name.startswith("api:") else person.browser
                response = send_request(
                    client, route, build_route_url(route, scenario), route.build_data(scenario)
                )
                content_type, body = (
                    response.get("Content-Type", ""),
                    read_content(response).decode(errors="replace"),
                )
                if content_type.startswith("text/html"):
                    assert "<x-typed" not in body and 'href="javascript' not in body, route.name
                if content_type.startswith("text/csv"):
                    cells = [cell for row in csv.reader(io.StringIO(body)) for cell in row]
                    assert not [cell for cell in cells if cell.startswith("=")], route.name
                if "x-typed" in body:
                    routes_with_payload.add(route.name)
            transaction.set_rollback(True)
    assert {
        "home",
        "step",
        "document",
        "report",
        "export-step",
        "tags",
        "comments",
        "tree",
    } <= routes_with_payload
