"""Inbox triage by a curator, with classification in real worker processes."""

import uuid

import pytest
from playwright.sync_api import expect

from tests import samples
from tests.arrivals import KNOWN_TOPIC_DOCUMENT_COUNT, NEW_SUBJECT_DOCUMENT_COUNT, generate_arrivals
from tests.browser.checks import assert_accessible

CURRENT_ROW = ".arrival.current"


@pytest.fixture
def tree_path(site):
    """Return the URL path of a tree with six topics, after the new documents were classified."""
    slug = f"filing-{uuid.uuid4().hex[:8]}"
    site.upload(slug, [record for record in samples.generate_records() if record["shelf"] != "computer"])
    task = site.call_api("POST", f"/collections/{slug}/drafts", {"name": "Subjects", "from_field": "topic"})
    url = f"/trees/{task['tree']}"
    site.call_api("GET", f"{url}/errands/{task['id']}?wait=60")
    site.call_api("GET", f"/imports/{site.start_import(slug, generate_arrivals())}?wait=60")
    assert site.call_api("GET", f"{url}/inbox?wait=60")["status"] == "done"
    return url


def expect_decision_message(page, text):
    expect(page.locator("#last-decision")).to_contain_text(text)


def list_visible_numbers(page):
    return page.locator(".arrival:visible").evaluate_all("rows => rows.map(row => row.dataset.number)")


@pytest.mark.usefixtures("latency")
def test_a_subject_is_added_and_an_undone_batch_is_triaged_by_keyboard(site, page, tree_path):
    keyboard, counter = page.keyboard, page.locator("#inbox-tally")
    page.goto(f"{tree_path}/inbox")
    assert_accessible(page)
    page.get_by_role("link", name=f"See its {NEW_SUBJECT_DOCUMENT_COUNT} documents").click()
    expect(page.locator(".arrival")).to_have_count(NEW_SUBJECT_DOCUMENT_COUNT)
    page.get_by_label("Name").fill("Databases")
    page.get_by_role("button", name="Add this topic").click()
    expect_decision_message(page, f"Added “Databases” with {NEW_SUBJECT_DOCUMENT_COUNT} new documents")
    expect(page.locator("#job")).to_have_count(0)

    page.get_by_role("link", name="All batches").click()
    expect(page.get_by_role("heading", name="Batches", exact=True)).to_be_visible()
    page.get_by_role("button", name="Undo this batch").click()
    expect(page.locator(".arrival .choice").nth(KNOWN_TOPIC_DOCUMENT_COUNT)).to_be_attached()
    expect(page.locator("#job")).to_have_count(0)
    expect(page.locator(CURRENT_ROW)).to_have_count(1)
    pending_count, visible_numbers = int(counter.inner_text()), list_visible_numbers(page)

    # Sent before the responses arrive: Backspace undoes the second "a", and "n" replaces it.
    for key in [*"j" * 10, "a", "a", "Backspace", "n"]:
        keyboard.press(key)
    expect_decision_message(page, "Left 1 document unfiled")
    expect(counter).to_have_text(str(pending_count - 2))
    assert list_visible_numbers(page) == visible_numbers[:10] + visible_numbers[12:]

    keyboard.press("f")
    keyboard.type("datab\n")
    expect_decision_message(page, "under “Databases”")
    expect(page.locator(CURRENT_ROW)).to_have_attribute("data-number", visible_numbers[13])
    expect(page.locator(CURRENT_ROW)).to_be_in_viewport()
    keyboard.press("o")
    page.wait_for_url(f"**/documents/{visible_numbers[13]}")
    page.go_back()
    expect(page.locator(CURRENT_ROW)).to_have_attribute("data-number", visible_numbers[13])

    for key in ["x", "j", "x", "Shift+A"]:
        keyboard.press(key)
    expect_decision_message(page, "Filed 2 documents")
    keyboard.press("Backspace")
    expect(counter).to_have_text(str(pending_count - 3))
    page.get_by_role("button", name="Accept all").click()
    expect(counter).to_have_text("4")  # "Accept all" skips the outliers.
    topics = site.call_api("GET", f"{tree_path}/topics")["topics"]
    assert sum(topic["size"] for topic in topics) == 90 + len(generate_arrivals()) - 5


def test_a_text_and_a_file_are_classified_on_a_narrow_screen(page, tree_path):
    page.set_viewport_size({"width": 380, "height": 800})
    page.goto(f"{tree_path}/classify")
    page.get_by_role("button", name="Classify").click()
    expect(page.locator("#notices")).to_contain_text("Paste a text")
    page.get_by_label("Text").fill(
        next(record["text"] for record in generate_arrivals() if record["topic"] == "bread")
    )
    file = {"name": "new.csv", "mimeType": "text/csv", "buffer": b"title,text\n<b>Violin,A sonata.\n"}
    page.get_by_label("Or files").set_input_files(file)
    page.get_by_role("button", name="Classify").click()

    expect(page.locator(".classified")).to_contain_text(["filed under bread", "would wait in the inbox"])
    assert_accessible(page)
    page.get_by_role("link", name="Inbox").click()
    expect(page.locator(".new-subject")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == 380


def test_an_open_inbox_shows_other_users_decisions_without_moving_rows(site, page, tree_path):
    page.goto(f"{tree_path}/inbox")
    visible_numbers, pending_count = (
        list_visible_numbers(page),
        int(page.locator("#inbox-tally").inner_text()),
    )
    site.call_api(
        "POST",
        f"{tree_path}/inbox/decisions",
        {"decisions": [{"document": int(visible_numbers[1]), "topic": None}]},
    )

    expect(page.locator(".arrival.taken")).to_have_attribute("data-number", visible_numbers[1])
    expect(page.locator("#inbox-tally")).to_have_text(str(pending_count - 1))
    expect(page.locator("#inbox-news")).to_be_hidden()
    assert list_visible_numbers(page) == visible_numbers

    site.call_api("POST", f"{tree_path}/inbox/look", {"unfiled": False})
    page.get_by_role("link", name="Show them").click()
    expect(page.locator(f".arrival[data-number='{visible_numbers[1]}']")).to_have_count(0)
