from tests.browser.checks import assert_accessible


def test_personal_notes_are_exported_only_when_ticked(page, site, own_collection):
    site.call_api("POST", f"/collections/{own_collection}/notes", {"text": "Confidential", "ids": ["doc-5"]})
    site.call_api("POST", f"/collections/{own_collection}/tags", {"name": "keep", "ids": ["doc-5"]})

    def download_csv():
        with page.expect_download() as download:
            page.get_by_role("link", name="CSV").click()
        return download.value.path().read_text()

    for path in (
        f"/steps/{site.create_first_step(own_collection)['id']}",
        f"/collections/{own_collection}/tags",
    ):
        page.goto(path)
        page.get_by_text("Export", exact=True).click()
        assert "Confidential" not in download_csv()
        if not page.get_by_label("Include my personal notes").is_visible():
            page.get_by_text("Export", exact=True).click()
        page.get_by_label("Include my personal notes").check()
        assert_accessible(page)
        assert "Confidential" in download_csv()
