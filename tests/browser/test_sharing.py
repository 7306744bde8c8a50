"""Three users in one session, each in a separate browser context."""

import re
import uuid

import pytest
from playwright.sync_api import expect

from tests.browser.checks import assert_accessible, open_step

PASSWORD = "a long and unusual phrase"


def join_as_guest(page, url, name):
    page.goto(url)
    page.get_by_label("Your name").fill(name)
    page.get_by_role("button", name="Join as a guest").click()
    expect(page.locator(".card")).to_have_count(4)


def gather_cards(page, *positions):
    previous_url = page.url
    for position in positions:
        page.locator(".card").nth(position).get_by_role("checkbox").check()
    page.locator("#gather-button").click()
    page.wait_for_url(lambda url: url != previous_url)
    expect(page.locator(".card").first).to_be_visible()


def locate_presence_summary(page):
    return page.locator(".people > summary")


def get_card_boxes(page):
    return page.locator(".card").evaluate_all(
        "cards => cards.map(card => JSON.stringify(card.getBoundingClientRect()))"
    )


def close_drawer(page):
    page.get_by_role("dialog").get_by_role("button", name="Close").click()


@pytest.fixture
def shared_session(site, page, new_page):
    """Return the first step and the pages of the administrator and of the guests Bo and Cy."""
    step = open_step(page, site)
    guests = {"Bo": new_page(), "Cy": new_page()}
    for name, guest in guests.items():
        link = site.call_api("POST", f"/sessions/{step['session']}/links", {"audience": "guests"})
        join_as_guest(guest, link["url"], name)
    expect(locate_presence_summary(page)).to_have_accessible_name("People here: 3")
    return step, page, *guests.values()


def test_three_users_select_comment_rename_and_gather_concurrently(site, shared_session):
    first, admin_page, bo_page, cy_page = shared_session
    cy_page.locator("#search").fill("half typ")
    admin_page.locator(".card").nth(0).get_by_role("button", name="Comment or rename").click()
    admin_page.get_by_label("Your comment").fill("Half a thou")
    boxes = get_card_boxes(cy_page)

    bo_page.keyboard.press("2")
    expect(cy_page.locator(".card").nth(1)).to_contain_text("Ticked by Bo (guest)")
    expect(cy_page.locator(".card :checked")).to_have_count(0)
    bo_page.locator(".card").nth(0).get_by_role("button", name="Comment or rename").click()
    bo_page.get_by_label("Your comment").fill("<b>Look</b> here")
    bo_page.get_by_role("button", name="Comment", exact=True).click()
    expect(admin_page.get_by_role("list", name="Comments")).to_contain_text("<b>Look</b> here")
    expect(bo_page.get_by_label("Your comment")).to_have_value("")
    bo_page.get_by_label("Name of this card").fill(
        "A name so long that it would take several lines of a card " * 2
    )
    bo_page.get_by_role("button", name="Rename", exact=True).click()

    expect(cy_page.locator(".card h2").first).to_contain_text("A name so long")
    expect(cy_page.locator(".card").first).to_contain_text("1 comment")
    assert get_card_boxes(cy_page) == boxes
    for field, text in (
        (cy_page.locator("#search"), "half typ"),
        (admin_page.get_by_label("Your comment"), "Half a thou"),
    ):
        expect(field).to_be_focused()
        expect(field).to_have_value(text)
    assert_accessible(admin_page)
    close_drawer(admin_page)

    # Intercept both requests, then release them together. Bo's is also sent twice.
    held_routes = []
    admin_page.locator(".card").nth(2).get_by_role("checkbox").check()
    for page in (admin_page, bo_page):
        page.route("**/gather", lambda route: held_routes.append(route))
        with page.expect_request("**/gather"):
            page.locator("#gather-button").click()
    while len(held_routes) < 2:
        bo_page.wait_for_timeout(10)
    for route in held_routes:
        route.continue_()
    assert held_routes[1].request.headers["idempotency-key"]
    assert bo_page.request.fetch(held_routes[1].request).ok
    for page in (admin_page, bo_page):
        page.wait_for_url(lambda url: not url.endswith(f"/{first['id']}"))
    new_steps = site.call_api("GET", f"/sessions/{first['session']}")["steps"][1:]
    assert sorted((step["parent"], step["detail"]["clusters"]) for step in new_steps) == [
        (first["id"], [1]),
        (first["id"], [2]),
    ]
    for step in new_steps:
        expect(cy_page.locator(f".trail a[href^='/steps/{step['id']}']").first).to_be_attached()
    expect(cy_page).to_have_url(f"/steps/{first['id']}")
    expect(cy_page.locator("#search")).to_be_focused()

    expect(cy_page.locator("[data-new]")).to_have_text("5")
    cy_page.get_by_role("button", name="Activity").click()
    expect(cy_page.locator("#activity .new")).to_have_count(5)
    expect(cy_page.get_by_role("button", name="Undo")).to_have_count(0)
    bo_page.get_by_role("button", name="Activity").click()
    bo_page.locator("#activity li", has_text="renamed").get_by_role("button", name="Undo").click()
    expect(cy_page.locator(".card h2").first).to_contain_text(first["clusters"][0]["label"])
    expect(cy_page.locator("#activity .new")).to_have_count(4)
    cy_page.locator("#activity li", has_text="commented on").get_by_role("link").click()
    expect(cy_page).to_have_url(f"/steps/{first['id']}?cluster=0")
    expect(cy_page.locator("[data-new]")).to_be_hidden()


