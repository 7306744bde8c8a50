from playwright.sync_api import expect

from tests.browser.checks import assert_accessible


def test_files_are_corrected_separately_and_their_import_is_undone(page, site, own_collection, tmp_path):
    paths = [tmp_path / "reviews.csv", tmp_path / "papers.csv"]
    paths[0].write_text("title,abstract,review\nOwls,A short note.,Owls hunt voles at night.\n")
    paths[1].write_text("title,abstract,review\nTides,The moon pulls the sea.,Accept it.\n")
    size_before = site.call_api("GET", f"/collections/{own_collection}")["size"]
    reviews, papers = (page.get_by_role("region", name=path.name, exact=True) for path in paths)

    def upload_files():
        page.goto(f"/collections/{own_collection}")
        page.get_by_label("Choose files").set_input_files(paths)

    upload_files()
    reviews.get_by_label("Text", exact=True).select_option("review")
    expect(reviews.get_by_role("cell", name="Owls hunt voles")).to_be_visible()
    expect(papers.get_by_role("cell", name="The moon pulls")).to_be_visible()
    assert_accessible(page)
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.locator(".figures")).to_contain_text("Added2")
    report_url = page.url

    upload_files()
    expect(reviews).to_contain_text("corrections from an earlier import")
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.locator(".figures")).to_contain_text("Unchanged2")

    page.goto(report_url)
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Undo this import").click()
    expect(page.get_by_text("This import has been undone.")).to_be_visible()
    assert site.call_api("GET", f"/collections/{own_collection}")["size"] == size_before
