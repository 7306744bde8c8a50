import re

from playwright.sync_api import expect

from tests.browser.checks import assert_accessible, open_step
from tests.shared_data import load_skewed_titles


def test_subgroups_are_ticked_singly_and_gathered_with_whole_cards(page, site):
    site.upload("titles", load_skewed_titles())
    step = open_step(page, site, "titles", groups="auto")
    dominant, second = step["clusters"][:2]
    subgroups, card_box = page.locator(".subgroups input"), page.locator(".card h2 input").first
    gather_button = page.locator("#gather-button")
    expect(page.locator(".card.remainder")).to_contain_text("fit none of the groups")

    card_box.check()
    expect(gather_button).to_contain_text(f"Gather 1 group ({dominant['size']:,})")
    subgroups.first.uncheck()
    expect(card_box).to_be_checked(indeterminate=True)
    expect(gather_button).to_contain_text(f"({dominant['size'] - dominant['subgroups'][0]['size']:,})")
    page.keyboard.press("Control+z")
    expect(card_box).to_be_checked()
    page.keyboard.press("1")
    expect(gather_button).to_be_disabled()

    for key in ("Tab", "Tab", "Tab", "Tab", "Space", "2"):
        page.keyboard.press(key)
    expect(subgroups.nth(1)).to_be_checked()
    expect(gather_button).to_contain_text(f"2 groups ({dominant['subgroups'][1]['size'] + second['size']:,})")
    assert_accessible(page)

    selection = {"clusters": [1], "subgroups": [[0, 1]]}
    expected = site.call_api("POST", f"/steps/{step['id']}/gather", {**selection, "filter": {"query": "how"}})
    page.locator("#search").fill("how")
    page.keyboard.press("Enter")
    hits = site.call_api("GET", f"/steps/{step['id']}/clusters/0/documents?subgroup=1&query=how")["total"]
    page.locator("[data-subgroup='0.1']").get_by_role("link", name=f"{hits} hits").click()
    expect(page.locator("#panel h2")).to_contain_text(f"{hits} results")
    gather_button.filter(has_text=f"2 groups ({expected['size']} results)").click()
    expect(page).not_to_have_url(re.compile(f"/steps/{step['id']}\\b"))
    gathered = site.wait_for_step(page.url.rpartition("/")[2])
    assert (gathered["size"], gathered["detail"]) == (expected["size"], expected["detail"])

    page.goto(f"/steps/{step['id']}")
    expect(gather_button).to_be_disabled()
    subgroups.nth(1).check()
    page.keyboard.press("2")
    page.locator(".actions").get_by_role("link", name="Compare").click()
    expect(page.get_by_label("Set B", exact=True)).to_have_value("cluster=0&subgroup=1")
