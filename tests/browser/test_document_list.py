import json
import re

from playwright.sync_api import expect

from tests.browser.checks import assert_accessible, open_step


def tick_rows(page, *indexes):
    for index in indexes:
        page.locator(".results [type=checkbox]").nth(index).check()


def tag_list(page, expected_heading, name, is_shared=False):
    tools = page.locator(".panel-tools")
    tools.get_by_text("Tag", exact=True).click()
    expect(tools.get_by_role("heading")).to_have_text(expected_heading)
    tools.get_by_label("Tag", exact=True).fill(name)
    tools.get_by_role("checkbox", name="Shared").first.set_checked(is_shared)
    tools.get_by_role("button", name="Add the tag").click()


def get_row_numbers(page):
    return page.locator(".results > li").evaluate_all("rows => rows.map(row => Number(row.dataset.number))")


def test_ticks_outlast_the_reader_paging_and_a_reload(page, site, own_collection):
    open_step(page, site, own_collection)
    page.locator(".card .size a").first.click()
    tick_rows(page, 0, 1)
    page.locator(".results .title").nth(5).click()
    page.get_by_role("link", name="The list").click()
    expect(page.locator(".results :checked")).to_have_count(2)
    page.get_by_role("link", name="Next").click()
    expect(page.locator("#ticked")).to_have_text("2 ticked, 2 not on this page")
    tick_rows(page, 0)
    page.reload()
    tag_list(page, "3 selected documents", "Keep")
    expect(page.locator("#notices")).to_contain_text("Tagged 3 documents")

    page.locator(".card .size a").last.click()
    expect(page.locator("#ticked")).to_have_text("None ticked")
    page.go_back()
    page.get_by_role("button", name="Untick all").click()
    expect(page.locator(".results :checked")).to_have_count(0)


def test_an_untagged_list_keeps_its_rows_while_they_are_tagged(page, own_collection):
    page.goto(f"/collections/{own_collection}")
    page.get_by_role("link", name="Documents", exact=True).click()
    page.get_by_role("checkbox", name="Untagged").check()
    expect(page.locator("#panel h2")).to_have_text("120 results for untagged")
    tick_rows(page, 0, 1, 2)
    tag_list(page, "3 selected documents", "Keep")
    expect(page.get_by_role("link", name="Update the list")).to_be_visible()
    assert_accessible(page)
    page.locator(".panel-tools").get_by_text("Export", exact=True).click()
    with page.expect_download() as download:
        page.get_by_role("link", name="JSON Lines").click()
    lines = download.value.path().read_text().splitlines()
    assert [json.loads(line)["id"] for line in lines] == ["doc-0", "doc-1", "doc-2"]
    page.keyboard.press("Escape")

    page.get_by_role("link", name="Next").click()
    expect(page.locator(".pagination")).to_contain_text("21–40 of 120")
    assert get_row_numbers(page) == list(range(20, 40))
    page.keyboard.press("j")
    expect(page.locator(".panel-head")).to_contain_text("21 of 120")
    page.keyboard.press("t")
    page.keyboard.type("Keep\n")
    expect(page.locator(".marking .chip")).to_contain_text("Keep")
    for key, position in (("j", "22 of 120"), ("k", "21 of 120")):
        page.keyboard.press(key)
        expect(page.locator(".panel-head")).to_contain_text(position)
    assert_accessible(page)
    page.keyboard.press("Escape")
    page.get_by_role("link", name="Update the list").click()
    expect(page.locator("#panel h2")).to_have_text("116 results for untagged")
    page.get_by_role("button", name="Scatter these results").click()
    expect(page.locator("#search")).to_have_attribute("placeholder", "Search these 116 documents")


def test_cards_pictures_and_buttons_keep_the_filter(page, site):
    step = open_step(page, site)
    page.goto(f"/steps/{step['id']}?until=1999")
    card = page.locator(".card").first
    hit_count = int(card.locator(".hits").inner_text().split()[0])
    card.locator(".size a").click()
    expect(page.locator("#panel h2")).to_have_text(f"{hit_count} results for until 1999")

    page.get_by_role("link", name="Treemap").click()
    expect(page.locator("#picture-caption")).to_contain_text("results for until 1999")
    page.get_by_role("link", name="Map", exact=True).click()
    expect(page.locator("#map-lit")).to_be_visible()
    page.locator(".plot").press(" ")
    page.wait_for_url(re.compile("doc="))
    assert "until=1999" in page.url

    page.get_by_role("link", name="Cards").click()
    expect(page.locator("#picture")).to_have_count(0)
    card.get_by_role("checkbox").check()
    expect(page.locator("#gather-button")).to_contain_text(f"Gather 1 group ({hit_count} results)")
    page.get_by_role("button", name=f"Set aside (leaves {60 - hit_count} results)").click()
    expect(page.locator("#search")).to_have_attribute(
        "placeholder", f"Search these {60 - hit_count} documents"
    )


def test_undoing_a_shared_tag_empties_its_open_filter(page, site, own_collection):
    open_step(page, site, own_collection)
    page.locator(".card .size a").first.click()
    tag_list(page, "All 30 documents", "Ours", is_shared=True)
    page.get_by_role("checkbox", name="Ours 30").check()
    expect(page.locator("#panel h2")).to_have_text("30 results for tag: Ours")
    page.locator("#undo-latest").click()
    expect(page.locator("#panel h2")).to_have_text("0 results for tag: Ours")
    expect(page.locator("#notices")).to_have_text("Undone: removed “Ours” from 30 documents.")
    page.reload()
    expect(page.get_by_role("checkbox", name="Ours 0")).to_be_checked()


def test_ticks_in_a_topic_span_pages_and_end_with_the_edit(page, tree_url):
    page.goto(tree_url)
    page.get_by_role("treeitem").filter(has_text=re.compile("kitchen", re.I)).click()
    tick_rows(page, 0)
    page.get_by_role("link", name="Next").click()
    expect(page.locator("#ticked")).to_have_text("1 ticked, 1 not on this page")
    tick_rows(page, 0)
    page.get_by_role("button", name="Take out").click()
    expect(page.locator(".pagination")).to_contain_text("of 28")
    expect(page.locator("#ticked")).to_have_text("None ticked")
