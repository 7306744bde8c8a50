"""A rejected form shows the current state, keeps its input, and can be resubmitted."""

from playwright.sync_api import expect

from tests.browser.checks import assert_accessible, open_step


def test_settings_keep_a_colleagues_stop_words(site, page, own_collection):
    path = f"/collections/{own_collection}"
    page.goto(f"{path}/settings")
    site.call_api("PATCH", path, {"stop_words": ["theirs", "also"]})
    page.get_by_label("Words to ignore").fill("mine")
    page.get_by_role("button", name="Save").click()
    expect(page.locator(".stale-write")).to_contain_text("also, theirs")
    expect(page.get_by_label("Words to ignore")).to_have_value("mine")
    assert site.call_api("GET", path)["stop_words"] == ["also", "theirs"]
    assert_accessible(page)
    page.get_by_label("Words to ignore").fill("mine, also, theirs")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("Saved. New steps")).to_be_visible()
    assert site.call_api("GET", path)["stop_words"] == ["also", "mine", "theirs"]


def test_proposals_and_health_show_what_has_changed(site, page, own_collection):
    tree = site.call_api(
        "POST", f"/collections/{own_collection}/trees", {"name": "Tree", "scheme": "Sky\nFood"}
    )
    path = f"/trees/{tree['id']}"
    describe = {"action": "describe", "topic": 1}
    site.call_api("POST", f"{path}/proposals", {"edit": describe | {"alt_labels": {"en": ["Heavens"]}}})
    page.goto(f"{path}/proposals")
    site.call_api("POST", f"{path}/edits", {"edit": describe | {"alt_labels": {"en": ["Firmament"]}}})
    page.get_by_label("Comment").fill("Thank you")
    page.get_by_role("button", name="Accept").click()
    expect(page.get_by_role("cell", name="Firmament")).to_be_visible()
    expect(page.locator(".stale-write")).to_contain_text("Firmament")
    page.get_by_role("button", name="Accept").click()
    expect(page.get_by_text("The proposal has been accepted")).to_be_visible()
    assert site.call_api("GET", f"{path}/proposals")[0]["comment"] == "Thank you"

    site.call_api("GET", f"{path}/errands/{site.call_api('POST', f'{path}/checks')['id']}?wait=60")
    page.goto(f"{path}/health?kind=empty")
    site.call_api("POST", f"{path}/edits", {"edit": {"action": "file", "topic": 1, "documents": [0, 1]}})
    page.get_by_role("button", name="Retire").first.click()
    expect(page.locator(".stale-write")).to_contain_text("2 documents")
    page.get_by_role("button", name="Retire").last.click()
    expect(page.get_by_text("Retired “Food”")).to_be_visible()
    expect(page.get_by_text("There are none.")).to_be_visible()


def test_stale_card_names_and_notes_are_rejected_then_saved(site, page, own_collection):
    step = open_step(page, site, own_collection)
    name_path = f"/steps/{step['id']}/clusters/0/name"
    page.get_by_role("button", name="Comment or rename").first.click()
    page.get_by_label("Name of this card").fill("Mine")
    site.call_api("PUT", name_path, {"name": "Theirs"})
    page.get_by_role("button", name="Rename", exact=True).click()
    expect(page.locator(".stale-write")).to_contain_text("Theirs")
    page.get_by_role("button", name="Rename", exact=True).click()
    expect(page.locator("#drawer")).to_be_hidden()
    assert site.call_api("GET", name_path) == {"name": "Mine"}

    notes_path = f"/collections/{own_collection}/notes"
    note_id = site.call_api("POST", notes_path, {"ids": ["doc-0"], "text": "First"})["note"]
    page.goto(f"/steps/{step['id']}?doc=0")
    page.locator("[data-edit-note]").click()
    page.get_by_label("Edited text").fill("Third")
    expect(page.locator("#read-mark")).to_have_attribute("aria-pressed", "true")  # This refreshes the marks.
    site.call_api("PUT", f"{notes_path}/{note_id}", {"text": "Second"})
    page.locator(".noted").get_by_role("button", name="Save").click()
    expect(page.locator(".stale-write")).to_contain_text("Second")
    page.locator(".noted").get_by_role("button", name="Save").click()
    expect(page.locator(".noted .note")).to_have_text("Third")
