import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scattergather.core.jobs.models import Job, Queue
from scattergather.core.jobs.services import queueing
from scattergather.documents.services.collections import create_collection
from scattergather.exploration.visualizations.services import maps, rendering, timelines
from scattergather.exploration.visualizations.views import visualizations
from tests import samples
from tests.app.factories import import_bytes, run_jobs, start_step


@pytest.fixture(autouse=True)
def _zero_timeout(monkeypatch):
    monkeypatch.setattr(visualizations, "WAIT_SECONDS", 0)


def compute_visualization(person, step, kind):
    person.call_api("GET", f"/steps/{step.pk}/{kind}")
    run_jobs()
    visualization = person.call_api("GET", f"/steps/{step.pk}/{kind}")
    assert visualization.get("status", "done") == "done", visualization["error"]
    return visualization


def render_fragment(person, step, view):
    compute_visualization(person, step, view)
    return person.browser.get(f"/steps/{step.pk}/pictures/{view}").text


def test_a_worker_divides_each_cluster_once_for_all_steps_that_share_it(owner, collection, step):
    assert owner.call_api("GET", f"/steps/{step.pk}/treemap")["status"] == "pending"
    assert "Waiting for a worker" in owner.browser.get(f"/steps/{step.pk}/pictures/treemap").text
    treemap = compute_visualization(owner, step, "treemap")
    for cluster in treemap["clusters"]:
        sizes = [
            subcluster["size"]
            for subcluster in treemap["subclusters"]
            if subcluster["cluster"] == cluster["index"]
        ]
        assert len(sizes) > 1 and sum(sizes) == cluster["size"]
    assert compute_visualization(owner, start_step(owner.user, collection, groups=4), "treemap") == treemap
    assert [job.queue for job in Job.objects.filter(kind=rendering.COMPUTE_VISUALIZATION)] == [Queue.PREVIEW]


def test_a_cancelled_visualization_can_be_retried(owner, step):
    queueing.cancel_job(rendering.get_visualization(step, "tree").job)
    assert "Try again" in owner.browser.get(f"/steps/{step.pk}/pictures/tree").text
    owner.browser.post(f"/steps/{step.pk}/pictures/tree")
    assert compute_visualization(owner, step, "tree")["branches"]


@pytest.mark.parametrize("method", ["polished", "pddp"])
def test_each_tree_branch_has_terms_from_its_own_clusters(owner, collection, method):
    body = {"collection": "shelf", "groups": 4, "options": {"method": method}}
    session = owner.call_api("POST", "/sessions", body)
    run_jobs()
    tree = compute_visualization(owner, collection.session_set.get(pk=session["id"]).steps.get(), "tree")
    assert tree["hyperplanes"] == (method == "pddp")
    leaves = [branch for branch in tree["branches"] if len(branch["clusters"]) == 1]
    assert (len(tree["branches"]), sorted(leaf["clusters"][0] for leaf in leaves)) == (6, [0, 1, 2, 3])
    for leaf in leaves:
        assert leaf["words"][0] in " ".join(tree["clusters"][leaf["clusters"][0]]["terms"])
        assert leaf["parent"] is None or leaf["clusters"][0] in tree["branches"][leaf["parent"]]["clusters"]


def test_the_map_is_served_as_json_or_binary_and_is_sampled_when_large(owner, collection, step, monkeypatch):
    owner.call_api("GET", f"/steps/{step.pk}/map/points", status=409)
    assert compute_visualization(owner, step, "map")["points"] == 120
    listing = owner.call_api("GET", f"/steps/{step.pk}/map/points?limit=200")
    packed = maps.unpack_points(owner.call_api("GET", f"/steps/{step.pk}/map/packed").content)
    assert [(point["number"], point["cluster"]) for point in listing] == packed[
        ["number", "cluster"]
    ].tolist()
    assert {point["id"] for point in listing} == {record["id"] for record in samples.generate_records()}

    monkeypatch.setattr(maps, "MAX_POINT_COUNT", 60)
    assert "A sample of 60 of the 120" in render_fragment(
        owner, start_step(owner.user, collection, groups=2), "map"
    )


