from playwright.sync_api import expect

from tests.browser.checks import assert_accessible, open_step


def expect_sizes(page, sizes):
    expect(page.locator(".card .size > a")).to_have_text([f"{size} documents" for size in sizes])


def test_cards_are_merged_split_and_corrected_from_the_keyboard(page, site):
    step = open_step(page, site)
    merge_button, remark = (
        page.get_by_role("button", name="Merge", exact=True),
        page.locator(".remark.steered"),
    )
    page.keyboard.press("1")
    expect(page.get_by_text("Split", exact=True)).to_be_visible()
    expect(merge_button).to_be_hidden()
    page.keyboard.press("2")
    expect(merge_button).to_be_visible()
    page.keyboard.press("m")
    expect_sizes(page, [60, 30, 30])

    colleague = page.context.new_page()
    colleague.goto(f"/steps/{step['id']}")
    expect(colleague.locator("#trail-summary")).to_contain_text("2 steps")
    page.bring_to_front()
    for key in "2d2":
        page.keyboard.press(key)
    expect_sizes(page, [60, 15, 15, 30])
    expect(colleague.locator("#trail-summary")).to_contain_text("3 steps")
    page.keyboard.press("Control+z")
    expect_sizes(page, [60, 30, 30])

    page.locator("[data-subgroup='0.1'] .count").click()
    expect(page.locator("#panel .panel-head")).to_contain_text("30 documents")
    page.locator("#tick-page").check()
    page.keyboard.press("v")
    expect(page.locator(".move-menu")).to_contain_text("20 selected documents")
    assert_accessible(page)
    page.get_by_label("Name of a new group").fill("<b>Mine</b>")
    page.keyboard.press("Enter")
    expect_sizes(page, [40, 30, 30, 20])
    page.keyboard.press("c")
    expect(remark).to_contain_text("10 other documents moved")
    expect(page.locator(".card h2").last).to_contain_text("<b>Mine</b>")

    page.locator(".card .size > a").last.click()
    page.locator("#panel .results .title").first.drag_to(page.locator(".card .size").nth(1))
    expect_sizes(page, [30, 31, 30, 29])


def test_words_headings_and_examples_steer_a_scatter(page, site):
    open_step(page, site)
    remark = page.locator(".remark.steered")
    page.locator("[data-term='oven']").click()
    page.get_by_role("button", name="Ignore it from this step on").click()
    expect(remark).to_contain_text("Ignoring oven")
    expect(page.locator("[data-term='oven']")).to_have_count(0)

    page.keyboard.press("h")
    expect(page.get_by_label("Headings, one on each line")).to_be_focused()
    page.keyboard.type("Sky: telescope, orbit")
    page.keyboard.press("Control+Enter")
    expect(page.locator(".card h2").first).to_contain_text("Sky")

    page.locator(".card .titles a").first.click()
    expect(page.locator("#panel .article")).to_be_visible()
    page.keyboard.press("l")
    expect(page.locator("#panel .panel-head")).to_contain_text("1 yes and 0 no")
    page.keyboard.press("+")
    expect(page.locator("#panel .panel-head")).to_contain_text("2 yes and 0 no")
    page.locator("#panel .results > li").last.get_by_role("button", name="No: ").click()
    expect(page.locator("#panel .panel-head")).to_contain_text("2 yes and 1 no")
    assert_accessible(page)
    page.get_by_label("my examples and the first").fill("10")
    page.keyboard.press("Enter")
    expect(page.locator("[aria-current=step]").first).to_contain_text("The 10 most alike 12")
