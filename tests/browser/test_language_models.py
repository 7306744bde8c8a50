"""From adding an endpoint to accepting its suggestions, with a stand-in for the model."""

from playwright.sync_api import expect

from tests.browser.checks import assert_accessible, open_step
from tests.fake_language_model import FakeLanguageModel


def test_suggestions_are_marked_and_change_nothing_until_accepted(site, page, own_collection, tree_url):
    with FakeLanguageModel() as server:
        page.goto("/language-models")
        page.get_by_label("Address").fill(server.url)
        page.get_by_label("Model", exact=True).fill("tiny")
        page.get_by_role("button", name="Add").click()
        expect(page.get_by_role("link", name="tiny")).to_be_visible()
        page.goto(f"/collections/{own_collection}/settings")
        page.get_by_label("tiny at").check()
        page.get_by_role("button", name="Confirm this choice").click()
        expect(page.locator("#notices")).to_contain_text("Suggest names")

        step = open_step(page, site, own_collection)
        page.get_by_text("Steer", exact=True).click()
        page.get_by_role("link", name="Suggest names").click()
        page.get_by_role("button", name="Suggest names with tiny").click()
        name = page.locator(".model-suggestions strong").first.inner_text()
        assert_accessible(page)
        assert site.wait_for_step(step["id"])["clusters"] == step["clusters"]
        page.get_by_role("button", name="Use this name for card 1").click()
        expect(page.get_by_role("heading", name=f"1. {name}")).to_be_visible()

        page.goto(f"{tree_url}/review")
        page.get_by_role("button", name="Suggest names with tiny").click()
        expect(page.get_by_text("Draft, model-written")).to_have_count(4)
        expect(page.locator("[data-name][data-source=model]")).to_have_count(4)
        page.locator("[data-do=accept-draft]").first.click()
        expect(page.locator("#review-progress")).to_contain_text("1 described")
