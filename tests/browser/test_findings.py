import re

from playwright.sync_api import expect

from tests.browser.checks import assert_accessible, open_step


def test_pin_write_reorder_and_download(page, site, tmp_path):
    step = site.create_first_step("shelf", groups=4)
    page.goto(f"/steps/{step['id']}/analyses/table?field=shelf")
    assert_accessible(page)
    page.get_by_role("button", name="Pin", exact=True).click()
    page.get_by_role("status").get_by_role("link", name="Findings").click()
    expect(page.locator(".pinnable")).to_have_count(1)

    editor = page.locator(".insertion").last
    editor.get_by_text("Write here").click()
    editor.get_by_label("Heading").fill("Conclusion")
    editor.get_by_role("button", name="Add").click()
    expect(page.locator(".pinnable h2")).to_have_text(["The groups by shelf", "Conclusion"])
    page.get_by_role("button", name="Move up").last.click()
    expect(page.locator(".pinnable h2")).to_have_text(["Conclusion", "The groups by shelf"])
    site.call_api("POST", f"/sessions/{step['session']}/pins", {"heading": "From a colleague"})
    expect(page.locator(".pinnable h2").last).to_have_text("From a colleague")

    with page.expect_download() as download:
        page.get_by_role("link", name="Download as one page").click()
    download.value.save_as(tmp_path / "findings.html")
    page.locator(".crosstab .high a").first.click()
    expect(page.locator("#panel h2")).to_contain_text("30 results")
    page.goto((tmp_path / "findings.html").as_uri())
    expect(page.locator(".crosstab .high")).to_have_count(4)


def test_the_reader_pins_the_selected_words(page, site):
    step = open_step(page, site)
    page.goto(f"/steps/{step['id']}?doc=0")
    title = page.locator("#panel .article h2")
    title.select_text()
    page.get_by_role("button", name="Quote").click()
    expect(page.locator(".notice")).to_have_text(re.compile("pinned"))
    expected = title.inner_text()
    page.goto(f"/sessions/{step['session']}/findings")
    expect(page.locator("blockquote")).to_have_text(expected)


def test_a_timeline_that_scrolls_keeps_its_axis_in_view(page, site):
    page.set_viewport_size({"width": 1280, "height": 800})
    page.goto(f"/steps/{site.create_first_step('shelf', groups=20)['id']}?view=timeline")
    expect(page.locator(".plot [data-axis] text").first).to_be_in_viewport(ratio=1)
    expect(page.locator(".plot .reach").last).not_to_be_in_viewport()
