import re
from xml.etree import ElementTree

from playwright.sync_api import expect

from tests.browser.checks import assert_accessible, open_step


def show_view(page, view):
    page.get_by_role("link", name=view, exact=True).click()
    expect(page.locator(f"[data-picture={view.lower()}] [data-picks]").first).to_be_attached()


def locate_cluster_badge(page, number):
    return page.locator(f'.plot [data-picks="{number - 1}"] .badge + text:visible')


def test_each_visualization_syncs_the_selection_and_exports_as_image_and_table(page, site):
    step = open_step(page, site)
    page.keyboard.press("1")
    for view in ("Treemap", "Timeline", "Tree", "Map"):
        show_view(page, view)
        expect(page.locator(".plot .picked .badge + text:visible")).to_have_text(["1"])
        locate_cluster_badge(page, 3).dispatch_event("click")
        expect(page.locator("#gather-button")).to_contain_text("Gather 2 groups (60)")
        page.keyboard.press("Control+z")
        expect(page.locator(".plot .picked .badge + text:visible")).to_have_text(["1"])

        with page.expect_download() as download:
            page.get_by_role("button", name="Save image").click()
        image = ElementTree.parse(download.value.path()).getroot()
        assert all(cluster["label"] in "".join(image.itertext()) for cluster in step["clusters"])
        assert (image.find(".//{*}image") is not None) == (view == "Map")
        assert_accessible(page)
        page.get_by_role("button", name="Table").click()
        expect(page.get_by_role("table")).to_contain_text(step["clusters"][3]["label"])
    assert_accessible(page)


def test_the_view_persists_across_the_panel_a_gather_a_reload_and_back_navigation(page, site):
    page.set_viewport_size({"width": 380, "height": 740})
    page.emulate_media(color_scheme="dark")
    first = open_step(page, site)
    show_view(page, "Timeline")
    page.get_by_role("button", name="Shares").click()
    expect(page.locator(".plot")).to_contain_text("100%")
    assert page.evaluate("document.documentElement.scrollWidth") <= 380
    for key in ("2", "Enter"):
        page.keyboard.press(key)
    expect(page).to_have_url(re.compile(rf"/steps/(?!{first['id']}\?)\d+\?view=timeline&scale=shares$"))
    expect(page.locator(".plot")).to_contain_text("100%")
    page.keyboard.press("j")
    expect(page.locator("#panel .article")).to_be_visible()
    page.reload()
    expect(page.locator(".plot")).to_contain_text("100%")
    page.goto(f"/steps/{first['id']}?view=tree")
    page.get_by_role("link", name="Cards", exact=True).click()
    expect(page).to_have_url(f"/steps/{first['id']}")
    expect(page.locator("#picture")).to_have_count(0)
    page.go_back()
    expect(page.locator("[data-picture=tree] svg")).to_be_visible()
    page.go_forward()
    expect(page.locator(".card .terms").first).to_be_visible()


def test_a_map_point_is_opened_by_keyboard_or_mouse(page, site):
    open_step(page, site)
    show_view(page, "Map")
    page.get_by_role("application").focus()
    for key in ("+", "ArrowLeft", "ArrowUp"):
        page.keyboard.press(key)
    expect(page.locator(".tip strong")).to_contain_text(" and the ")
    title = page.locator(".tip strong").inner_text()
    page.keyboard.press("Space")
    expect(page.locator("#panel .article")).to_contain_text(title)
    page.keyboard.press("Escape")
    expect(page.locator("#panel")).to_be_hidden()

    page.get_by_role("button", name="Fit").click()
    plot = page.locator(".plot").bounding_box()
    point = page.evaluate(FIRST_PAINTED_PIXEL_SCRIPT)
    page.mouse.move(plot["x"] + point["x"], plot["y"] + point["y"] - 3)
    expect(page.locator(".tip strong")).to_contain_text(" and the ")
    title = page.locator(".tip strong").inner_text()
    page.mouse.down()
    page.mouse.up()
    expect(page.locator("#panel .article")).to_contain_text(title)
    expect(page).to_have_url(re.compile(r"doc=\d+&view=map"))


FIRST_PAINTED_PIXEL_SCRIPT = """async () => {
  for (let frame = 0; frame < 3; frame++) await new Promise(requestAnimationFrame);
  const canvas = document.querySelector(".plot canvas");
  const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  const index = data.findIndex(Boolean) >> 2;
  return { x: index % canvas.width, y: Math.floor(index / canvas.width) };
}"""


def test_the_trail_follows_changes_while_a_step_is_named_and_its_branch_deleted(page, site):
    first = open_step(page, site)
    deleted_step = site.call_api("POST", f"/steps/{first['id']}/gather", {"clusters": [0]})
    page.get_by_text("Session · 2 steps").click()
    page.get_by_label("Name of this session").fill("Half a na")
    page.locator(f"#edit-{deleted_step['id']}").click()
    page.get_by_label("Name", exact=True).fill("Dead end")
    page.route("**/trail?*", lambda route: route.abort())  # The new step must come by SSE.
    sibling_step = site.call_api("POST", f"/steps/{first['id']}/gather", {"clusters": [1]})
    expect(page.locator(".branches li")).to_have_count(3)
    expect(page.locator(".branches [aria-current=step]")).to_have_id(f"stop-{first['id']}")
    page.unroute("**/trail?*")
    page.get_by_role("dialog").get_by_label("Note").fill("Nothing new here")
    assert_accessible(page)
    page.get_by_role("dialog").get_by_role("button", name="Save").click()
    expect(page.locator(".branches")).to_contain_text(re.compile("Dead end.*Nothing new here", re.S))
    expect(page.get_by_label("Name of this session")).to_have_value("Half a na")
    assert_accessible(page)

    page.get_by_role("button", name="Edit Dead end").click()
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Delete step").click()
    page.get_by_text("Session · 2 steps").click()
    page.locator(f"#stop-{sibling_step['id']}").click()
    expect(page).to_have_url(f"/steps/{sibling_step['id']}")
    site.call_api("DELETE", f"/steps/{sibling_step['id']}/branch")
    expect(page.get_by_text("This step has been deleted")).to_be_visible()
    page.get_by_role("link", name="Go to the latest step").click()
    expect(page).to_have_url(f"/steps/{first['id']}")


def test_the_timeline_and_the_map_follow_a_search(page, site):
    open_step(page, site)
    show_view(page, "Timeline")
    rows = page.locator(".plot [data-picks]")
    expect(rows).to_have_count(4)
    page.locator("#search").fill("telescope OR oven")
    page.keyboard.press("Enter")
    expect(rows).to_have_count(2)
    expect(page.locator("#picture-caption")).to_contain_text("Only the results")
    with page.expect_response(re.compile("/map/hits")) as hits:
        show_view(page, "Map")
    assert len(hits.value.body()) == 4 * 60
    expect(page.get_by_text("The results stand out")).to_be_visible()
    page.get_by_role("link", name="Close the panel").click()
    expect(page.get_by_text("The results stand out")).to_be_hidden()
