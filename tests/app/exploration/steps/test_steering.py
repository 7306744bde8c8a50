"""The steering actions, on a collection of four subjects with 30 documents each."""

import csv
import io

import pytest
from django.urls import reverse
from pyroaring import BitMap

from scattergather.documents.services.withdrawal import set_withdrawn_with_copies
from scattergather.exploration.sessions.models import Cluster, Step
from scattergather.exploration.sharing.services.presence import build_presence_snapshot
from scattergather.exploration.steps.services import steps
from scattergather.topics.models import Tree
from scattergather.topics.services.snapshot_cache import load_snapshot
from tests.app.factories import finish_step, read_content, run_jobs_inline


@pytest.fixture(autouse=True)
def _inline_jobs(monkeypatch):
    run_jobs_inline(monkeypatch)


@pytest.fixture
def act(owner):
    """A function that posts an action and returns the finished step."""

    def post_action(step, action, **body):
        step_id = owner.call_api("POST", f"/steps/{step.pk}/{action}", body)["id"]
        return finish_step(Step.objects.get(pk=step_id))

    return post_action


def list_members(step):
    return [cluster.members for cluster in steps.load_clusters(step)]


def list_labels(step):
    return [cluster.label for cluster in steps.load_clusters(step)]


def list_terms(step):
    return {
        term["text"].lower()
        for cluster in steps.load_clusters(step)
        for term in cluster.terms + cluster.frequent
    }


def get_ids(step, numbers):
    documents = step.session.collection.get_documents().filter(number__in=list(numbers))
    return list(documents.values_list("source_id", flat=True))


def test_merge_and_split_change_only_the_clusters_that_they_name(owner, step, act):
    owner.call_api("PUT", f"/steps/{step.pk}/clusters/0/name", {"name": "Mine"}, status=204)
    before = steps.load_clusters(step)
    merged = act(step, "merge", clusters=[3, 1])
    assert list_members(merged) == [
        before[0].members,
        before[1].members | before[3].members,
        before[2].members,
    ]
    first, union, third = steps.load_clusters(merged)
    assert (first.label, third.label, third.terms) == ("Mine", before[2].label, before[2].terms)
    assert {subgroup.label for subgroup in union.subgroups} == {before[1].label, before[3].label}

    for body in ({}, {"groups": 2}):
        split = act(merged, "split", cluster=1, **body)
        assert sorted(map(list, list_members(split))) == sorted(map(list, list_members(step)))
        assert (list_labels(split)[0], list_labels(split)[3]) == ("Mine", third.label)

    regrouped = act(merged, "merge", clusters=[0], subgroups=[[1, 0]])
    assert list_members(regrouped)[:2] == [
        first.members | union.subgroups[0].members,
        union.subgroups[1].members,
    ]
    assert list_labels(regrouped)[0] == "Mine"


def test_move_changes_only_the_given_documents(step, act):
    first, second, third, fourth = list_members(step)
    documents = BitMap([first.min(), fourth.max()])
    moved = act(step, "move", ids=get_ids(step, documents), cluster=2)
    assert list_members(moved) == [first - documents, second, third | documents, fourth - documents]
    assert (moved.name, list_labels(moved)) == ("Moved 2 to group 3", list_labels(step))

    emptied = act(step, "move", filter={"cluster": 0}, cluster=None, label="New")
    assert (list_members(emptied), list_labels(emptied)[-1]) == ([second, third, fourth, first], "New")


def test_regrouping_follows_corrections_and_keeps_the_moves_and_names(owner, step, act):
    first, second, third, fourth = list_members(step)
    examples, misfit = BitMap(list(first)[::5]), third.min()
    corrected = act(
        act(step, "merge", clusters=[0, 1], label="Both"),
        "move",
        numbers=list(examples),
        cluster=None,
        label="New",
    )
    corrected = act(corrected, "move", numbers=[misfit], cluster=2)
    regrouped = act(corrected, "refine")
    assert list_members(regrouped) == [second, third - BitMap([misfit]), fourth | BitMap([misfit]), first]
    assert list_labels(regrouped) == list_labels(corrected)
    assert owner.call_api("GET", f"/steps/{regrouped.pk}")["outcome"] == {"moved_count": 24}
    assert b"24 other documents moved" in owner.browser.get(f"/steps/{regrouped.pk}").content


