"""A double click or a repeated submission has one effect."""

import pytest
from playwright.sync_api import expect

from tests.browser.checks import open_step

pytestmark = pytest.mark.usefixtures("latency")


def test_tag_note_and_comment_are_sent_once_and_undone_once(site, page, own_collection):
    open_step(page, site, own_collection)
    bodies = []
    page.on("request", lambda request: bodies.append(request.post_data or ""))
    page.keyboard.press("j")
    page.get_by_label("Tag", exact=True).fill("keep")
    page.get_by_role("button", name="Tag", exact=True).dblclick()
    expect(page.locator(".marking .chip")).to_have_count(1)
    page.get_by_role("button", name="Note…").click()
    page.get_by_label("Note", exact=True).fill("Once")
    page.locator(".marking > .note-form [value=note]").evaluate("button => [button.click(), button.click()]")
    expect(page.locator(".noted")).to_have_count(1)
    page.get_by_label("Your comment").fill("Remark")
    page.get_by_role("button", name="Comment", exact=True).dblclick()
    expect(page.get_by_role("list", name="Comments")).to_contain_text("Remark")

    page.keyboard.press("Control+z")
    expect(page.locator(".noted")).to_have_count(0)
    page.keyboard.press("Control+z")
    expect(page.locator("#notices")).to_have_text("Undone: removed “keep” from 1 document.")
    expect(page.locator(".marking .chip")).to_have_count(0)
    assert [sum(text in body for body in bodies) for text in ("=keep", "=Once", "=Remark")] == [1, 1, 1]


def test_editor_commands_and_plain_forms_are_sent_once(site, page, tree_url):
    page.goto(f"{tree_url}/topics/1")
    expect(page.locator("#row-1")).to_be_visible()
    urls = []
    page.on("request", lambda request: request.method == "POST" and urls.append(request.url))
    page.get_by_role("button", name="Ratify", exact=True).dblclick()
    expect(page.locator("#tree .ratified")).to_have_count(1)

    page.goto("/account")
    page.get_by_label("What the new token is for").fill("Only once")
    page.keyboard.press("Enter")
    page.keyboard.press("Enter")
    page.evaluate("document.querySelector('[name=token]').form.requestSubmit()")
    expect(page.get_by_role("button", name="Revoke the token Only once")).to_have_count(1)
    assert len(urls) == 2
