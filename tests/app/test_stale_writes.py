"""A write from an outdated page or with an outdated ETag is rejected, and succeeds once it is current."""

import json
import re
from pathlib import Path

import lxml.html
import pytest
from django.db import transaction
from django.urls import resolve, reverse

from clustering import embedding
from scattergather.accounts.models import User
from scattergather.api import api
from scattergather.documents.services.access import Role
from tests.app.route_tables import RouteScenario, build_route_url, load_route_tables
from tests.app.tree_factories import BREAD, COMETS, FOOD, FOOTBALL, SKY, create_member

HTMX_HEADERS = {"HX-Request": "true"}
UNCONDITIONAL_ROUTES = {
    "api:correct_file": "Changes only a draft import, which stores no document before it is started.",
    "api:mark_sampled_placement": "A verdict is one flag, and the latest mark is meant to replace it.",
    "api:report_presence": "Each tab writes only its own presence.",
    "api:rewrite_note": "A note is immutable, so its id is the precondition.",
}
UNCONDITIONAL_FORMS = {
    "accounts/forgotten.html": "Stores nothing.",
    "membership/sign_in.html": "Stores nothing.",
    "accounts/password.html": "The old password or the reset link is the precondition.",
    "classification/subject.html": "Creates a topic.",
    "imports/preview.html": "Configures an import that has not started.",
    "language_models/endpoints.html": "Creates an endpoint.",
    "membership/invitation.html": "Creates an account.",
    "membership/invitations.html": "Creates an invitation.",
    "exploration/sharing/join.html": "Creates a guest.",
    "exploration/sharing/share.html": "Creates a link.",
    "exploration/steps/panels/headings.html": "Creates a step.",
    "exploration/steps/panels/ranking.html": "Creates a step.",
    "exploration/steps/panels/words.html": "Creates a step.",
    "publishing/accuracy.html": "Creates a sample.",
    "scheme_filing/preview.html": "Only adds, and skips documents that were filed meanwhile.",
    "topics/new.html": "Creates a tree.",
    "topics/panes/split.html": "Creates a preview.",
}
POST_FORM = re.compile(r"<form[^>]*(?:method=\"post\"|hx-post).*?</form>", re.DOTALL)
PREFILLED_CONTROL = re.compile(
    r"<input(?![^>]*type=\"hidden\")[^>]*(?:value=\"\{|checked)|<textarea[^>]*>\s*\{|<option[^>]*selected"
    r"|form_fields\.html|option\.html|role_choice\.html"
)


class HtmlForm:
    """The form that posts to `action`, as the page at `url` renders it now."""

    def __init__(self, person, url, action=None, contains="", headers=None):
        self.browser, self.action = person.browser, action or url
        document = lxml.html.fromstring(self.browser.get(url, headers=headers).text)
        element = next(
            form
            for form in document.iter("form")
            if (form.get("action") or form.get("hx-post") or url) == self.action
            and contains in lxml.html.tostring(form, encoding="unicode")
        )
        self.values = read_values(element)

    def submit(self, headers=HTMX_HEADERS, **values):
        return self.browser.post(self.action, self.values | values, headers=headers)

    def assert_rejected(self, current_text, **values):
        """Assert a 409 with `current_text`, then adopt the current version, as the page's script does."""
        response = self.submit(**values)
        assert response.status_code == 409
        assert current_text in response.json()["html"]
        assert self.submit(**values).status_code == 409
        self.values["expected_version"] = response.json()["version"]

    def assert_saved(self, **values):
        assert self.submit(**values).status_code in (204, 302)


def read_values(form_element):
    values = {}
    for name, value in form_element.form_values():
        values.setdefault(name, []).append(value.removeprefix("\n"))  # As HTML parsers do in a textarea.
    return values


@pytest.fixture
def scenario(owner, step, monkeypatch):
    monkeypatch.setattr(embedding, "is_installed", lambda: True)
    monkeypatch.setattr(embedding, "require_installed", lambda: None)
    User.objects.filter(pk=owner.user.pk).update(is_superuser=True)
    return RouteScenario(owner.user, step, None)


