"""Typed text is retained until its author saves or discards it."""

import re
import uuid

from playwright.sync_api import expect

from tests.browser.checks import assert_accessible, open_step

PASSWORD = "a long enough passphrase"


def create_account(site, page, slug, role):
    """Sign `page` in as a new member of collection `slug`, and return the username."""
    username = f"user-{uuid.uuid4().hex[:6]}"
    page.goto(site.call_api("POST", f"/collections/{slug}/invitations", {"role": role})["url"])
    page.get_by_label("Your name").fill("Di")
    page.get_by_label("Username").fill(username)
    for field in page.get_by_label("Password").all():
        field.fill(PASSWORD)
    page.get_by_role("button", name="Make my account").click()
    expect(page.get_by_role("link", name="Topic trees")).to_be_visible()
    return username


def sign_in(page, username):
    page.get_by_label("Username").fill(username)
    page.get_by_label("Password").fill(PASSWORD)
    page.keyboard.press("Enter")
    expect(page.locator("#sign-out")).to_be_attached()


def dump_storage(page):
    return page.evaluate("JSON.stringify([{...localStorage}, {...sessionStorage}])")


def test_draft_is_retained_when_another_user_merges_its_topic(site, page, tree_url):
    page.goto(f"{tree_url}/topics/1")
    page.get_by_label("Scope note").fill("<b>Half</b> a thought")
    page.reload()
    expect(page.get_by_label("Scope note")).to_have_value("<b>Half</b> a thought")
    expect(page.locator("#tree .unsaved")).to_have_count(1)

    site.call_api("POST", f"{tree_url}/edits", {"edit": {"action": "merge", "topics": [1], "into": 2}})
    expect(page.locator("#notices")).to_contain_text("Unsaved text")
    page.locator("#drafts summary").click()
    expect(page.locator("#drafts blockquote")).to_have_text("<b>Half</b> a thought")
    assert_accessible(page)
    page.locator("#drafts").get_by_role("button", name="Discard").click()
    expect(page.locator("#drafts")).to_be_hidden()


def test_group_names_survive_a_change_of_group_count(page, tree_url):
    page.goto(f"{tree_url}/topics/1")
    page.get_by_role("button", name="Split…").click()
    page.get_by_label("Groups").select_option("2")
    expect(page.locator(".parts > li")).to_have_count(2)
    page.get_by_label("Name of group 1").fill("Halves")
    for group_count in (3, 2):
        page.get_by_label("Groups").select_option(str(group_count))
        expect(page.locator(".parts > li")).to_have_count(group_count)
        expect(page.locator("#drafts")).to_contain_text("Halves")
    expect(page.get_by_label("Name of group 1")).to_have_value("Halves")
    page.get_by_role("button", name="Make these topics").click()
    expect(page.locator("#tree")).to_contain_text("Halves")
    assert "Halves" not in dump_storage(page)


def test_comment_survives_the_acceptance_of_another_proposal(site, page, tree_url):
    for topic in (1, 2):
        site.call_api("POST", f"{tree_url}/proposals", {"edit": {"action": "ratify", "topic": topic}})
    page.goto(f"{tree_url}/proposals")
    page.get_by_label("Comment").first.fill("Sent")
    page.get_by_label("Comment").last.fill("Not yet")
    page.get_by_role("button", name="Accept").first.click()
    expect(page.locator(".proposal")).to_have_count(1)
    expect(page.get_by_label("Comment")).to_have_value("Not yet")
    assert "Sent" not in dump_storage(page)


def test_note_draft_stays_with_its_document_and_an_edit_with_its_note(site, page, own_collection):
    open_step(page, site, own_collection)
    note = page.get_by_label("Note", exact=True)
    page.keyboard.type("jnHalf")
    expect(note).to_have_value("Half")
    page.get_by_role("link", name="Next document").click()
    expect(note).to_have_value("")
    page.get_by_role("link", name="Previous document").click()
    expect(note).to_have_value("Half")
    expect(note).to_be_visible()
    page.set_viewport_size({"width": 380, "height": 740})
    assert page.evaluate("document.documentElement.scrollWidth") == 380
    page.set_viewport_size({"width": 1440, "height": 900})

    page.get_by_role("link", name="The list").click()
    tools = page.locator(".panel-tools")
    tools.get_by_text("Tag", exact=True).click()
    note.fill("On the group")
    tools.get_by_role("button", name="Save the note").click()
    page.locator("#list-notes").get_by_role("button", name="Edit").click()
    page.keyboard.press("Escape")
    page.locator(".results [type=checkbox]").first.check()
    tools.get_by_text("Tag", exact=True).click()
    note.fill("On one row")
    tools.get_by_role("button", name="Save the note").click()
    expect(page.locator(".results li").first).to_contain_text("2 notes")
    expect(page.locator("#list-notes .note")).to_have_text("On the group")

    page.locator("#list-notes").get_by_role("button", name="Edit").click()
    page.keyboard.press("End")
    page.keyboard.type(", rev")
    with page.expect_response("**/marks?*"):  # Refreshes the marks, as a read mark does.
        page.evaluate("htmx.trigger(document.body, 'marks:changed', {})")
    expect(page.locator("#list-notes").get_by_label("Edited text")).to_be_focused()
    page.keyboard.type("ised")
    page.keyboard.press("Control+Enter")
    expect(page.locator("#list-notes .note")).to_have_text("On the group, revised")


def test_draft_survives_an_expired_sign_in_and_is_private(site, new_page, own_collection):
    page, settings_url = new_page(), f"/collections/{own_collection}/settings"
    stop_words = page.locator("#stop-words")
    author = create_account(site, page, own_collection, "owner")
    page.goto("/account/password")
    page.locator("[type=password]").first.fill("never stored")
    page.goto(settings_url)
    stop_words.fill("confidential")
    page.context.clear_cookies(name="scattergather_session")
    page.locator("form:has(#stop-words) .primary").click()
    page.wait_for_url(re.compile("sign-in"))

    create_account(site, page, own_collection, "owner")
    page.goto(settings_url)
    expect(stop_words).to_have_value("")
    assert "confidential" not in page.content()
    stop_words.fill("colleague")
    page.locator("form:has(#stop-words) .primary").click()
    expect(stop_words).to_have_js_property("defaultValue", "colleague\n")
    page.locator("#sign-out").evaluate("form => form.requestSubmit()")

    sign_in(page, author)
    page.goto(settings_url)
    expect(stop_words).to_have_value("confidential")
    expect(page.locator(".draft-conflict")).to_contain_text("It now reads: “colleague”")
    assert "never stored" not in dump_storage(page)
    page.once("dialog", lambda dialog: dialog.accept())
    page.locator("#sign-out").evaluate("form => form.requestSubmit()")
    page.wait_for_url(re.compile("sign-in"))
    assert "confidential" not in dump_storage(page)
