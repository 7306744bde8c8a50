from playwright.sync_api import expect

from tests import samples
from tests.browser.checks import assert_accessible
from tests.fake_servers import API_KEY, FakeOpenAlex, FakeRepository


def test_a_collection_is_harvested_from_a_repository_and_from_a_cluster_query(page, site):
    site.call_api("POST", "/collections", {"name": "Harvested", "slug": "harvested"})
    with (
        FakeRepository(samples.generate_records(), page_size=50) as repository,
        FakeOpenAlex(samples.generate_records(seed=2)) as openalex,
    ):
        source_fields = {"kind": "openalex", "address": openalex.url, "api_key": API_KEY, "pause_seconds": 0}
        site.call_api("POST", "/sources", source_fields)
        page.goto("/sources/new")
        page.get_by_label("Address").fill(repository.url)
        page.get_by_label("Name").fill("Archive")
        page.get_by_label("Seconds between requests").fill("0")
        page.get_by_role("button", name="Add").click()
        expect(page.get_by_text("4 sets")).to_be_visible()

        page.goto("/collections/harvested/sources")
        page.get_by_role("link", name="Archive").click()
        repository.queue_failures((503, {"Retry-After": "0"}, ""), (404, {}, ""), after=1)
        page.get_by_role("button", name="Subscribe").click()
        expect(page.get_by_text("keeps the 50 records")).to_be_visible()
        assert_accessible(page)
        page.get_by_role("button", name="Resume").click()
        expect(page.get_by_text("120 added")).to_be_visible()

        page.goto(f"/steps/{site.create_first_step('harvested', groups=4)['id']}?cluster=0")
        page.get_by_role("link", name="Boolean query").click()
        page.get_by_label("Balanced").fill("telescope OR orbit")
        expect(page.locator("#figures-balanced a[href*='telescope%20OR%20orbit']")).to_be_visible()
        assert_accessible(page)
        page.get_by_role("link", name="Subscribe in OpenAlex").first.click()
        page.get_by_role("button", name="Subscribe").click()
        expect(page.get_by_text("30 added")).to_be_visible()
    assert API_KEY not in site.log
