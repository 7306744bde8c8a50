"""Keys pressed before a response arrives reach their intended target, and text never runs as shortcuts."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.checks import open_step

pytestmark = pytest.mark.usefixtures("latency")


def open_topic(site, page, tree_url):
    """Open the first topic in the editor and return all topics."""
    topics = site.call_api("GET", f"{tree_url}/topics")["topics"]
    page.goto(f"{tree_url}/topics/{topics[0]['id']}")
    expect(page.locator("#tree [aria-selected=true]")).to_contain_text(topics[0]["label"])
    return topics


def get_labels(site, tree_url):
    return [topic["label"] for topic in site.call_api("GET", f"{tree_url}/topics")["topics"]]


def test_editor_replays_shortcuts_and_text_in_order(site, page, tree_url):
    labels = [topic["label"] for topic in open_topic(site, page, tree_url)]
    page.keyboard.type("rj\nRugbx")
    page.keyboard.press("Backspace")
    page.keyboard.type("y\nnSevens & tens\njdGames, mostly")
    page.keyboard.press("Control+Enter")

    expect(page.locator("#scope-note")).to_have_js_property("defaultValue", "Games, mostly")
    assert get_labels(site, tree_url) == [labels[0], "Rugby", "Sevens & tens", *labels[2:]]
    expect(page.locator("#tree .ratified")).to_have_count(1)
    expect(page.locator("#drafts")).to_be_hidden()


def test_editor_ignores_text_without_a_field_and_delete_with_selected_documents(site, page, tree_url):
    labels = [topic["label"] for topic in open_topic(site, page, tree_url)]
    page.keyboard.type("fRugby\n")  # F opens no dialog, since no document is ticked.
    expect(page.locator("#notices")).to_contain_text("ignored")
    page.locator(".placements input").first.check()
    page.keyboard.press("Delete")
    expect(page.locator("#notices")).to_contain_text("Untick the documents")

    page.route("**/topics/*", lambda route: route.abort())
    page.keyboard.type("j")
    page.locator("#tree").focus()
    page.keyboard.type("\nRugby\n")
    # Keys typed before the request fails are discarded with its error, and later ones are ignored.
    expect(page.locator("#notices")).to_contain_text(re.compile("cannot be reached|ignored"))
    assert get_labels(site, tree_url) == labels
    expect(page.locator("#tree .ratified")).to_have_count(0)


def test_session_replays_tags_and_notes_on_the_intended_documents(site, page, own_collection):
    step = open_step(page, site, own_collection)
    page.keyboard.type("1jtrust 2x\njnJust six marks")
    page.keyboard.press("Control+Enter")
    expect(page.locator(".noted .note")).to_have_text("Just six marks")
    expect(page.locator(".panel-head")).to_contain_text("2 of ")
    expect(page.locator(".marking .chip")).to_have_count(0)
    page.keyboard.press("k")
    expect(page.locator(".marking .chip bdi")).to_have_text("rust 2x")
    expect(page.locator(".card :checked")).to_have_count(1)
    assert len(site.call_api("GET", f"/sessions/{step['session']}")["steps"]) == 1


def test_typed_text_does_not_trigger_shortcuts_after_its_field_is_removed(site, page):
    step = open_step(page, site)
    page.keyboard.type("1jnHalf")
    expect(page.get_by_label("Note", exact=True)).to_have_value("Half")
    page.evaluate("document.querySelector('#next-document').click()")
    expect(page.locator(".panel-head")).to_contain_text("2 of ")
    page.keyboard.type(" six\n")
    expect(page.locator("#notices")).to_contain_text("ignored")
    assert len(site.call_api("GET", f"/sessions/{step['session']}")["steps"]) == 1
