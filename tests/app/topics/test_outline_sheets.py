"""Exporting the outline, editing it as a spreadsheet would, and applying it."""

import csv
import io

from django.core.files.uploadedfile import SimpleUploadedFile

from scattergather.documents.services.access import Role
from scattergather.topics.services.outline_sheets.conversions import is_automatic_conversion
from tests.app.factories import read_content
from tests.app.tree_factories import (
    BREAD,
    COMETS,
    FOOD,
    FOOTBALL,
    GALAXIES,
    GOALKEEPERS,
    SKY,
    SOUP,
    TRANSFERS,
    TreeClient,
    create_member,
    create_sample_tree,
)


def export_rows(tree_client):
    text = read_content(tree_client.get("/outline")).decode("utf-8-sig")
    return {int(row["Id"]): row for row in csv.DictReader(io.StringIO(text, newline=""))}


def encode_rows(rows, encoding="utf-8", **dialect):
    text, rows = io.StringIO(), list(rows)
    writer = csv.DictWriter(text, rows[0], **dialect)
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue().encode(encoding, "replace")


def upload(tree_client, content, status=200):
    file = SimpleUploadedFile("outline", content)
    response = tree_client.person.api_client.post(f"/api/v1{tree_client.path}/outline", {"file": file})
    assert response.status_code == status, response.text
    return response.json() if status == 200 else response.text


def list_cells(changes):
    return [(change["topic"], change["column"]) for change in changes]


def test_an_edited_outline_is_one_operation_that_retains_ids_and_uris(tree_client):
    before, rows = tree_client.get_topics(), export_rows(tree_client)
    rows[SKY] |= {"Name": "Astronomy", "Scope note": "Two\r\nlines", "Status": "Ratified"}
    rows[COMETS] |= {"Parent": "small bodies", "Alternative labels": "Ice; Snowballs", "Notation": "1.10"}
    rows[SOUP]["Merge into"] = "Bread"
    rows[BREAD]["Merge into"] = "Food"
    rows[GOALKEEPERS]["Status"] = "retired"
    del rows[TRANSFERS]
    content = encode_rows(
        [*rows.values(), {"Name": "Small bodies", "Parent": "Astronomy", "Scope note": "New."}]
    )
    preview = upload(tree_client, content)
    assert tree_client.get_topics() == before
    assert (len(preview["changes"]), list_cells(preview["missing"])) == (11, [(TRANSFERS, "missing")])

    (added,) = tree_client.apply_edit("apply_outline", errand=preview["errand"])["added"]
    after = tree_client.get_topics()
    assert all(after[key]["uri"] == topic["uri"] for key, topic in before.items())
    assert (after[SKY]["label"], after[SKY]["scope_notes"]) == ("Astronomy", {"en": "Two\nlines"})
    assert [after[key]["parent"] for key in (GALAXIES, added, COMETS)] == [SKY, SKY, added]
    assert (after[COMETS]["alt_labels"], after[COMETS]["notation"]) == ({"en": ["Ice", "Snowballs"]}, "1.10")
    assert [after[key]["successor"] for key in (SOUP, BREAD, GOALKEEPERS)] == [FOOD, FOOD, FOOTBALL]
    assert (after[SKY]["status"], after[TRANSFERS]["status"]) == ("ratified", "proposed")

    repeated = upload(tree_client, content)
    assert (repeated["changes"], repeated["conflicts"], repeated["warnings"]) == ([], [], [])
    tree_client.post("/undo")
    assert tree_client.get_topics() == before


def test_later_edits_are_retained_unless_their_conflict_is_overwritten(collection, tree, tree_client):
    rows, colleague = (
        export_rows(tree_client),
        TreeClient(create_member(collection, "di", Role.CURATOR), tree.pk),
    )
    for topic, label in ((COMETS, "Ice"), (BREAD, "Loaves"), (SOUP, "Broth"), (SKY, "Space")):
        colleague.apply_edit("rename", topic=topic, label=label)
    colleague.apply_edit("file", documents=[100], topic=TRANSFERS)
    colleague.apply_edit("retire", topic=GALAXIES)
    colleague.apply_edit("add", label="Cake", parent=FOOD)
    for topic in (COMETS, BREAD, SOUP, GALAXIES):
        rows[topic]["Name"] += "!"
    rows[SKY]["Scope note"] = "Above."
    del rows[TRANSFERS], rows[GOALKEEPERS]
    preview = upload(tree_client, encode_rows(rows.values()))
    assert list_cells(preview["changes"]) == [(SKY, "note")]
    assert list_cells(preview["conflicts"]) == [
        (COMETS, "name"),
        (BREAD, "name"),
        (SOUP, "name"),
        (TRANSFERS, "missing"),
    ]
    assert (preview["conflicts"][0]["current"], preview["conflicts"][0]["conflict"]["author"]) == (
        "Ice",
        "di",
    )
    assert "“Galaxies” has left the tree" in preview["warnings"][0]
    page = tree_client.person.browser.get(f"/trees/{tree.pk}/spreadsheet/{preview['errand']}").text
    assert "di: Renamed “Comets” to “Ice”" in page

    colleague.apply_edit("rename", topic=SOUP, label="Stew")
    keys = [conflict["key"] for conflict in preview["conflicts"][1:3]]
    tree_client.apply_edit("apply_outline", errand=preview["errand"], overwrite=keys, retire_missing=True)
    labels = [topic["label"] for topic in tree_client.get_topics().values() if topic["status"] != "retired"]
    assert labels == ["Space", "Ice", "Food", "Bread!", "Stew", "Cake", "Football", "Transfers"]