def test_every_form_that_shows_stored_values_has_a_precondition():
    directory = Path(__file__).parents[2] / "templates"
    unguarded = {
        path.relative_to(directory).as_posix()
        for path in directory.rglob("*.html")
        for form in POST_FORM.findall(path.read_text())
        if PREFILLED_CONTROL.search(form) and "precondition" not in form
    }
    assert unguarded - UNCONDITIONAL_FORMS.keys() == set(), "Add {% precondition %} and guard_write."


def test_every_put_and_patch_route_honours_if_match(owner, scenario):
    owner.call_api("GET", "/account")  # Issues the token outside the transactions that are rolled back.
    paths = api.get_openapi_schema()["paths"]
    for table in load_route_tables().values():
        for route in table.ROUTES:
            if route.method not in ("PUT", "PATCH") or route.name in UNCONDITIONAL_ROUTES:
                continue
            with transaction.atomic():
                table_world = RouteScenario(owner.user, scenario.step, table)
                url, body = build_route_url(route, table_world), route.build_data(table_world) or {}
                path = url.removeprefix("/api/v1")
                if route.name == "api:set_member":
                    owner.call_api("PUT", path, {"role": "curator"})
                error_body = owner.call_api(route.method, path, body, status=412, if_match='"0"')
                etag = owner.api_client.get(url)["ETag"]
                assert error_body["etag"] == etag
                if "DELETE" in owner.api_client.options(url)["Allow"] and not path.endswith("/branch"):
                    owner.call_api("DELETE", path, status=412, if_match='"0"')
                response = owner.api_client.generic(
                    route.method, url, json.dumps(body), "application/json", headers={"If-Match": etag}
                )
                assert response.status_code in (200, 204), route.name
                assert response["ETag"] == owner.api_client.get(url)["ETag"], route.name
                template = re.sub(r"<(?:\w+:)?(\w+)>", r"{\1}", resolve(url).route)
                operation = paths[f"/{template}"][route.method.lower()]
                assert "If-Match" in [parameter["name"] for parameter in operation["parameters"]]
                transaction.set_rollback(True)


def test_if_match_is_optional_and_accepts_etags_rewritten_by_a_proxy(owner, collection):
    path = "/collections/shelf"
    old_etag = owner.api_client.get(f"/api/v1{path}")["ETag"]
    owner.call_api("PATCH", path, {"stop_words": ["comet"]})
    error_body = owner.call_api("PATCH", path, {"stop_words": []}, status=412, if_match=old_etag)
    assert error_body["current"] == {"Words to ignore": "comet"}
    assert owner.call_api("GET", path)["stop_words"] == ["comet"]
    etag = error_body["etag"]
    for header in ("*", f"W/{etag}", f'{etag[:-1]}-gzip"', f"{old_etag}, {etag}"):
        owner.call_api("PATCH", path, {}, if_match=header)


