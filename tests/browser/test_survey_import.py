from playwright.sync_api import expect

from tests.browser.checks import assert_accessible
from tests.readers.survey_samples import CHANGES, LIKES, RESPONSES, build_google_form


def test_questions_are_chosen_and_separated_in_the_preview(page, own_collection, tmp_path):
    path = tmp_path / "form.csv"
    path.write_text(build_google_form(), newline="")
    page.goto(f"/collections/{own_collection}")
    page.get_by_label("Choose files").set_input_files(path)
    expect(page.get_by_role("cell", name=RESPONSES[0][2])).to_contain_text(RESPONSES[0][1])

    page.get_by_role("radio", name="One question at a time").check()
    expect(page.get_by_role("cell", name=CHANGES)).to_have_count(2)
    assert_accessible(page)

    page.get_by_role("checkbox", name=LIKES).uncheck()
    expect(page.get_by_role("cell", name=CHANGES)).to_have_count(3)
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.locator(".figures")).to_contain_text("Added4")