def test_a_file_that_was_only_opened_and_saved_changes_nothing(tree_client):
    labels = {SKY: "007", COMETS: "=SUM(A1)", GALAXIES: "Dvořák, “Łódź”", FOOD: "Bread", SOUP: "1-2"}
    reviews = [
        {"topic": topic, "label": label, "scope_note": '-a; "b"\n\nc'} for topic, label in labels.items()
    ]
    tree_client.apply_edit("review", reviews=reviews)
    rows = list(export_rows(tree_client).values())
    conversions = {"007": "7", "1-2": "02-Jan"}
    converted = [{key: conversions.get(cell, cell) for key, cell in row.items()} for row in rows]
    for content in (
        read_content(tree_client.get("/outline?format=xlsx")),
        encode_rows(rows, "utf-16", delimiter="\t"),
        b"sep=;\r\n" + encode_rows(converted, "cp1252", delimiter=";"),
        encode_rows(dict(reversed((row | {"Id": row["Id"] + ".0"}).items())) for row in rows),
    ):
        preview = upload(tree_client, content)
        assert (preview["changes"], preview["missing"], preview["warnings"]) == ([], [], [])
        assert not preview["is_reordered"]


def test_sorted_rows_reorder_the_tree_only_on_request(tree_client):
    order = list(tree_client.get_topics())
    preview = upload(
        tree_client, encode_rows(sorted(export_rows(tree_client).values(), key=lambda row: row["Name"]))
    )
    assert (
        preview["is_reordered"]
        and not tree_client.apply_edit("apply_outline", errand=preview["errand"])["summary"]
    )
    tree_client.apply_edit("apply_outline", errand=preview["errand"], reorder=True)
    assert list(tree_client.get_topics()) == order[3:] + order[:3]


def test_an_invalid_file_is_rejected_with_its_row(collection, tree_client):
    rows = export_rows(tree_client)
    for cells, message in [
        ({"Id": "1"}, "Rows 2 and 3 both have the Id 1"),
        ({"Id": "99"}, "Row 3: The outline had no topic with the Id 99"),
        ({"URI": rows[SOUP]["URI"]}, "is not that of topic 2"),
        ({"Name": ""}, "Row 3: Give a name"),
        ({"Parent": "Nowhere"}, "Row 3: No topic is called"),
        ({"Status": "done"}, "Row 3: The status must be"),
    ]:
        assert message in upload(
            tree_client, encode_rows((rows | {COMETS: rows[COMETS] | cells}).values()), 400
        )
    assert "no row of headings" in upload(tree_client, b"\0\1", 400)
    other_client = TreeClient(tree_client.person, create_sample_tree(collection, "Other").pk)
    assert "was exported from tree" in upload(other_client, encode_rows(rows.values()), 400)

    rows[SKY]["Parent"] = "Comets"
    preview = upload(tree_client, encode_rows(rows.values()))
    assert "beneath itself" in preview["obstacle"]
    tree_client.apply_edit("apply_outline", 409, errand=preview["errand"])
    assert "cannot be told" in upload(tree_client, b"Id,Name\n1,Space\n")["warnings"][0]


def test_conversions_are_distinguished_from_edits():
    conversions = [
        ("1.10", "1.1"),
        ("1.5", "1,5"),
        ("1234567890123", "1.23457E+12"),
        ("1.2.3", "01.02.2003"),
        ("3/4", "2027-03-04"),
        ("2024-03-04", "45355"),
        ("SEPT2", "2-Sep"),
        ("true", "TRUE"),
        ("Café", "CafÃ©"),
        ("語音", "??"),
        ("Łódź", "Lódz"),
    ]
    edits = [
        ("1.1", "1.10"),
        ("7", "007"),
        ("1.2", "1.2.1"),
        ("Café", "Cafe"),
        ("語音", "AI"),
        ("1.2", "1.3"),
    ]
    assert [pair for pair in conversions + edits if is_automatic_conversion(*pair)] == conversions
