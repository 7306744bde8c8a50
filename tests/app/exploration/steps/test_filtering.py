import shutil

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from scattergather.documents.services import index_files
from scattergather.documents.services.withdrawal import set_withdrawn
from scattergather.exploration.steps.services import steps
from scattergather.exploration.steps.views.histograms import build_histogram
from tests import samples
from tests.app.factories import read_content, run_jobs, start_step

RECORDS = samples.generate_records()


def create_step(person, path, body):
    new_step = person.call_api("POST", path, body)
    run_jobs()
    return person.call_api("GET", f"/steps/{new_step.get('step', new_step['id'])}")


def list_document_ids(person, path):
    return [document["id"] for document in person.call_api("GET", path)["documents"]]


def test_a_filter_creates_a_step_with_matching_facet_counts(owner, step):
    body = {"fields": {"shelf": ["kitchen", "ASTRONOMY"]}, "since": 1995, "until": "1999", "query": "-comet"}
    new_step = create_step(owner, f"/steps/{step.pk}/filter", body)
    expected = [
        record
        for record in RECORDS
        if record["shelf"] in ("kitchen", "astronomy")
        and 1995 <= record["year"] <= 1999
        and "comet" not in (record["title"] + record["text"]).lower()
    ]
    assert list_document_ids(owner, f"/steps/{new_step['id']}/documents") == [
        record["id"] for record in expected
    ]
    assert new_step["name"] == "“-comet”, 1995–1999, shelf: kitchen or ASTRONOMY"
    filters = owner.call_api("GET", f"/steps/{new_step['id']}/filters")
    assert [year for year, _ in filters["years"]] == list(range(1995, 2000))
    assert sum(count for _, count in filters["years"]) == len(expected)
    facet_values = owner.call_api("GET", f"/steps/{new_step['id']}/facet?field=topic&containing=SOU")[
        "values"
    ]
    assert facet_values == [["soup", sum(record["topic"] == "soup" for record in expected)]]


def test_hits_profiles_and_orders_describe_each_cluster(owner, step):
    hits = owner.call_api("GET", f"/steps/{step.pk}/documents?query=oven")["hits"]
    kitchen_index = hits.index(30)
    assert sorted(hits) == [0, 0, 0, 30]
    profile = owner.call_api("GET", f"/steps/{step.pk}/profiles")[kitchen_index]
    assert {trait["value"] for trait in profile["unusual"]} == {"kitchen", "bread", "soup"}
    assert sum(count for _, count in profile["years"]) == 30
    documents_path = f"/steps/{step.pk}/clusters/{kitchen_index}/documents"
    assert (
        list_document_ids(owner, f"{documents_path}?order=misfits")
        == list_document_ids(owner, documents_path)[::-1]
    )
    years = [
        document["metadata"]["year"]
        for document in owner.call_api("GET", f"{documents_path}?order=newest")["documents"]
    ]
    assert years == sorted(years, reverse=True)
    assert len(list_document_ids(owner, f"{documents_path}?field=topic=soup")) == 15
    remaining_step = create_step(owner, f"/steps/{step.pk}/aside", {"clusters": [kitchen_index]})
    assert remaining_step["size"] == 90 and not list_document_ids(
        owner, f"/steps/{remaining_step['id']}/documents?query=oven"
    )


def test_a_document_has_a_cluster_explanation_and_similar_documents(owner, collection):
    step = start_step(owner.user, collection, groups=8)
    explanation = owner.call_api("GET", f"/steps/{step.pk}/documents/0/why")
    clusters = steps.load_clusters(step)
    assert 0 in clusters[explanation["cluster"]].members and 15 in clusters[explanation["runner_up"]].members
    assert explanation["words"][0]["text"].lower() in ("comet", "tail", "nucleus", "ice", "dust")
    assert explanation["fit"] > explanation["runner_up_fit"]
    similar = owner.call_api("GET", f"/steps/{step.pk}/documents/0/similar?limit=5")
    assert [neighbour["document"]["metadata"]["topic"] for neighbour in similar] == ["comet"] * 5


def test_invalid_input_returns_an_error_message(owner, step):
    for query_string in (
        "query=(a",
        "since=soon",
        "field=shelf",
        "field=nothing=x",
        "field=shelf=%00",
        "since=9&until=1",
    ):
        assert owner.call_api("GET", f"/steps/{step.pk}/documents?{query_string}", status=400)[
            "detail"
        ].endswith(".")
    for action, body in (("filter", {}), ("aside", {"clusters": [0, 1, 2, 3]}), ("aside", {"clusters": []})):
        owner.call_api("POST", f"/steps/{step.pk}/{action}", body, status=400)
    owner.call_api("GET", f"/steps/{step.pk}/documents/{10**30}/why", status=404)
    assert 'role="alert"' in owner.browser.get(f"/steps/{step.pk}?q=(comet").text


