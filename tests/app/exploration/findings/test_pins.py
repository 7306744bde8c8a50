import lxml.html
import pytest
from django.core.management import call_command
from django.test import Client

from scattergather.exploration.findings.services import pins
from tests import samples
from tests.app.factories import import_bytes, read_content, start_step

SECRET = "zanzibar"


def add_pin(owner, step, status=200, **body):
    return owner.call_api(
        "POST", f"/sessions/{step.session_id}/pins", {"step": step.pk, **body}, status=status
    )


def export_findings(browser, step):
    return read_content(browser.get(f"/sessions/{step.session_id}/findings/export")).decode()


def test_the_export_holds_the_pins_in_order_and_only_their_steps(owner, step):
    owner.call_api("POST", f"/steps/{step.pk}/filter", {"query": SECRET})
    owner.call_api("POST", "/collections/shelf/notes", {"ids": ["doc-0"], "text": SECRET, "shared": True})
    owner.call_api(
        "PATCH", f"/sessions/{step.session_id}/findings", {"title": "Sky", "introduction": "First."}
    )
    add_pin(owner, step, analysis={"kind": "quotation", "number": 0}, heading="Quoted")
    removed = add_pin(owner, step, analysis={"kind": "overview"})
    text = add_pin(owner, step, heading="<b>Mine</b>", text="One\n\nTwo")
    add_pin(owner, step, analysis={"kind": "table", "field": "shelf"}, position=0)
    owner.call_api("DELETE", f"/pins/{removed['id']}", status=204)
    assert owner.call_api("PATCH", f"/pins/{text['id']}", {"position": 1})["position"] == 1
    html = export_findings(owner.browser, step)
    headings = [heading.text_content() for heading in lxml.html.fromstring(html).iter("h1", "h2")]
    assert headings == ["Sky", "The groups by shelf", "<b>Mine</b>", "Quoted", "Appendix: how this was made"]
    assert html.count("It is about") == 1 and "Explore everything" in html and SECRET not in html


def test_pinning_the_default_page_gives_its_sections(owner, step):
    owner.call_api("POST", f"/steps/{step.pk}/pins/default")
    default_page = read_content(owner.browser.get(f"/steps/{step.pk}/export?format=html")).decode()
    default_sections, pinned_sections = (
        [section.text_content() for section in lxml.html.fromstring(html).iter("section")]
        for html in (default_page, export_findings(owner.browser, step))
    )
    assert pinned_sections[:-1] == default_sections[1:-1]


def test_no_pin_or_export_shows_a_withdrawn_document(owner, collection):
    records = [
        {
            "id": f"secret-{index}",
            "title": f"{SECRET} {index}",
            "text": f"{SECRET} comet {word}.",
            "year": 2009,
            "shelf": SECRET,
        }
        for index, word in enumerate(
            ["astronomy", "telescope", "orbit", "tail", "nucleus", "ice", "dust", "galaxy", "spiral", "halo"]
            * 2
        )
    ]
    import_bytes(collection, samples.to_json_lines(records))
    step = start_step(owner.user, collection, groups=5)
    owner.call_api("POST", f"/steps/{step.pk}/pins/default")
    for analysis in (
        {"kind": "quotation", "number": 120},
        {"kind": "trends", "terms": [SECRET, "comet"]},
        {"kind": "reading", "documents": {"query": SECRET}},
        {"kind": "comparison", "documents": {"since": 2009}},
        {"kind": "comparison", "documents": {"query": "bread"}, "other": {"fields": {"shelf": [SECRET]}}},
    ):
        add_pin(owner, step, analysis=analysis)
    session_path = f"/sessions/{step.session_id}"
    paths = [
        f"{session_path}/findings",
        f"{session_path}/findings/export",
        f"/steps/{step.pk}/export?format=html",
    ]
    paths += [
        f"/steps/{step.pk}/analyses/{name}" for name in ("groups", "trends", "compare", "table", "reading")
    ]

    def find_leaks():
        responses = {path: owner.browser.get(path) for path in paths}
        responses["pins"] = owner.api_client.get(f"/api/v1{session_path}/pins")
        assert {response.status_code for response in responses.values()} == {200}
        return [
            path for path, response in responses.items() if SECRET in read_content(response).decode().lower()
        ]

    assert len(find_leaks()) == len(paths) + 1
    owner.call_api("POST", "/collections/shelf/withdrawals", {"ids": [record["id"] for record in records]})
    assert find_leaks() == []
    availability = [pin["available"] for pin in owner.call_api("GET", f"{session_path}/pins")[-5:]]
    assert availability == [False, True, False, True, False]


