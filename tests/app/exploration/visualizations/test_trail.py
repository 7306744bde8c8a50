from django.db import connection
from django.test.utils import CaptureQueriesContext

from scattergather.core.jobs.models import Job
from scattergather.documents.services.access import Role
from scattergather.exploration.sessions.models import Scatter, ShareLink, Step
from scattergather.exploration.steps.services import steps
from scattergather.exploration.visualizations.services import trail
from scattergather.exploration.visualizations.views import trail as views
from tests.app.factories import run_jobs


def create_child_step(person, step):
    return steps.regroup_step(person.user, step, steps.get_settings(step))


def test_the_longest_branch_keeps_its_lane_below_those_that_fork_off(owner, step):
    short, long = create_child_step(owner, step), create_child_step(owner, step)
    last = create_child_step(owner, long)
    nodes = trail.build_trail_nodes(step.session, owner.user)
    assert [(node.step, node.lane, node.is_fork) for node in nodes] == [
        (step, 0, False),
        (short, 1, True),
        (long, 0, False),
        (last, 0, False),
    ]


def test_a_step_is_named_and_annotated_without_overwriting_a_newer_note(owner, step):
    url = f"/steps/{step.pk}"
    owner.call_api("PATCH", f"{url}/branch", {"name": " <b>Start</b> "})
    assert owner.call_api("PATCH", f"{url}/branch", {"note": "One\r\nTwo\0"}) == {
        "name": "<b>Start</b>",
        "note": "One\nTwo",
        "version": 2,
    }
    assert "&lt;b&gt;Start" in owner.browser.get(url).text
    owner.call_api("PATCH", f"{url}/branch", {"note": "Late", "version": 1}, status=409)
    owner.call_api("PATCH", f"{url}/branch", {"name": "x" * 201}, status=400)

    owner.call_api("PATCH", f"{url}/branch", {"name": ""})
    assert owner.call_api("GET", f"/sessions/{step.session_id}/trail") == [
        {"id": step.pk, "parent": None, "size": 120, "name": "All", "note": "One\nTwo"}
    ]


def test_deleting_a_branch_deletes_only_its_descendants(owner, step):
    deleted_step, kept_step = create_child_step(owner, step), create_child_step(owner, step)
    last = create_child_step(owner, deleted_step)
    owner.call_api("DELETE", f"/steps/{step.pk}/branch", status=409)
    assert owner.browser.post(f"/steps/{deleted_step.pk}/delete", {"on": last.pk}).url == f"/steps/{step.pk}"
    assert set(step.session.steps.all()) == {step, kept_step}
    assert Job.objects.get(pk=last.job_id).status == Job.Status.CANCELLED
    assert "has been deleted" in owner.browser.get(f"/sessions/{step.session_id}/trail?step={last.pk}").text


def test_a_deleted_branch_is_restored_with_its_notes_and_comments(owner, step):
    def read_session():
        return [owner.call_api("GET", f"{session}/{part}") for part in ("trail", "comments")]

    session, first = f"/sessions/{step.session_id}", create_child_step(owner, step)
    run_jobs()
    trail.update_step_note(first, "Dead end", "Noted")
    owner.call_api("POST", f"/steps/{first.pk}/comments", {"text": "On a card", "cluster": 0})
    owner.call_api("POST", f"/steps/{first.pk}/comments", {"text": "On a document", "document": 3})
    first.refresh_from_db()
    unfinished, before = create_child_step(owner, first), read_session()
    for deleted in (unfinished, first):
        owner.call_api("DELETE", f"/steps/{deleted.pk}/branch", status=204)
    owner.call_api("GET", f"/steps/{first.pk}", status=404)
    assert "On a card" not in str(read_session()) and "On a document" in str(read_session())
    assert not Scatter.objects.filter(step=None).exists(), (
        "Cleanup would delete a scatter that no step references."
    )
    assert [branch["name"] for branch in owner.call_api("GET", f"{session}/deleted-branches")] == ["Dead end"]

    owner.call_api("POST", f"{session}/deleted-branches/{unfinished.pk}/restore", status=409)
    for deleted in (first, unfinished):
        owner.call_api("POST", f"{session}/deleted-branches/{deleted.pk}/restore", status=204)
    run_jobs()
    assert read_session() == before
    assert owner.call_api("GET", f"/steps/{unfinished.pk}")["status"] == "done"

    owner.call_api("DELETE", f"/steps/{first.pk}/branch", status=204)
    owner.call_api("DELETE", session, status=204)
    assert not Step.all_objects.exists()


def test_only_the_sessions_owner_deletes_the_steps_of_others(owner, outsider, step):
    link = ShareLink.objects.create(
        session=step.session, role=Role.EXPLORER, audience=ShareLink.Audience.GUESTS
    )
    link.users.add(outsider.user)
    leaf_step, parent_step = create_child_step(outsider, step), create_child_step(outsider, step)
    create_child_step(owner, parent_step)
    outsider.call_api("DELETE", f"/steps/{parent_step.pk}/branch", status=409)
    outsider.call_api("DELETE", f"/steps/{leaf_step.pk}/branch", status=204)
    owner.call_api("DELETE", f"/steps/{parent_step.pk}/branch", status=204)
    assert step.session.steps.get() == step
    deleted_branches_path = f"/sessions/{step.session_id}/deleted-branches"
    outsider.call_api("POST", f"{deleted_branches_path}/{parent_step.pk}/restore", status=409)
    outsider.call_api("POST", f"{deleted_branches_path}/{leaf_step.pk}/restore", status=204)


def test_query_count_is_independent_of_trail_length(owner, step):
    def count_queries():
        browser = owner.browser
        with CaptureQueriesContext(connection) as captured:
            assert browser.get(f"/sessions/{step.session_id}/trail?step={step.pk}").status_code == 200
        return len(captured)

    baseline_count, last = count_queries(), step
    for _ in range(5):
        trail.update_step_note(last := create_child_step(owner, last), "Named", "Noted")
    assert count_queries() == baseline_count


def test_the_streamed_trail_omits_personal_marks(owner, step, monkeypatch):
    tag = owner.call_api("POST", "/collections/shelf/tags", {"name": "my secret", "step": step.pk})["tag"]
    filtered_step = owner.call_api("POST", f"/steps/{step.pk}/filter", {"tags": [tag]})
    streamed = views.render_shared_trail(step.session_id)
    assert f"stop-{filtered_step['id']}" in streamed["stops"] and "2 steps" in streamed["summary"]
    assert "my secret" not in str(streamed) and "my secret" in owner.browser.get(f"/steps/{step.pk}").text
    monkeypatch.setattr(views, "MAX_STREAMED_STEP_COUNT", 1)
    assert views.render_shared_trail(step.session_id) is None