def test_a_withdrawn_document_is_hidden_in_an_earlier_step(owner, collection, step):
    cluster = steps.load_clusters(step)[0]
    withdrawn_number, neighbour = cluster.typical[:2]
    owner.call_api("POST", "/collections/shelf/tags", {"name": "all", "step": step.pk})
    set_withdrawn(collection, [withdrawn_number], True)
    step_data = owner.call_api("GET", f"/steps/{step.pk}")
    assert (step_data["size"], step_data["clusters"][0]["size"]) == (119, 29)
    assert owner.call_api("GET", f"/steps/{step.pk}/filters")["tags"][0]["size"] == 119
    assert owner.call_api("GET", f"/sessions/{step.session_id}/report")["steps"][0]["size"] == 119
    for path in ("documents?limit=200", f"documents/{neighbour}/similar?limit=200", "export?format=jsonl"):
        assert f'"doc-{withdrawn_number}"'.encode() not in read_content(
            owner.api_client.get(f"/api/v1/steps/{step.pk}/{path}")
        )
    assert f'doc={withdrawn_number}"' not in owner.browser.get(f"/steps/{step.pk}?cluster=0").text
    assert owner.browser.get(f"/steps/{step.pk}?doc={withdrawn_number}").status_code == 404


def test_a_step_opens_lists_reads_and_exports_without_its_index(owner, collection, step, settings):
    shutil.rmtree(settings.DATA_DIRECTORY / "indexes")
    index_files.cache.clear()
    number = steps.load_clusters(step)[0].typical[0]
    for path in ("", "?cluster=0", f"?cluster=0&doc={number}", "/export", "/profiles", "/marks"):
        response = owner.browser.get(f"/steps/{step.pk}{path}")
        assert response.status_code == 200 and b"being rebuilt" not in read_content(response)
    for path in ("?q=comet", "?join", "/filters", f"/documents/{number}"):
        assert "being rebuilt" in owner.browser.get(f"/steps/{step.pk}{path}").text
    assert create_step(owner, f"/steps/{step.pk}/gather", {"clusters": [0]})["status"] == "done"
    assert "results for" in owner.browser.get(f"/steps/{step.pk}?q=comet").text


def test_a_session_can_be_replayed_from_its_report(owner, collection):
    first = create_step(owner, "/sessions", {"collection": "shelf", "groups": 8, "since": 1991})
    joined = create_step(owner, f"/steps/{first['id']}/join", {"k": 5, "l": 3, "scatter": True})
    create_step(owner, f"/steps/{joined['id']}/scatter", {"groups": 2, "options": {"method": "pddp"}})
    remaining_step = create_step(owner, f"/steps/{first['id']}/aside", {"clusters": [1]})
    create_step(owner, f"/steps/{remaining_step['id']}/search", {"query": "oven OR comet"})
    create_step(
        owner, f"/steps/{remaining_step['id']}/filter", {"cluster": 0, "until": 2005, "split_by": "topic"}
    )
    report = owner.call_api("GET", f"/sessions/{first['session']}/report")["steps"]
    replayed_ids = {}
    for entry in report:
        new_step = create_step(
            owner, entry["route"].replace("STEP", str(replayed_ids.get(entry["follows"]))), entry["body"]
        )
        replayed_ids[entry["number"]] = new_step["id"]
        assert new_step["clusters"] == entry["clusters"] != []
    page = owner.browser.get(f"/sessions/{first['session']}/report").text
    assert len(report) == 7 and "Set group 2 aside." in page and "k = 5 and l = 3" in page


def test_query_count_is_independent_of_row_count(owner, collection):
    def count_queries(new_step):
        first_number = min(new_step.members)
        listed_query = "&".join(f"listed={number}" for number in new_step.members[:20])
        paths = [
            "",
            "?list",
            f"?list&doc={first_number}",
            "/filters",
            "/profiles",
            f"/marks?{listed_query}",
            f"/documents/{first_number}",
        ]
        paths = [f"/steps/{new_step.pk}{path}" for path in paths]
        counts = []
        for path in [*paths, f"/sessions/{new_step.session_id}/report", "/collections/shelf/tags"]:
            with CaptureQueriesContext(connection) as captured:
                assert owner.browser.get(path).status_code == 200
            counts.append(len(captured))
        return counts

    def annotate_documents(numbers):
        for number in numbers:
            target = {"ids": [f"doc-{number}"], "shared": True}
            owner.call_api("POST", "/collections/shelf/tags", {"name": f"t{number}", **target})
            owner.call_api("POST", "/collections/shelf/notes", {"text": "Noted", **target})

    annotate_documents([0])
    assert owner.browser
    baseline_count = count_queries(start_step(owner.user, collection, "telescope year:1990..1992", groups=2))
    annotate_documents(range(1, 8))
    large_step = start_step(owner.user, collection, groups=8)
    for index in range(3):
        create_step(owner, f"/steps/{large_step.pk}/gather", {"clusters": [index]})
    assert count_queries(large_step) == baseline_count


@pytest.mark.parametrize("span", [1, 80, 81, 3000])
def test_a_histogram_counts_every_document_in_at_most_80_bars(span):
    histogram = build_histogram([(year, year % 3 + 1) for year in range(1, span + 1)])
    assert len(histogram.bars) <= 80 and histogram.bars[-1].until == span
    assert sum(bar.documents for bar in histogram.bars) == sum(year % 3 + 1 for year in range(1, span + 1))
