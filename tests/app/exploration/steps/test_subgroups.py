"""Automatic counts, subgroups and the remainder, on Stack Overflow titles of which half are about Excel."""

import json

import pytest
from django.core.management import call_command
from django.urls import reverse

import clustering
from scattergather.documents.models import Collection
from scattergather.documents.services import indexing
from scattergather.documents.services.collections import create_collection
from scattergather.documents.services.withdrawal import set_withdrawn_with_copies
from scattergather.exploration.sessions.models import Step
from scattergather.exploration.steps.services import steps
from scattergather.topics.models import Tree
from scattergather.topics.services.snapshot_cache import load_snapshot
from tests import samples
from tests.app.factories import import_bytes, read_content, run_jobs, run_jobs_inline, start_step
from tests.app.tree_factories import TreeClient
from tests.shared_data import load_skewed_titles


@pytest.fixture
def skewed_step(owner, monkeypatch):
    run_jobs_inline(monkeypatch)
    collection = create_collection(owner.user, "Titles", "titles")
    import_bytes(collection, samples.to_json_lines(load_skewed_titles()))
    step_id = owner.call_api("POST", "/sessions", {"collection": "titles"})["step"]
    run_jobs()
    return Step.objects.get(pk=step_id)


def post_action(owner, step, action, **body):
    return Step.objects.get(pk=owner.call_api("POST", f"/steps/{step.pk}/{action}", body)["id"])


def test_a_dominant_subject_is_one_cluster_with_subgroups_and_the_remainder_is_last(owner, skewed_step):
    body = owner.call_api("GET", f"/steps/{skewed_step.pk}")
    first, *others = [cluster for cluster in body["clusters"] if not cluster["wordless"]]
    assert body["settings"]["groups"] == "auto"
    assert "Excel" in first["label"] and first["size"] > 800
    assert len(first["subgroups"]) > 1
    assert sum(subgroup["size"] for subgroup in first["subgroups"]) == first["size"]
    assert (
        [cluster["label"] for cluster in others if cluster["remainder"]] == ["Other"] == [others[-1]["label"]]
    )
    treemap = owner.call_api("GET", f"/steps/{skewed_step.pk}/treemap?wait=30")
    assert [(part["label"], part["size"]) for part in treemap["subclusters"] if part["cluster"] == 0] == [
        (subgroup["label"], subgroup["size"]) for subgroup in first["subgroups"]
    ]


def test_subgroups_are_gathered_and_set_aside_with_clusters_and_the_report_repeats_it(owner, skewed_step):
    first, second, *_ = steps.load_clusters(skewed_step)
    selection, expected = (
        {"clusters": [1], "subgroups": [[0, 1]]},
        second.members | first.subgroups[1].members,
    )
    gathered = post_action(owner, skewed_step, "gather", **selection)
    assert (gathered.members, gathered.detail) == (expected, selection)
    assert gathered.name == f"{second.label} + {first.subgroups[1].label}"
    assert post_action(owner, skewed_step, "aside", **selection).members == skewed_step.members - expected
    filtered = post_action(owner, skewed_step, "gather", **selection, filter={"query": "how"})
    assert filtered.members == expected & post_action(owner, skewed_step, "search", query="how").members
    whole = post_action(owner, skewed_step, "gather", clusters=[0], subgroups=[[0, 1]])
    assert (whole.members, whole.detail) == (first.members, {"clusters": [0]})

    entry = owner.call_api("GET", f"/sessions/{skewed_step.session_id}/report")["steps"][1]
    assert entry["instruction"] == "Gather groups 2, 1.2."
    assert post_action(owner, skewed_step, "gather", **entry["body"]).members == expected


def test_an_unknown_or_malformed_subgroup_is_rejected(owner, step):
    for subgroups, status in (([[0, 0]], 400), ([[9, 0]], 400), ([[0, -1]], 400), ([[0]], 422), ([], 400)):
        owner.call_api("POST", f"/steps/{step.pk}/gather", {"subgroups": subgroups}, status=status)
    for value in ("0", "0.0", "0.x", ""):
        assert owner.browser.post(f"/steps/{step.pk}/gather", {"subgroups": value}).status_code == 400
    assert Step.objects.count() == 1


