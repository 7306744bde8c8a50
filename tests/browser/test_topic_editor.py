"""Editing a topic tree, with one user and with concurrent users."""

import re
import uuid

import pytest
from playwright.sync_api import expect

from tests.browser.checks import assert_accessible, open_step

OUTLINE = "Sky\n Comets\n Galaxies\nFood\n Bread\n Soup"


def locate_row(page, label):
    return page.locator("[role=treeitem]", has=page.get_by_text(label, exact=True))


def select_topic(page, label):
    locate_row(page, label).click()
    expect(page.locator("#topic-name")).to_have_value(label)


def expect_status_message(page, text):
    expect(page.locator("#tree-news")).to_contain_text(text)


def choose_in_picker(page, text):
    page.locator("#picker input").fill(text)
    page.keyboard.press("Enter")


def sign_up_curator(site, page, slug):
    """Sign `page` in as a new curator of collection `slug`, and return a function that sets their role."""
    username, collection_path = f"di-{uuid.uuid4().hex[:6]}", f"/collections/{slug}"
    page.goto(site.call_api("POST", f"{collection_path}/invitations", {"role": "curator"})["url"])
    page.get_by_label("Your name").fill("Di")
    page.get_by_label("Username").fill(username)
    for field in page.get_by_label("Password").all():
        field.fill("a long enough passphrase")
    page.get_by_role("button", name="Make my account").click()
    page.get_by_role("link", name="Topic trees").click()
    return lambda role: site.call_api("PUT", f"{collection_path}/members/{username}", {"role": role})


@pytest.mark.usefixtures("latency")
def test_a_tree_is_created_from_an_outline_and_edited_by_keyboard_and_by_dragging(site, page, own_collection):
    keyboard = page.keyboard
    page.goto(f"/collections/{own_collection}/trees/new?from=scheme")
    page.get_by_label("Or type or paste a list").fill(OUTLINE)
    page.get_by_role("button", name="Make the tree").click()
    page.get_by_role("button", name="Suggest topics").click()
    page.get_by_role("button", name="File these documents").click()
    expect_status_message(page, "Filed 60 suggested documents")

    page.locator("#fold").click()
    select_topic(page, "Comets")
    keyboard.press("Enter")
    expect(page.locator("#names button").first).to_be_visible()
    keyboard.type("Icy bodies\n")
    for key in ("r", "Shift+ArrowDown", "ArrowUp"):  # Each key waits for the previous response.
        keyboard.press(key)
        expect_status_message(page, {"r": "Ratified “Icy bodies”"}.get(key, "Moved"))
    expect(page.locator("#topic-name")).to_have_value("Galaxies")
    keyboard.press("j")
    expect(page.locator("#topic-name")).to_have_value("Food")
    select_topic(page, "Galaxies")
    keyboard.press("g")
    choose_in_picker(page, "icy")
    expect(locate_row(page, "Icy bodies")).to_contain_text("30")
    keyboard.press("s")
    page.get_by_label("Groups").select_option("2")
    expect(page.locator(".parts > li")).to_have_count(2)
    page.get_by_label("Name of group 1").fill("Halves")
    page.get_by_role("button", name="Make these topics").click()
    expect(locate_row(page, "Halves")).to_have_attribute("aria-level", "3")
    keyboard.press("Control+z")
    expect(locate_row(page, "Halves")).to_have_count(0)
    keyboard.press("Control+Shift+z")

    locate_row(page, "Halves").drag_to(locate_row(page, "Food"))
    expect_status_message(page, "Moved “Halves” under “Food”")
    select_topic(page, "Bread")
    page.locator(".placements input").nth(0).click()
    page.locator(".placements input").nth(2).click(modifiers=["Shift"])
    assert_accessible(page)
    page.locator(".placements > li").first.drag_to(locate_row(page, "Soup"))
    expect_status_message(page, "Moved 3 documents from “Bread” to “Soup”")

    page.get_by_role("link", name="Labels and links").click()
    page.get_by_label("Code of another language").fill("de")
    page.get_by_label("Label in that language").fill("Brot")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_label("Label in German")).to_have_value("Brot")
    page.get_by_role("button", name="Add to Related topics").click()
    choose_in_picker(page, "soup")
    expect(page.get_by_role("button", name="Remove Soup")).to_be_visible()
    assert_accessible(page)
    page.go_back()
    expect(page.locator(".placements > li")).to_have_count(12)

    page.get_by_role("button", name="Open as a session").click()
    page.locator(".card input").first.check()
    page.get_by_text("Keep as topics").click()
    page.get_by_role("button", name="Keep the ticked groups").click()
    expect(page.locator(".crumbs")).to_contain_text("Bread")

    page.get_by_role("link", name="Health").click()
    expect(page.get_by_role("link", name=re.compile(r"\d Misfit documents"))).to_be_visible()
    assert_accessible(page)
    page.get_by_role("link", name="History", exact=True).click()
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Restore to here").last.click()
    expect(page.locator(".history > li").first).to_contain_text("Restored the tree to version 1")


def test_curators_edit_live_and_an_explorer_proposes(site, page, new_page, own_collection):
    step = open_step(page, site, own_collection)
    page.goto(f"/collections/{own_collection}/trees/new?step={step['id']}")
    page.get_by_label("Depth").fill("1")
    page.get_by_label("Breadth").fill("4")
    page.get_by_role("button", name="Draft the tree").click()
    page.locator("#row-1").click()
    expect(page).to_have_url(re.compile("topics/1$"))
    colleague = new_page()
    set_colleague_role = sign_up_curator(site, colleague, own_collection)
    held_routes = []  # The colleague types before the script has loaded.
    colleague.route("**/topics/keyboard*.js", lambda route: held_routes.append(route), times=1)
    with colleague.expect_request("**/topics/keyboard*.js"):
        colleague.goto(page.url, wait_until="domcontentloaded")

    page.locator("#topic-name").fill("Mine")
    colleague.locator("#topic-name").fill("Theirs")
    colleague.keyboard.press("Enter")
    held_routes[0].continue_()
    expect(page.locator("#row-1")).to_contain_text("Theirs")
    expect(page.locator("#topic-name")).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("Di was quicker")
    page.locator("#row-2").click()
    expect(page).to_have_url(re.compile("topics/2$"))
    page.locator("#row-1").click()
    expect(page.locator("#topic-name")).to_have_value("Mine")
    page.get_by_role("button", name="Save").click()
    expect(colleague.locator("#topic-name")).to_have_value("Mine")

    set_colleague_role("explorer")
    colleague.reload()
    colleague.locator("#row-2").drag_to(colleague.locator("#row-1"))
    expect(colleague.locator("#propose")).to_contain_text("Moves 30 documents")
    colleague.get_by_label("Why?").fill("They belong together.")
    colleague.get_by_role("button", name="Send to the curators").click()
    page.get_by_role("link", name="Proposals 1").click()
    page.get_by_label("Comment").fill("Agreed.")
    assert_accessible(page)
    page.get_by_role("button", name="Accept").click()
    expect_status_message(colleague, "as proposed by Di")
