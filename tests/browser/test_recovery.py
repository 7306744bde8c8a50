"""Restoring deleted branches and trees."""

from playwright.sync_api import expect

from tests.browser.checks import assert_accessible, open_step


def test_a_deleted_branch_is_restored_from_the_session_menu(site, page):
    first = open_step(page, site)
    step = site.call_api("POST", f"/steps/{first['id']}/gather", {"clusters": [0]})
    site.call_api("PATCH", f"/steps/{step['id']}/branch", {"name": "Dead end"})
    page.get_by_text("Session · 2 steps").click()
    page.get_by_role("button", name="Edit Dead end").click()
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Delete step").click()
    expect(page.get_by_text("The branch was deleted")).to_be_visible()
    page.get_by_text("Session · 1 step").click()
    assert_accessible(page)
    page.get_by_role("button", name="Restore Dead end").click()
    expect(page).to_have_url(f"/steps/{step['id']}")
    expect(page.get_by_text("Session · 2 steps")).to_be_visible()


def test_a_deleted_tree_keeps_its_uris_and_is_restored(site, page, new_page, own_collection):
    scheme = {"name": "Subjects", "scheme": "Sky\n Comets\nFood"}
    tree_path = f"/trees/{site.call_api('POST', f'/collections/{own_collection}/trees', scheme)['id']}"
    site.call_api(
        "POST", f"{tree_path}/releases", {"public": True, "uri_base": f"{site.url}/{own_collection}/"}
    )
    page.goto(f"{tree_path}/settings")
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Delete this tree").click()
    expect(page.get_by_role("heading", name="Deleted trees")).to_be_visible()
    assert_accessible(page)

    visitor = new_page()
    visitor.goto(f"/{own_collection}/2")
    expect(visitor.get_by_role("heading", level=1)).to_have_text("Comets")
    expect(visitor.get_by_text("no longer maintained")).to_be_visible()
    page.get_by_role("button", name="Restore Subjects").click()
    expect(page).to_have_url(tree_path)


def test_a_connection_problem_ends_with_the_next_response(page):
    page.goto("/account")  # A page that sends no requests of its own.
    page.route("**/", lambda route: route.abort())
    page.get_by_role("link", name="Scattergather").click()
    expect(page.locator("#notices")).to_contain_text("cannot be reached")
    page.evaluate("htmx.ajax('GET', '/healthz', {swap: 'none'})")
    expect(page.locator("#notices")).to_be_empty()


def test_back_to_a_deleted_step_says_that_it_is_gone(site, page):
    step = open_step(page, site)
    page.get_by_role("link", name="Shelf", exact=True).click()
    expect(page.get_by_role("heading", name="Shelf", exact=True)).to_be_visible()
    site.call_api("DELETE", f"/sessions/{step['session']}")
    page.go_back()
    expect(page.get_by_text("There is no such step")).to_be_visible()