def test_a_guest_sees_no_pin_of_tags_and_cannot_quote_other_documents(owner, collection):
    step = start_step(owner.user, collection, "telescope", groups=2)
    for is_shared in True, False:
        owner.call_api(
            "POST",
            "/collections/shelf/tags",
            {"ids": ["doc-0", "doc-1"], "name": SECRET, "shared": is_shared},
        )
    tag_ids = {tag["shared"]: tag["id"] for tag in owner.call_api("GET", "/collections/shelf/tags")}
    add_pin(owner, step, 400, analysis={"kind": "reading", "documents": {"tags": [tag_ids[False]]}})
    add_pin(owner, step, analysis={"kind": "reading", "documents": {"tags": [tag_ids[True]]}})
    guest = Client()
    link = owner.call_api(
        "POST", f"/sessions/{step.session_id}/links", {"audience": "guests", "role": "explorer"}
    )
    guest.post(link["url"], {"name": "Bo"})
    assert SECRET in export_findings(owner.browser, step) and SECRET not in export_findings(guest, step)
    for number, status in (0, 200), (119, 404):
        form = {"analysis": '{"kind": "quotation"}', "number": number}
        assert guest.post(f"/steps/{step.pk}/pins", form).status_code == status
    assert (
        guest.get(f"/sessions/{step.session_id}/documents?set=q%3Dbread").context["documents"].total_count
        == 0
    )


@pytest.mark.parametrize(
    "body",
    [
        {},
        {"analysis": {"kind": "quotation", "number": 0, "quotation": "Never said."}},
        {"analysis": {"kind": "card"}},
    ],
)
def test_an_empty_or_invalid_pin_is_rejected(owner, step, body):
    add_pin(owner, step, 400, **body)
    assert owner.call_api("GET", f"/sessions/{step.session_id}/pins") == []


def test_the_number_of_pins_is_limited(owner, step, monkeypatch):
    monkeypatch.setattr(pins, "MAX_PIN_COUNT", 1)
    add_pin(owner, step, text="One")
    assert "at most 1" in add_pin(owner, step, 400, text="Two")["detail"]


def test_a_stale_edit_is_rejected(owner, step):
    pin_id = add_pin(owner, step, text="One")["id"]
    page = lxml.html.fromstring(owner.browser.get(f"/sessions/{step.session_id}/findings").text)
    [version] = page.xpath(f"//form[@action='/pins/{pin_id}']/input[@name='expected_version']/@value")
    owner.call_api("PATCH", f"/pins/{pin_id}", {"text": "Two"})
    assert (
        owner.browser.post(f"/pins/{pin_id}", {"text": "Three", "expected_version": version}).status_code
        != 302
    )
    assert owner.call_api("GET", f"/pins/{pin_id}")["text"] == "Two"


def test_the_cluster_command_writes_a_page(tmp_path):
    path = samples.write_json_lines(tmp_path / "records.jsonl", samples.generate_records())
    call_command("cluster", str(path), "--clusters", "4", "--html", str(tmp_path / "findings.html"))
    page = lxml.html.parse(tmp_path / "findings.html").getroot()
    assert len(page.find_class("card-finding")) == 4 and page.find_class("crosstab")