def test_headings_get_a_card_each_and_the_rest_is_scattered(owner, step, act):
    astronomy = BitMap(range(30))
    grouped = act(
        step, "headings", headings=[{"label": "Sky", "synonyms": ["telescope", "orbit"]}, "Zanzibar"]
    )
    assert (list_labels(grouped)[0], list_members(grouped)[0]) == ("Sky", astronomy)
    assert act(step, "headings", headings=["Sky: telescope, orbit", "Zanzibar"]).detail == grouped.detail
    assert BitMap.union(*list_members(grouped)) == step.members and len(list_members(grouped)) > 2
    assert "Nothing here fits “Zanzibar”" in owner.browser.get(f"/steps/{grouped.pk}").content.decode()


def test_a_ranking_accumulates_answers_and_its_top_is_scattered(owner, step, act):
    first, second, *_ = list_members(step)
    owner.call_api("POST", "/collections/shelf/tags", {"name": "mine", "ids": get_ids(step, first[:3])})
    ranked = act(step, "similar", filter={"query": "tag:mine"})
    assert "mine" not in str([ranked.name, ranked.detail])
    ranked = act(ranked, "similar", numbers=[first[3]], rejected_ids=get_ids(step, second[:1]))
    assert ranked.name == "Like 4 examples, unlike 1"
    page = owner.call_api("GET", f"/steps/{ranked.pk}/ranking?limit=26")
    assert (page["total"], BitMap(entry["number"] for entry in page["documents"])) == (115, first[4:])
    assert act(ranked, "top", count=26).members == first

    set_withdrawn_with_copies(step.session.collection, [first.max()], True)
    assert owner.call_api("GET", f"/steps/{ranked.pk}/ranking")["total"] == 114


def test_word_weights_apply_to_one_branch(owner, step, act):
    assert "comet" in list_terms(step)
    ignoring = act(step, "words", ignore=["Comets"], stress=["orbit"])
    assert ">Undo</a>" in owner.browser.get(f"/steps/{ignoring.pk}").text
    treemap = owner.call_api("GET", f"/steps/{ignoring.pk}/treemap?wait=30")
    assert treemap["subclusters"] and "comet" not in str(treemap).lower()
    gathered = act(ignoring, "gather", clusters=[0, 1, 2, 3])
    owner.browser.post(reverse("gather", args=[gathered.pk]), {"regroup": "1", "groups": "3"})
    regrouped = finish_step(Step.objects.latest("pk"))
    assert (regrouped.settings["ignored_words"], regrouped.settings["groups"]) == (["Comets"], 3)
    assert not any("comet" in term for each in (ignoring, gathered, regrouped) for term in list_terms(each))
    assert "comet" in list_terms(act(gathered, "words", restore=["comets"]))
    assert "comet" in list_terms(act(step, "scatter", groups=5))


def test_looking_past_leaves_out_the_terms_of_the_parent_until_a_gather(step, act):
    past = act(step, "look-past")
    assert past.members == step.members and "comet" not in list_terms(past)
    assert act(past, "scatter", groups=2).removed_scatters == [step.scatter_id]
    assert act(past, "gather", clusters=[0]).removed_scatters == []


def test_the_report_repeats_every_action(owner, step, act):
    last = act(
        act(act(step, "merge", clusters=[0, 1]), "split", cluster=1, groups=2),
        "move",
        numbers=[0, 1],
        cluster=None,
    )
    last = act(act(act(last, "refine"), "words", ignore=["comet"]), "headings", headings=["Orbit"])
    act(act(act(last, "similar", numbers=[0, 4], rejected_numbers=[1]), "top", count=60), "look-past")
    entries = owner.call_api("GET", f"/sessions/{step.session_id}/report")["steps"][1:]
    assert [entry["instruction"] for entry in entries[:3]] == [
        "Merge groups 1 and 2 into one.",
        "Split group 2 into 2.",
        "Move 2 documents to a new group.",
    ]
    for entry in entries:
        original = Step.objects.get(pk=entry["id"])
        repeated = act(original.parent, entry["route"].removeprefix("/steps/STEP/"), **entry["body"])
        assert repeated.scatter_id == original.scatter_id
        assert owner.browser.get(f"/steps/{original.pk}").status_code == 200


