"""Filing under a scheme and checking the result, by pointer and by keyboard."""

import re

from playwright.sync_api import expect

from tests.browser.checks import assert_accessible


def test_a_preview_follows_its_options_and_is_filed_as_one_edit(site, page, own_collection):
    scheme = "Comets\nGalaxies\nBread\nSoups\nPottery"
    tree = site.call_api("POST", f"/collections/{own_collection}/trees", {"scheme": scheme})
    page.goto(f"/trees/{tree['id']}")
    page.get_by_role("button", name="Suggest topics").click()
    expect(page.locator("#filed-count")).to_have_text("60")
    headings = page.locator(".filing-headings > li")
    expect(headings.filter(has_text="Nothing behind it")).to_contain_text("Pottery")

    page.get_by_label("Find a heading").fill("soup")
    expect(headings).to_have_count(1)
    page.get_by_label("Leave out").check()
    expect(page.locator("#filed-count")).to_have_text("45")
    page.get_by_label("Find a heading").fill("comet")
    expect(headings).to_contain_text("Comets")
    page.get_by_label("Cut-off").press("Home")
    expect(page).to_have_url(re.compile("cutoff=20"))
    page.reload()
    expect(page.locator("output")).to_have_text("20")

    page.get_by_text("Proposed topics").click()
    assert_accessible(page)
    page.get_by_label("Name of proposed topic 1").fill("Leftovers")
    page.locator("[name=add]").first.check()
    page.get_by_role("button", name="File these documents").click()
    expect(page.locator("#tree-news")).to_contain_text("under 3 topics")
    expect(page.get_by_role("treeitem", name="Leftovers")).to_be_visible()
    page.get_by_role("button", name="Undo").click()
    expect(page.get_by_role("treeitem", name="Leftovers")).to_have_count(0)
    assert site.call_api("GET", f"/trees/{tree['id']}/topics")["unfiled"] == 120


def test_a_sample_is_marked_by_keyboard_and_stated_on_the_release(site, page, tree_url):
    site.call_api("POST", f"{tree_url}/accuracy/checks", {"sample_size": 10})
    page.goto(f"{tree_url}/accuracy")
    page.get_by_role("link", name="Continue the check").click()
    expect(page.locator("#sample-position")).to_be_visible()
    assert_accessible(page)
    for position, key in [(1, "w"), (2, "Backspace"), (1, "r"), *zip(range(2, 11), "wwrrrrrrr", strict=True)]:
        expect(page.locator("#sample-position")).to_have_text(f"{position} of 10")
        page.keyboard.press(key)
    expect(page.locator(".lead")).to_contain_text("About 80% of the placements are right")
    page.get_by_role("link", name="Go to Publish").click()
    page.get_by_role("button", name="Make release 1").click()
    page.get_by_role("link", name="Release 1").click()
    expect(page.locator(".particulars")).to_contain_text("interval 49% to 94%")
