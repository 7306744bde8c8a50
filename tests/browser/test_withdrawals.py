from playwright.sync_api import expect

from tests import samples
from tests.browser.test_sharing import join_as_guest

SECRET = "zanzibar"


def test_open_pages_follow_a_withdrawal_and_keep_what_was_typed(site, page, new_page, own_collection):
    records = samples.generate_records()
    for record in records[:15]:
        record |= {"title": f"{SECRET} {record['title']}", "text": f"{SECRET} {SECRET} {record['text']}"}
    slug = f"{own_collection}-secret"
    site.upload(slug, records)
    session = site.call_api("POST", "/sessions", {"collection": slug, "groups": 4})
    guest = new_page()
    join_as_guest(
        guest, site.call_api("POST", f"/sessions/{session['id']}/links", {"audience": "guests"})["url"], "Bo"
    )
    guest.goto(f"/steps/{session['step']}?doc=0")
    guest.locator(".card").nth(1).get_by_role("checkbox").check()
    guest.get_by_title("Comments on this step").click()
    guest.get_by_role("dialog").get_by_label("Your comment").fill("Half a thou")
    page.goto(f"/collections/{slug}/documents/0")
    for open_page in (guest, page):
        expect(open_page.locator("main")).to_contain_text(SECRET, ignore_case=True)

    ids = [record["id"] for record in records[:15]]
    site.call_api("POST", f"/collections/{slug}/withdrawals", {"ids": ids})
    for open_page in (guest, page):
        expect(open_page.locator("html")).not_to_contain_text(SECRET, ignore_case=True)
    expect(page).to_have_title("Withdrawn · Scattergather")
    expect(guest.locator(".card :checked")).to_have_count(1)
    guest.keyboard.type("ght")
    expect(guest.get_by_role("dialog").get_by_label("Your comment")).to_have_value("Half a thought")

    site.call_api("POST", f"/collections/{slug}/withdrawals", {"ids": ids, "withdrawn": False})
    for open_page in (guest, page):
        expect(open_page.locator("main")).to_contain_text(SECRET, ignore_case=True)