def test_an_edited_step_is_exported_visualized_and_kept_as_topics(owner, step, act):
    edited = act(
        act(step, "merge", clusters=[0, 1], label="Both"),
        "move",
        numbers=[list_members(step)[2].min()],
        cluster=0,
    )
    content = read_content(owner.api_client.get(f"/api/v1/steps/{edited.pk}/export?format=csv"))
    rows = list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"))))
    assert [row["cluster_path"] for row in rows if row["cluster"] == "0"] == ["All › Both"] * 61
    for view in ("treemap", "tree", "map"):
        assert owner.call_api("GET", f"/steps/{edited.pk}/{view}?wait=30")["status"] == "done"
    owner.browser.post(reverse("keep-cards", args=[edited.pk]), {"clusters": "0", "tree_name": "Kept"})
    (topic,) = load_snapshot(Tree.objects.get()).live.values()
    assert topic.members == list_members(edited)[0]


def test_withdrawing_a_moved_document_relabels_its_former_cluster_but_not_a_named_one(owner, step, act):
    Cluster.objects.filter(scatter=step.scatter_id, index=0).update(label="zanzibar")
    owner.call_api("PUT", f"/steps/{step.pk}/clusters/1/name", {"name": "Mine"}, status=204)
    number = list_members(step)[0].min()
    moved = act(step, "move", numbers=[number], cluster=1)
    gathered = act(moved, "gather", clusters=[0])
    assert gathered.name == "zanzibar"
    set_withdrawn_with_copies(step.session.collection, [number], True)
    report = owner.call_api("GET", f"/sessions/{step.session_id}/report")
    assert "zanzibar" not in str(report)
    assert (report["steps"][1]["body"]["numbers"], report["steps"][1]["clusters"][1]["label"]) == ([], "Mine")


def test_invalid_parameters_are_rejected_without_a_step(owner, step, act):
    gathered = act(step, "gather", clusters=[0])
    outside = list_members(step)[1].min()
    for action, body, status in (
        ("merge", {"clusters": [0, 0]}, 400),
        ("merge", {"clusters": [0, 99]}, 400),
        ("split", {"cluster": -1}, 400),
        ("split", {"cluster": 0, "groups": 1}, 400),
        ("move", {"ids": [], "cluster": 0}, 400),
        ("move", {"ids": ["missing"], "cluster": 0}, 404),
        ("move", {"numbers": [outside], "cluster": 0}, 400),
        ("move", {"numbers": [-1], "cluster": 0}, 422),
        ("move", {"numbers": [0]}, 422),
        ("headings", {"headings": []}, 400),
        ("headings", {"headings": ["Sky", "sky"]}, 400),
        ("words", {}, 400),
        ("words", {"ignore": ["zanzibar"]}, 400),
        ("words", {"ignore": ["comet"], "stress": ["Comet"]}, 400),
        ("similar", {"rejected_numbers": [0]}, 400),
        ("similar", {"numbers": [10_000]}, 404),
        ("top", {}, 400),
        ("refine", {}, 400),
    ):
        assert owner.call_api("POST", f"/steps/{gathered.pk}/{action}", body, status=status)["detail"]
    assert Step.objects.count() == 2


def test_a_subgroup_has_its_own_list(owner, step, act):
    merged = act(step, "merge", clusters=[0, 1])
    expected = steps.load_clusters(merged)[0].subgroups[1].members
    page = owner.call_api("GET", f"/steps/{merged.pk}/clusters/0/documents?subgroup=1")
    assert BitMap(entry["number"] for entry in page["documents"]) == expected
    owner.browser.post(reverse("presence", args=[merged.pk]), {"subgroups": "0.1"})
    assert build_presence_snapshot(step.session_id)["people"][0]["subgroup_ticks"] == [[0, 1]]
    assert act(merged, "filter", cluster=0, subgroup=1, since=1900).members == expected
    assert owner.browser.get(f"/steps/{merged.pk}?cluster=0&subgroup=5").status_code == 400
