import json
import re

import pytest
from playwright.sync_api import expect

from tests.browser.checks import assert_accessible, open_step


def locate_last_step(page):
    return page.get_by_role("navigation", name="The steps that led here").get_by_role("link").last


def get_card_boxes(page):
    return page.eval_on_selector_all(
        ".card", "cards => cards.map(card => card.getBoundingClientRect().toJSON())"
    )


def test_filters_and_search_narrow_a_step_and_groups_are_set_aside(page, site):
    held_routes = []
    page.route("**/profiles", lambda route: held_routes.append(route))
    open_step(page, site)
    filters = page.get_by_role("complementary", name="Filters")
    expect(filters.get_by_role("checkbox", name="kitchen 30")).to_be_visible()
    before = get_card_boxes(page)
    held_routes[0].continue_()
    page.unroute("**/profiles")
    expect(page.locator(".card .spread svg")).to_have_count(4)
    expect(page.locator(".traits").filter(has_text="kitchen")).to_have_count(1)
    assert get_card_boxes(page) == before

    page.locator(".years [data-since='1990']").drag_to(page.locator(".years [data-since='1999']"))
    expect(page.locator("#panel h2")).to_have_text("60 results for 1990–1999")
    for value in ("kitchen", "astronomy"):
        filters.get_by_role("checkbox", name=value).check()
    page.locator("#search").fill("oven")
    page.keyboard.press("Enter")
    expect(page.locator("#panel h2")).to_have_text(
        "10 results for “oven”, 1990–1999, shelf: astronomy or kitchen"
    )
    expect(page.locator("span.hits")).to_have_count(3)
    page.reload()
    expect(filters.get_by_role("checkbox", name="kitchen")).to_be_checked()
    expect(page.locator("a.hits")).to_have_text("10 hits")
    assert_accessible(page)

    page.locator("#search").fill("(oven")
    page.keyboard.press("Enter")
    expect(page.locator("#panel [role=alert]")).to_contain_text(re.compile("bracket", re.I))
    page.locator("#search").fill("")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Scatter these results").click()
    expect(locate_last_step(page)).to_contain_text("1990–1999, shelf")
    expect(filters.get_by_role("checkbox", name="kitchen 10")).not_to_be_checked()
    filters.get_by_label("Filter by another field").select_option("id")
    expect(filters.get_by_role("checkbox", name="doc-0 1")).to_be_visible()

    page.locator(".card").filter(has_text="kitchen").get_by_role("checkbox").first.check()
    page.keyboard.press("x")
    expect(locate_last_step(page)).to_contain_text("All but ")


@pytest.mark.usefixtures("latency")
def test_a_user_tags_notes_undoes_and_exports_the_result(page, site, own_collection):
    step = open_step(page, site, own_collection, groups=8)
    page.keyboard.press("j")
    expect(page.locator(".why").first).to_contain_text("Runner-up")
    expect(page.locator(".similar a")).to_have_count(6)
    page.keyboard.press("t")
    page.keyboard.type("<b>keep\n")
    expect(page.locator(".marking .chip")).to_contain_text("<b>keep")
    expect(page.get_by_label("Tag", exact=True)).not_to_be_focused()
    page.keyboard.press("n")
    page.keyboard.type("Start here")
    page.keyboard.press("Control+Enter")
    expect(page.locator(".noted")).to_contain_text("Start here")
    expect(page.get_by_role("button", name="Read", exact=True)).to_have_attribute("aria-pressed", "true")
    assert_accessible(page)
    page.keyboard.press("Control+z")
    expect(page.locator(".noted")).to_have_count(0)
    expect(page.locator(".marking .chip")).to_have_count(1)

    page.get_by_role("link", name="See the misfits").click()
    expect(page.locator(".results li").last).to_contain_text("Read<b>keep")
    for row in (0, 1):
        page.locator(".results [type=checkbox]").nth(row).check()
    tools = page.locator(".panel-tools")
    tools.get_by_text("Tag", exact=True).click()
    expect(tools.get_by_role("heading")).to_have_text("2 selected documents")
    tools.get_by_label("Tag", exact=True).fill("<B>KEEP")
    assert_accessible(page)
    tools.get_by_role("button", name="Add the tag").click()
    expect(page.locator(".card").first.locator(".chip")).to_have_text("<b>keep 3")

    page.get_by_role("checkbox", name="Unread 119").check()
    page.get_by_role("checkbox", name="<b>keep 3").check()
    expect(page.locator("#panel h2")).to_contain_text("2 results")
    tools.get_by_text("Export", exact=True).click()
    with page.expect_download() as download:
        tools.get_by_role("link", name="JSON Lines").click()
    records = [json.loads(line) for line in download.value.path().read_text().splitlines()]
    assert [(record["cluster"], record["reader_tags"]) for record in records] == [(0, ["<b>keep"])] * 2

    tools.get_by_text("Tag", exact=True).click()
    tools.get_by_label("Note", exact=True).fill("For the seminar")
    tools.get_by_role("checkbox", name="Shared").last.check()
    tools.get_by_role("button", name="Save the note").click()
    expect(page.locator("#list-notes")).to_contain_text("For the seminar")
    page.get_by_role("link", name="All tags and notes").click()
    expect(page.get_by_text("3 documents · personal")).to_be_visible()
    assert_accessible(page)
    page.goto(f"/sessions/{step['session']}/report")
    expect(page.locator("main")).to_contain_text("For the seminar")
    expect(page.locator("main")).not_to_contain_text("<b>keep")
    assert_accessible(page)


def test_filters_join_and_gather_are_usable_on_a_phone_viewport(page, site):
    page.set_viewport_size({"width": 380, "height": 740})
    page.emulate_media(color_scheme="dark")
    open_step(page, site, groups=8)
    page.get_by_role("button", name="More", exact=True).click()
    page.get_by_role("link", name="Suggest merges").click()
    page.locator("#join-l").fill("2")
    expect(page.get_by_role("button", name="Join and scatter")).to_be_in_viewport(ratio=1)
    page.get_by_role("button", name="Filters").click()
    page.get_by_role("checkbox", name="kitchen 30").check()
    expect(page.locator("#panel h2")).to_contain_text("30 results")
    page.get_by_role("button", name="Done").click()
    assert page.evaluate("document.documentElement.scrollWidth") <= 380
    page.keyboard.press(page.locator(".card:has(a.hits) .numeral").first.inner_text())
    page.get_by_role("button", name=re.compile("Gather 1 group")).click()
    expect(locate_last_step(page)).to_contain_text("15")
