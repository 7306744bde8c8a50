"""Reviewing a tree in the table, and editing several topics at once."""

from playwright.sync_api import expect

from tests.browser.checks import assert_accessible


def expect_status_message(page, text):
    expect(page.locator("#tree-news")).to_contain_text(text)


def test_the_table_is_edited_by_keyboard_and_reports_a_conflict(site, page, tree_url):
    keyboard = page.keyboard
    page.goto(f"{tree_url}/review")
    expect_status_message(page, "Drafted")
    first_name, second_name = (page.locator("[name=label]").nth(index) for index in (0, 1))
    first_name.fill("Reviewed")
    keyboard.press("Control+Enter")
    expect(page.locator("#review-progress")).to_contain_text("1 ratified, 1 described")
    expect(second_name).to_be_focused()

    keyboard.type("Mine")
    topic = int(second_name.get_attribute("id").removeprefix("name-"))
    site.call_api(
        "POST", f"{tree_url}/edits", {"edit": {"action": "rename", "topic": topic, "label": "Theirs"}}
    )
    expect(page.get_by_label("Tick Theirs")).to_be_visible()
    expect(second_name).to_have_value("Mine")
    keyboard.press("Enter")
    expect(page.locator("#review-table .problem")).to_contain_text("It now reads: “Theirs”")
    assert site.call_api("GET", f"{tree_url}/topics/{topic}")["label"] == "Theirs"
    second_name.press("Enter")
    expect(page.get_by_label("Tick Mine")).to_be_visible()

    page.get_by_label("Tick all on this page").check()
    assert_accessible(page)
    page.get_by_role("button", name="Accept drafts and ratify").click()
    expect(page.locator("#bulk-commands")).to_be_hidden()
    expect(page.locator("[data-drafted], .status.proposed")).to_have_count(0)
    keyboard.press("Control+z")
    expect(page.locator("#review-progress")).to_contain_text("1 ratified, 1 described")


def test_selected_topics_are_merged_and_a_double_click_splits_once(page, tree_url):
    page.goto(tree_url)
    rows = page.locator("#tree [role=treeitem]:not(.fixed)")
    rows.nth(0).click(modifiers=["Control"])
    rows.nth(1).click(modifiers=["Control"])
    expect(page.locator("#bulk-count")).to_have_text("2 topics")
    page.locator("#bulk-commands").get_by_role("button", name="Merge…").click()
    page.locator("#choices > div").first.click()
    expect_status_message(page, "Merged")
    expect(page.locator("#bulk-commands")).to_be_hidden()

    page.goto(f"{tree_url}/topics/1")
    page.get_by_role("button", name="Split…").click()
    page.get_by_role("button", name="Make these topics").dblclick(delay=80)
    expect_status_message(page, "Split")
    expect(page.locator("#topic-name")).to_be_visible()
    page.get_by_role("link", name="All topics").click()
    page.get_by_role("button", name="Cut to a depth…").click()
    page.get_by_role("button", name="Cut", exact=True).click()
    expect_status_message(page, "to leave 1 level")
    expect(page.locator("[data-problem]")).to_have_count(0)
