import gzip

from playwright.sync_api import expect

from tests import samples
from tests.browser.checks import assert_accessible, open_step


def test_a_file_is_uploaded_and_clustered_and_its_collection_is_renamed_and_deleted(page, tmp_path):
    lines = ["Export of the reading room", "", "Key;Title;Note;Body"]
    lines += [
        f"{record['id']};{record['title']};Seen;{record['text']}" for record in samples.generate_records()
    ]
    (tmp_path / "Reading room.csv.gz").write_bytes(gzip.compress("\r\n".join(lines).encode("utf-16")))
    page.goto("/")
    assert_accessible(page)
    page.get_by_label("Choose files").set_input_files(tmp_path / "Reading room.csv.gz")

    preview = page.get_by_role("region", name="The first documents")
    expect(preview).to_contain_text("It is about")
    assert_accessible(page)
    page.get_by_label("Title", exact=True).select_option("note")
    expect(preview.get_by_role("cell", name="Seen")).to_have_count(5)
    page.get_by_label("Title", exact=True).select_option("title")
    expect(preview.get_by_role("cell", name="Seen")).to_have_count(0)
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.locator(".figures")).to_contain_text("Added120")
    page.get_by_role("button", name="Explore 120 documents").click()
    expect(page.locator(".card")).to_have_count(4)

    page.get_by_role("link", name="Reading room").click()
    assert_accessible(page)
    page.get_by_role("link", name="Settings").click()
    page.get_by_label("Name", exact=True).fill("Annexe")
    assert_accessible(page)
    page.get_by_role("button", name="Rename").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Annexe")
    page.get_by_role("link", name="Settings").click()
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Delete this collection").click()
    expect(page.get_by_role("status").first).to_contain_text("“Annexe” is deleted.")
    expect(page.get_by_role("link", name="Annexe")).to_have_count(0)


def test_a_large_directory_is_imported_completely_with_its_subdirectory_names(page, site, tmp_path):
    for record in samples.generate_records():
        directory = tmp_path / "Archive" / record["shelf"]
        directory.mkdir(parents=True, exist_ok=True)
        (directory / f"{record['id']}.txt").write_text(record["text"])
    page.goto("/")
    page.get_by_label("Choose a folder").set_input_files(tmp_path / "Archive")
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.locator(".figures")).to_contain_text("Added120")
    assert site.call_api("GET", "/collections/archive/documents?query=folder:kitchen")["total"] == 30


def test_the_menu_of_a_term_adds_it_to_the_stop_words(page, site, own_collection):
    open_step(page, site, own_collection)
    page.locator("[data-term=telescope]").first.click()
    page.once("dialog", lambda dialog: dialog.accept())
    page.locator("#ignore button").click()
    expect(page.get_by_role("link", name="Without “telescope”").first).to_be_visible()
    expect(page.locator(".card")).to_have_count(4)
    expect(page.locator(".terms li", has_text="telescope")).to_have_count(0)
    assert site.call_api("GET", f"/collections/{own_collection}")["stop_words"] == ["telescope"]
