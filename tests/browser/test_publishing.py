"""From a draft to a public release, which a visitor then reads without JavaScript."""

from playwright.sync_api import expect

from tests.browser.checks import assert_accessible


def test_a_release_is_created_and_readable_anonymously_without_javascript(
    site, page, new_page, own_collection
):
    draft = site.call_api(
        "POST", f"/collections/{own_collection}/drafts", {"name": "Subjects", "breadth": 4, "smallest": 5}
    )
    tree_path = f"/trees/{draft['tree']}"
    assert site.call_api("GET", f"{tree_path}/errands/{draft['id']}?wait=90")["status"] == "done"
    page.goto(tree_path)
    page.get_by_role("link", name="Publish").click()
    page.get_by_label("URI base").fill(f"{site.url}/{own_collection}/")
    page.get_by_label("Note for its readers").fill("For comment.")
    page.get_by_role("button", name="Make release 1").click()
    expect(page.get_by_text("Members only")).to_be_visible()
    root_topic = site.call_api("GET", f"{tree_path}/releases/1/topics")["topics"][0]
    visitor = new_page(java_script_enabled=False, viewport={"width": 380, "height": 800})
    assert visitor.goto(root_topic["uri"]).status == 404

    page.get_by_role("button", name="Make public").click()
    expect(page.get_by_role("button", name="Make private")).to_be_visible()
    site.call_api(
        "POST",
        f"{tree_path}/edits",
        {"edit": {"action": "add", "label": "Météores", "parent": root_topic["id"]}},
    )
    page.get_by_label("Let anyone read it").check()
    page.get_by_role("button", name="Make release 2").click()
    expect(page.get_by_role("link", name="Release 2", exact=True)).to_be_visible()
    assert_accessible(page)
    with page.expect_download() as download:
        page.get_by_role("link", name="Documents with topics").click()
    assert download.value.path().read_text().startswith("id,topic_uri,path")

    visitor.goto(root_topic["uri"])
    expect(visitor.get_by_role("heading", level=1)).to_have_text(root_topic["label"])
    expect(visitor.locator("main")).not_to_contain_text("document")
    visitor.get_by_role("searchbox").fill("meteor")
    visitor.get_by_role("button", name="Search").click()
    expect(visitor.get_by_role("link", name="Météores")).to_be_visible()
    visitor.get_by_role("link", name="A–Z").click()
    visitor.get_by_role("link", name="M", exact=True).click()
    visitor.get_by_role("link", name="Météores").click()
    visitor.get_by_role("link", name="All topics").click()
    with visitor.expect_download() as download:
        visitor.get_by_role("link", name="SKOS as Turtle").click()
    assert "Météores" in download.value.path().read_text(encoding="utf-8")
    visitor.get_by_role("link", name="Compare releases").click()
    expect(visitor.get_by_text("Added “Météores”")).to_be_visible()

    page.set_viewport_size({"width": 380, "height": 800})
    for path, color_scheme in [
        ("", "light"),
        (root_topic["id"], "dark"),
        ("search?q=comet", "light"),
        ("changes", "dark"),
        ("a-z", "light"),
    ]:
        page.emulate_media(color_scheme=color_scheme)
        page.goto(f"/topics/{own_collection}/subjects/{path}")
        assert_accessible(page)
        assert page.evaluate("document.documentElement.scrollWidth") <= 380