def test_withdrawn_documents_are_removed_from_cached_visualizations(owner, collection, step):
    for kind in ("treemap", "tree", "map"):
        compute_visualization(owner, step, kind)
    first, *_, last = step.scatter.clusters.all()
    collection.withdrawn = first.members | last.members[:5]
    collection.save()

    assert (
        sum(subcluster["size"] for subcluster in compute_visualization(owner, step, "treemap")["subclusters"])
        == 85
    )
    assert sum(period["total"] for period in compute_visualization(owner, step, "timeline")["periods"]) == 85
    assert {
        index
        for branch in compute_visualization(owner, step, "tree")["branches"]
        for index in branch["clusters"]
    } == {
        1,
        2,
        3,
    }
    assert compute_visualization(owner, step, "map")["points"] == 85
    numbers = maps.unpack_points(owner.browser.get(f"/steps/{step.pk}/map/points").content)["number"]
    assert set(numbers.tolist()) == set(collection.members)
    assert owner.browser.get(f"/steps/{step.pk}/map/title?doc={last.members[0]}").status_code == 404


def test_a_title_is_returned_only_for_a_document_of_the_step(owner, collection):
    step = start_step(owner.user, collection, "telescope")
    title_url = f"/steps/{step.pk}/map/title"
    assert owner.browser.get(title_url, {"doc": 0}).json() == {
        "title": samples.generate_records()[0]["title"]
    }
    assert [owner.browser.get(title_url, {"doc": doc}).status_code for doc in (119, "9" * 30)] == [404, 400]


def test_documents_without_dates_or_terms_render_an_empty_state(owner):
    collection = create_collection(owner.user, "Bare")
    import_bytes(
        collection, samples.to_json_lines([{"id": "a", "text": "the of"}, {"id": "b", "text": "and the"}])
    )
    step = start_step(owner.user, collection)
    assert "have no dates" in render_fragment(owner, step, "timeline")
    assert "no fork" in render_fragment(owner, step, "tree")
    assert "nothing to draw" in render_fragment(owner, step, "map")
    assert "No usable words" in render_fragment(owner, step, "treemap")


@pytest.mark.parametrize(
    ("dates", "unit", "first", "last"),
    [
        ([1990_01_01, 2009_01_01], "year", "1990", "2009"),
        ([2020_01_01, 2021_01_01], "year", "2020", "2021"),
        ([1790_01_08, 2024_03_07], "5 years", "1790–1794", "2020–2024"),
        ([2019_11_05, 2021_02_10], "month", "2019-11", "2021-02"),
        ([1987_02_26, 1987_03_09], "day", "1987-02-26", "1987-03-09"),
        ([1001_01_01, *[2000_01_01, 2010_01_01] * 200], "year", "1999 or earlier", "2010"),
    ],
)
def test_the_period_unit_depends_on_the_date_range(dates, unit, first, last):
    timeline = timelines.count_by_period([np.array(dates)])
    assert (timeline["unit"], timeline["periods"][0]["label"], timeline["periods"][-1]["label"]) == (
        unit,
        first,
        last,
    )


DATE_INTEGERS = st.dates().map(lambda day: day.year * 10_000 + day.month * 100 + day.day) | st.integers(
    2020_01_01, 2020_01_31
)


@given(st.lists(st.lists(DATE_INTEGERS | st.just(0), max_size=20), min_size=1, max_size=4))
def test_a_timeline_counts_every_document_once(dates):
    timeline = timelines.count_by_period([np.array(cluster_dates, np.int32) for cluster_dates in dates])
    assert timeline["undated"] == sum(cluster_dates.count(0) for cluster_dates in dates)
    assert len(timeline["periods"]) <= 100
    for index, cluster_dates in enumerate(dates):
        assert sum(period["counts"][index] for period in timeline["periods"]) == len(
            cluster_dates
        ) - cluster_dates.count(0)


def test_a_timeline_counts_only_matching_documents_and_tolerates_a_malformed_query(owner, step):
    periods = owner.call_api("GET", f"/steps/{step.pk}/timeline?query=telescope&since=2000")["periods"]
    listing = owner.call_api("GET", f"/steps/{step.pk}/documents?query=telescope&since=2000")
    assert [sum(counts) for counts in zip(*(period["counts"] for period in periods), strict=True)] == listing[
        "hits"
    ]
    assert "Nothing matches" in owner.browser.get(f"/steps/{step.pk}/pictures/timeline?q=zebra").text
    assert "Documents by group" in owner.browser.get(f"/steps/{step.pk}/pictures/timeline?q=(").text
    assert owner.browser.get(f"/steps/{step.pk}/map/hits?q=(").status_code == 204
