"""Enabling an embedding model, then semantic clustering and search, with real workers."""

from playwright.sync_api import expect

from tests.browser.checks import assert_accessible, open_step
from tests.tiny_model import write_model


def test_a_french_query_finds_english_documents_once_they_are_embedded(site, page, own_collection, tmp_path):
    page.goto(f"/collections/{own_collection}/settings")
    page.get_by_label("Another model").check()
    page.get_by_label("The other model’s name or folder").fill(str(tmp_path))
    page.get_by_role("button", name="Use this choice").click()
    expect(page.locator("#job")).to_contain_text("needs a tokenizer.json")
    write_model(tmp_path)
    page.get_by_role("button", name="Try again").click()
    expect(page.get_by_text("The model has read 120 documents")).to_be_visible()
    assert_accessible(page)

    assert open_step(page, site, own_collection)["settings"]["by"] == "both"
    page.locator("#search").fill("gateau")
    page.keyboard.press("Enter")
    page.get_by_role("link", name="Search by meaning instead").click()
    expect(page.locator("#panel h2")).to_contain_text("30 results")
    expect(page.locator(".card", has_text="30 hits")).to_contain_text("kitchen")