def test_each_form_rejects_a_stale_write_and_then_saves(owner, scenario):
    colleague = create_member(scenario.collection, "colleague", Role.VIEWER)
    tree_id, step_id, session_id = scenario["tree_id"], scenario.step.pk, scenario.session.pk
    source_id, subscription_id = scenario["source_id"], scenario["subscription_id"]
    collection_path, settings_url = "/collections/shelf", reverse("collection-settings", args=["shelf"])
    members_url, role_url = reverse("members", args=["shelf"]), reverse("set-role", args=["shelf"])
    card_url = f"{reverse('comments', args=[step_id])}?cluster=0"
    drawer_headers = HTMX_HEADERS | {"HX-Target": "drawer-body"}
    # Each case: form arguments, concurrent write, text expected in the 409 response, new form values.
    cases = [
        (
            (settings_url,),
            ("PATCH", collection_path, {"stop_words": ["theirs"]}),
            "theirs",
            {"stop_words": "mine"},
        ),
        (
            (settings_url, reverse("rename-collection", args=["shelf"])),
            ("PATCH", collection_path, {"name": "<Theirs>"}),
            "&lt;Theirs&gt;",
            {"name": "Mine"},
        ),
        (
            (settings_url, reverse("choose-model", args=["shelf"])),
            ("PUT", f"{collection_path}/meaning", {"model": embedding.ENGLISH}),
            "English",
            {"model": ""},
        ),
        (
            (members_url, role_url, "colleague"),
            ("PUT", f"{collection_path}/members/colleague", {"role": "curator"}),
            "Curator",
            {"role": "explorer"},
        ),
        (
            (members_url, reverse("policy", args=["shelf"])),
            ("PATCH", f"{collection_path}/policy", {"is_open": True}),
            "Open to everyone",
            {"shares_outside": "on"},
        ),
        (
            (reverse("accounts"), None, "colleague"),
            ("PATCH", f"/accounts/{colleague.user.pk}", {"active": False}),
            "Suspended",
            {"action": "promote"},
        ),
        (
            (reverse("step", args=[step_id]), reverse("rename-session", args=[session_id])),
            ("PATCH", f"/sessions/{session_id}", {"name": "Theirs"}),
            "Theirs",
            {"name": "Mine"},
        ),
        (
            (f"/steps/{step_id}/edit",),
            ("PATCH", f"/steps/{step_id}/branch", {"note": "Theirs"}),
            "Theirs",
            {"note": "Mine"},
        ),
        (
            (card_url, reverse("rename-card", args=[step_id, 0]), "", drawer_headers),
            ("PUT", f"/steps/{step_id}/clusters/0/name", {"name": "Theirs"}, 204),
            "Theirs",
            {"name": "Mine"},
        ),
        (
            (
                reverse("tags", args=["shelf"]),
                reverse("change-tag", args=["shelf", scenario["tag_id"]]),
                "Rename",
            ),
            ("PATCH", f"{collection_path}/tags/{scenario['tag_id']}", {"name": "Theirs"}),
            "Theirs",
            {"name": "Mine"},
        ),
        (
            (reverse("tree-settings", args=[tree_id]),),
            ("PATCH", f"/trees/{tree_id}", {"name": "Theirs"}),
            "Theirs",
            {"language": "de"},
        ),
        (
            (reverse("releases", args=[tree_id]),),
            ("PATCH", f"/trees/{tree_id}", {"uri_base": "https://example.org/theirs/"}),
            "example.org/theirs",
            {"note": "Mine"},
        ),
        (
            (reverse("source", args=[source_id]),),
            ("PATCH", f"/sources/{source_id}", {"name": "Theirs"}),
            "Theirs",
            {"pause_seconds": "5"},
        ),
        (
            (reverse("change-subscription", args=[subscription_id]),),
            ("PATCH", f"/subscriptions/{subscription_id}", {"schedule": "daily"}),
            "Every day",
            {"name": "Mine"},
        ),
    ]
    for form_arguments, other_write, current_text, values in cases:
        form = HtmlForm(owner, *form_arguments)
        owner.call_api(*other_write)
        stored = owner.call_api("GET", other_write[1])
        form.assert_rejected(current_text, **values)
        assert owner.call_api("GET", other_write[1]) == stored
        form.assert_saved(**values)


def test_a_profile_saved_in_another_tab_is_not_overwritten(owner):
    first, second = (HtmlForm(owner, reverse("account")) for _ in range(2))
    first.assert_saved(name="First")
    second.assert_rejected("First", name="Second")
    second.assert_saved(name="Second")
    assert owner.call_api("GET", "/account")["name"] == "Second"


def test_a_plain_post_gets_a_page_that_keeps_its_values(owner, collection):
    form = HtmlForm(owner, reverse("collection-settings", args=["shelf"]))
    owner.call_api("PATCH", "/collections/shelf", {"stop_words": ["theirs"]})
    response = form.submit(headers={}, stop_words="mine\n<b>")
    assert response.status_code == 409
    assert "theirs" in response.text
    form.values = read_values(lxml.html.fromstring(response.text).xpath("//main//form")[0])
    form.assert_saved()
    assert owner.call_api("GET", "/collections/shelf")["stop_words"] == ["<b>", "mine"]