def test_users_opt_in_to_following_then_reconnect_and_lose_access(site, shared_session):
    first, admin_page, bo_page, cy_page = shared_session
    locate_presence_summary(admin_page).click()
    admin_page.get_by_role("button", name="Invite all to follow me").click()
    expect(bo_page.locator(".guide")).to_contain_text("admin invites you to follow")
    bo_page.locator(".guide").get_by_role("button", name="Follow").click()
    cy_page.get_by_role("button", name="Not now").click()
    expect(admin_page.locator(".guide")).to_contain_text("Bo (guest) is following you")
    gather_cards(admin_page, 0, 1)
    expect(bo_page).to_have_url(admin_page.url)
    admin_page.locator(".card .titles a").first.click()
    expect(bo_page.locator("#panel .article")).to_be_visible()
    assert_accessible(bo_page)
    for view, expected_count in (("Timeline", 1), ("Cards", 0)):
        admin_page.get_by_role("link", name=view, exact=True).click()
        expect(bo_page.locator("#picture")).to_have_count(expected_count)

    bo_page.keyboard.press("1")
    expect(admin_page.locator(".guide")).to_contain_text("Nobody is following you")
    previous_url = bo_page.url
    gather_cards(admin_page, 0, 1)
    expect(bo_page.locator(".people a").first).to_have_attribute(
        "href", re.compile(admin_page.url.removeprefix(site.url))
    )
    assert (bo_page.url, cy_page.url) == (previous_url, f"{site.url}/steps/{first['id']}")
    bo_page.get_by_role("button", name="Rejoin admin").click()
    expect(bo_page).to_have_url(admin_page.url)

    # Cy misses a change while offline, and the web process is killed.
    banner = cy_page.locator("#live-banner")
    cy_page.context.set_offline(True)
    expect(banner.get_by_text("The connection is lost")).to_be_visible()
    site.call_api("PUT", f"/steps/{first['id']}/clusters/3/name", {"name": "Missed"})
    site.list_child_processes("web")[0].kill()
    expect(bo_page.get_by_text("The connection is lost")).to_be_visible()
    cy_page.context.set_offline(False)
    expect(cy_page.locator(".card h2").nth(3)).to_contain_text("Missed", timeout=90_000)
    for page in (admin_page, bo_page, cy_page):
        expect(page.locator("#live-banner")).to_be_hidden()

    admin_page.get_by_role("button", name="Share").click()
    expect(admin_page.get_by_role("dialog")).to_contain_text("every document of “Shelf”")
    admin_page.once("dialog", lambda dialog: dialog.accept())
    admin_page.locator(".share-link", has_text="Cy (guest)").get_by_role(
        "button", name="Revoke the link"
    ).click()
    expect(banner.get_by_text("You no longer have access")).to_be_visible()
    expect(locate_presence_summary(bo_page)).to_have_accessible_name("People here: 2")
    expect(bo_page.locator("#live-banner")).to_be_hidden()
    assert cy_page.reload().status == 404


def test_ten_open_tabs_all_load_and_all_receive_a_change(site, page):
    step = open_step(page, site)
    tabs = [page, *(page.context.new_page() for _ in range(9))]
    for tab in tabs[1:]:
        with tab.expect_response(re.compile("/events")):
            tab.goto(page.url)
    site.call_api("PUT", f"/steps/{step['id']}/clusters/0/name", {"name": "Heard"})
    for tab in tabs:
        expect(tab.locator(".card h2").first).to_contain_text("Heard")


def test_an_owner_invites_a_colleague_and_opens_the_collection_to_patrons(page, new_page, own_collection):
    page.goto(f"/collections/{own_collection}")
    page.get_by_role("link", name="People").click()
    page.get_by_role("button", name="Make an invitation").click()
    invitation = page.get_by_label("The invitation link").input_value()
    assert_accessible(page)

    colleague = new_page()
    colleague.goto(invitation)
    expect(colleague.get_by_label("Your name")).to_have_value("")
    colleague.get_by_label("Your name").fill("Di")
    colleague.get_by_label("Username").fill(f"di-{uuid.uuid4().hex[:6]}")
    for field in colleague.get_by_label("Password").all():
        field.fill(PASSWORD)
    colleague.get_by_role("button", name="Make my account").click()
    colleague.get_by_role("button", name="Explore everything").click()
    colleague.get_by_role("button", name="Share").click()
    expect(colleague.get_by_role("radio")).to_have_count(1)
    colleague.get_by_role("button", name="Make a link").click()
    page.goto(colleague.get_by_label("The link", exact=True).input_value())
    page.get_by_role("button", name="Join as admin").click()
    expect(locate_presence_summary(colleague)).to_have_attribute("aria-label", "People here: 2")

    page.goto(f"/collections/{own_collection}/members")
    page.get_by_label("Open this collection to everyone").check()
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("The collection is open to everyone")).to_be_visible()
    patron = new_page()
    patron.goto(f"/collections/{own_collection}")
    patron.get_by_role("button", name="Explore everything").click()
    gather_cards(patron, 0, 1)
    expect(patron.get_by_role("button", name="Share")).to_have_count(0)

    page.get_by_label("Open this collection to everyone").uncheck()
    page.get_by_role("button", name="Save").click()
    expect(patron.get_by_text("You no longer have access")).to_be_visible()