def test_a_subgroup_is_kept_as_a_topic(owner, skewed_step):
    owner.browser.post(
        reverse("keep-cards", args=[skewed_step.pk]), {"subgroups": "0.1", "tree_name": "Kept"}
    )
    (topic,) = load_snapshot(Tree.objects.get()).live.values()
    assert topic.members == steps.load_clusters(skewed_step)[0].subgroups[1].members


def test_withdrawal_relabels_subgroups_and_the_steps_named_after_them(owner, skewed_step):
    row = skewed_step.scatter.clusters.get(index=0)
    for entry in row.serialized_subgroups[:2]:
        entry.update(label="zanzibar", terms=["zanzibar"])
    row.save()
    gathered = post_action(owner, skewed_step, "gather", subgroups=[[0, 0]])
    run_jobs()
    paths = (f"/steps/{skewed_step.pk}", f"/steps/{gathered.pk}", f"/sessions/{gathered.session_id}/report")

    def count_leaks():
        responses = [owner.browser.get(path) for path in paths]
        responses += [owner.api_client.get(f"/api/v1{path}") for path in paths]
        return sum(b"zanzibar" in read_content(response) for response in responses)

    assert count_leaks() == 6
    remainder = next(cluster for cluster in steps.load_clusters(skewed_step) if cluster.is_remainder)
    numbers = [row.subgroups[0].members.min(), *row.subgroups[1].members, remainder.members.min()]
    set_withdrawn_with_copies(skewed_step.session.collection, numbers, True)
    assert count_leaks() == 0
    clusters = owner.call_api("GET", paths[0])["clusters"]
    assert clusters[0]["size"] == sum(subgroup["size"] for subgroup in clusters[0]["subgroups"])
    assert clusters[remainder.index]["label"] == "Other"
    set_withdrawn_with_copies(skewed_step.session.collection, numbers, False)
    assert count_leaks() == 6


def test_the_default_join_unites_the_parts_of_a_dominant_subject(owner, skewed_step):
    divided = post_action(owner, skewed_step, "scatter", groups=8)
    run_jobs()
    largest = owner.call_api("GET", f"/steps/{divided.pk}/join")[0]
    assert len(largest["clusters"]) > 1 and 800 < largest["size"] < 1300 and "Excel" in largest["words"]


def test_a_join_keeps_the_remainder_and_the_subgroups_of_unjoined_clusters(owner, skewed_step):
    joined = post_action(owner, skewed_step, "join", k=100, l=100)
    run_jobs()
    before, after = (
        [
            (cluster["size"], cluster["remainder"], cluster["subgroups"])
            for cluster in owner.call_api("GET", f"/steps/{step.pk}")["clusters"]
        ]
        for step in (skewed_step, joined)
    )
    assert before == after


def test_a_draft_without_a_breadth_has_one_topic_per_subject(owner, collection):
    task = owner.call_api("POST", "/collections/shelf/drafts", {"name": "Subjects", "depth": 1})
    run_jobs()
    assert [topic["size"] for topic in TreeClient(owner, task["tree"]).get_topics().values()] == [30] * 4


def test_the_cluster_command_lists_subgroups_and_the_remainder(tmp_path, capsys):
    call_command(
        "cluster", samples.write_json_lines(tmp_path / "titles.jsonl", load_skewed_titles()), "--json"
    )
    first, *others = json.loads(capsys.readouterr().out)["clusters"]
    assert sorted(id_ for subgroup in first["subgroups"] for id_ in subgroup["ids"]) == sorted(first["ids"])
    assert [cluster["label"] for cluster in others if cluster["remainder"]] == ["Other"]


def test_an_outdated_index_serves_a_scatter_and_is_then_rebuilt(owner, collection, monkeypatch):
    old_index = indexing.open_index(collection)
    monkeypatch.setattr(clustering.Corpus, "is_outdated", property(lambda corpus: corpus is old_index.corpus))
    step = start_step(owner.user, collection, groups=4)
    assert step.scatter.provenance["collection"] == collection.version
    collection.refresh_from_db()
    assert indexing.open_index(collection).name != old_index.name
    start_step(owner.user, collection, groups=3)
    assert Collection.objects.get().version == collection.version