def test_a_note_rewritten_or_deleted_in_another_tab_is_shown_first(owner, step):
    def save_note(note_id, text, version=""):
        values = {"do": "note", "note": note_id, "text": text, "number": 0, "expected_version": version}
        return owner.browser.post(reverse("mark", args=[step.pk]), values, headers=HTMX_HEADERS)

    path = "/collections/shelf/notes"
    note_id = owner.call_api("POST", path, {"ids": ["doc-0"], "text": "First"})["note"]
    owner.call_api("PUT", f"{path}/{note_id}", {"text": "Second"})
    for current_text, text in (("Second", "Third"), ("Deleted", "Fourth")):
        error_body = save_note(note_id, text).json()
        assert current_text in error_body["html"]
        assert save_note(note_id, text, error_body["version"]).status_code == 204
        [note] = owner.call_api("GET", path)
        assert note["text"] == text
        owner.call_api("DELETE", f"{path}/{note['id']}")


def test_a_proposal_is_accepted_only_with_the_effect_that_was_shown(owner, tree, tree_client):
    edit = {"action": "describe", "topic": COMETS, "alt_labels": {"en": ["Proposed"]}}
    proposal_id = tree_client.post("/proposals", {"edit": edit})["id"]
    urls = reverse("tree-proposals", args=[tree.pk]), reverse("review-proposal", args=[tree.pk, proposal_id])
    form = HtmlForm(owner, *urls)
    etag = owner.api_client.get(f"/api/v1/trees/{tree.pk}/proposals/{proposal_id}/effect")["ETag"]
    tree_client.apply_edit("describe", topic=COMETS, alt_labels={"en": ["Theirs"]})
    tree_client.post(f"/proposals/{proposal_id}/review", {"accept": True}, status=412, if_match=etag)
    form.assert_rejected("Theirs", verdict="accept")
    assert tree_client.get(f"/topics/{COMETS}")["alt_labels"] == {"en": ["Theirs"]}
    tree_client.apply_edit("rename", topic=BREAD, label="Unrelated")
    form.assert_saved(verdict="accept")
    assert tree_client.get(f"/topics/{COMETS}")["alt_labels"] == {"en": ["Proposed"]}
    assert "already accepted" in form.submit(verdict="accept").text


def test_a_proposed_move_does_not_override_a_later_one(owner, tree, tree_client):
    proposal_id = tree_client.post(
        "/proposals", {"edit": {"action": "move", "topic": COMETS, "parent": FOOD}}
    )["id"]
    urls = reverse("tree-proposals", args=[tree.pk]), reverse("review-proposal", args=[tree.pk, proposal_id])
    form = HtmlForm(owner, *urls)
    tree_client.apply_edit("move", topic=COMETS, parent=FOOTBALL)
    form.assert_rejected("Football", verdict="accept")


@pytest.mark.parametrize("change", ["file", "add", "describe", "restore", "relabel"])
def test_a_health_remedy_applies_only_to_the_topics_as_they_were_shown(change, owner, tree, tree_client):
    [topic_id] = tree_client.apply_edit("add", label="Bread" if change == "relabel" else "Empty", parent=SKY)[
        "added"
    ]
    withdrawal = {"ids": ["doc-100"]}
    if change == "restore":  # Fills the topic with no edit to the tree.
        tree_client.apply_edit("file", topic=topic_id, documents=[100])
        owner.call_api("POST", "/collections/shelf/withdrawals", withdrawal)
    urls = reverse("tree-health", args=[tree.pk]), reverse("apply-remedy", args=[tree.pk])
    form = HtmlForm(owner, *urls, "Merge" if change == "relabel" else "Retire")
    match change:
        case "file":
            tree_client.apply_edit("file", topic=topic_id, documents=[100, 101])
        case "add":
            tree_client.apply_edit("add", label="Narrower", parent=topic_id)
        case "describe":
            tree_client.apply_edit("describe", topic=topic_id, scope_notes={"en": "Reserved"})
        case "restore":
            owner.call_api("POST", "/collections/shelf/withdrawals", withdrawal | {"withdrawn": False})
        case "relabel":
            tree_client.apply_edit("rename", topic=topic_id, label="Distinct")
    expected_texts = {
        "file": "2 documents",
        "add": "1 narrower topic",
        "describe": "Reserved",
        "restore": "1 document",
        "relabel": "Distinct",
    }
    form.assert_rejected(expected_texts[change])
    assert tree_client.get_topics()[topic_id]["status"] == "proposed"
    form.assert_saved()
    assert tree_client.get_topics()[topic_id]["status"] == "retired"
