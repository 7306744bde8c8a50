import csv
import re

import pytest
from playwright.sync_api import expect

from tests.browser.checks import assert_accessible, open_step


def locate_trail_links(page):
    return page.get_by_role("navigation", name="The steps that led here").get_by_role("link")


def test_two_selected_cards_are_gathered_by_mouse(page, site):
    first = open_step(page, site)
    page.locator(".card").nth(0).get_by_role("checkbox").check()
    page.locator(".card").nth(2).locator(".size > span").last.click()
    page.get_by_role("button", name="Gather 2 groups (60) and scatter").click()

    expect(locate_trail_links(page)).to_have_count(2)
    expect(page.locator(".card")).to_have_count(4)
    second = site.wait_for_step(page.url.rpartition("/")[2])
    assert (second["parent"], second["size"], second["detail"]) == (first["id"], 60, {"clusters": [0, 2]})
    assert_accessible(page)


@pytest.mark.usefixtures("latency")
def test_scatter_and_gather_work_from_the_keyboard(page, site):
    first = open_step(page, site)
    for key in ("1", "2", "3", "Control+z"):
        page.keyboard.press(key)
    expect(page.locator(".card :checked")).to_have_count(2)
    page.keyboard.press("Enter")
    expect(locate_trail_links(page)).to_have_count(2)
    expect(page.locator(".card :checked")).to_have_count(0)

    for key, position in (("j", 1), ("j", 2), ("k", 1)):
        page.keyboard.press(key)
        expect(page.locator(".panel-head")).to_contain_text(f"{position} of ")
    assert_accessible(page)
    page.keyboard.press("Escape")
    expect(page.locator("#panel")).to_be_hidden()

    page.keyboard.press("Backspace")
    expect(page).to_have_url(f"/steps/{first['id']}")
    expect(locate_trail_links(page)).to_have_count(1)
    page.keyboard.press("4")
    page.keyboard.press("Enter")
    expect(locate_trail_links(page)).to_have_count(2)
    assert [step["parent"] for step in site.call_api("GET", f"/sessions/{first['session']}")["steps"]] == [
        None,
        first["id"],
        first["id"],
    ]

    page.keyboard.press("?")
    expect(page.get_by_role("dialog", name="Keys")).to_be_visible()


def test_back_forward_and_reload_keep_the_state(page, site):
    open_step(page, site)
    page.locator(".card .size a").first.click()
    page.locator(".results a").nth(2).click()
    expect(page.locator(".panel-head")).to_contain_text("3 of 30")
    page.reload()
    expect(page.locator(".panel-head")).to_contain_text("3 of 30")
    page.go_back()
    expect(page.locator(".results li")).to_have_count(20)
    page.go_forward()
    expect(page.locator(".article mark").first).to_be_visible()


@pytest.mark.usefixtures("latency")
def test_search_hits_are_highlighted_and_scattered_in_one_action(page, site):
    open_step(page, site)
    page.keyboard.press("/")
    page.keyboard.type("telescopes\n")
    expect(page.locator(".results mark").first).to_have_text("telescope")
    assert_accessible(page)
    page.get_by_role("button", name="Scatter these results").click()
    expect(locate_trail_links(page).last).to_contain_text("“telescopes” 30")
    expect(page.locator(".cards")).to_contain_text(re.compile("comet|nucleus", re.I))


def test_the_join_is_previewed_live_and_then_applied(page, site):
    open_step(page, site, groups=8)
    page.get_by_role("link", name="Suggest merges").click()
    page.locator("#join-k").fill("5")
    page.locator("#join-l").fill("5")
    expect(page.locator("#join-preview")).to_contain_text("No two groups share 5 of their 5")
    page.locator("#join-l").fill("3")
    expect(page.locator(".joined")).to_have_count(4)
    expect(page.locator(".card[data-join]")).to_have_count(8)
    expect(page.locator("#join-preview")).to_contain_text("telescope")
    assert_accessible(page)

    page.get_by_role("button", name="Join", exact=True).click()
    expect(page.locator(".card")).to_have_count(4)
    page.go_back()
    page.get_by_role("button", name="Join and scatter").click()
    expect(locate_trail_links(page)).to_have_count(3)
    expect(locate_trail_links(page).last).to_contain_text("30")


def test_the_number_of_groups_and_the_options_are_recorded_on_the_step(page, site):
    open_step(page, site)
    page.get_by_role("combobox", name="Groups").select_option("3")
    page.get_by_text("Options", exact=True).click()
    page.get_by_text("Advanced", exact=True).click()
    page.get_by_label("Method").select_option("pddp")
    page.get_by_role("button", name="Regroup with these options").click()
    expect(page.locator(".card")).to_have_count(3)
    settings = site.wait_for_step(page.url.rpartition("/")[2])["settings"]
    assert (settings["groups"], settings["options"]["method"]) == (3, "pddp")


def test_cards_show_distinctive_terms_until_frequent_terms_are_selected(page, site):
    open_step(page, site, groups=2, query="computer OR software OR program")
    expect(page.locator(".cards")).not_to_contain_text("computer")
    page.keyboard.press("2")
    page.get_by_text("Options", exact=True).click()
    page.get_by_role("link", name="Most frequent").click()
    expect(page.locator(".card").first).to_contain_text("computer")
    expect(page.locator(".card :checked")).to_have_count(1)


def test_a_named_session_is_listed_and_resumed(page, site):
    first = open_step(page, site)
    page.get_by_text("Session · 1 step").click()
    page.get_by_label("Name of this session").fill("<b>Reading</b> list")
    page.keyboard.press("Enter")
    expect(page.get_by_text("<b>Reading</b> list · 1 step")).to_be_visible()
    page.get_by_role("link", name="Shelf").click()
    page.get_by_role("link", name="<b>Reading</b> list").click()
    expect(page).to_have_url(f"/steps/{first['id']}")


def test_a_step_downloads_as_csv(page, site):
    step = open_step(page, site)
    with page.expect_download() as download:
        page.evaluate("url => location.assign(url)", f"/steps/{step['id']}/export")
    with download.value.path().open(encoding="utf-8-sig") as file:
        assert len({row["id"] for row in csv.DictReader(file)}) == 120


def test_a_narrow_dark_screen_has_no_horizontal_overflow(page, site):
    page.set_viewport_size({"width": 380, "height": 740})
    page.emulate_media(color_scheme="dark")
    open_step(page, site)
    assert page.evaluate("document.documentElement.scrollWidth") <= 380
    assert_accessible(page)


def test_every_step_of_a_trail_with_long_names_stays_legible(page, site):
    step = open_step(page, site)
    for _ in range(3):
        site.call_api("PUT", f"/steps/{step['id']}/clusters/0/name", {"name": "A very long name " * 5})
        gathered = site.call_api("POST", f"/steps/{step['id']}/gather", {"clusters": [0, 1, 2]})
        step = site.wait_for_step(gathered["id"])
    page.goto(f"/steps/{step['id']}")
    links = locate_trail_links(page)
    expect(links).to_have_count(4)
    for link in links.all()[1:]:
        assert link.locator("bdi").bounding_box()["width"] > 80
        assert link.evaluate("link => link.scrollWidth <= link.clientWidth")
