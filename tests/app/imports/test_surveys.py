"""Changing the choice of a survey's questions, and updating what version 0.1 stored."""

import json

import pytest

from scattergather.documents.services.collections import create_collection
from scattergather.imports.models import Import
from tests.app.factories import run_jobs
from tests.app.imports.test_corrections import preview_files, start_import
from tests.app.imports.test_matching import _skip_indexing, import_files, list_documents  # noqa: F401
from tests.readers.survey_samples import (
    CHANGES,
    LIKES,
    RESPONSES,
    build_csv,
    build_google_form,
    build_qualtrics_rows,
)
from tests.readers.test_mixed_xml import TEI

FORM = {"form.csv": build_google_form().encode()}
STORY_TIME = RESPONSES[2][1]
# Each file, one document that commit 81ad2ce stored for it, and that document's current title and text.
LEGACY_IMPORTS = {
    "form.csv": (
        build_google_form(),
        {"id": "fc17b3033c99248f", "text": STORY_TIME, "date": "2025"},
        ("", STORY_TIME),
    ),
    "qualtrics.csv": (
        build_csv(build_qualtrics_rows()),
        {"id": "99a3f2a6b5dec831", "title": RESPONSES[3][2], "text": RESPONSES[3][1], "q1": "Once a week"},
        ("", "\n\n".join(RESPONSES[3][1:])),
    ),
    "table.csv": (
        "TI,AU,ID,UT\nOwls,Byron A,VOLES,WOS:1\nBats,Byron A,VOLES,WOS:2\n",
        {"id": "VOLES~fad828dc53fe", "title": "Bats", "au": "Byron A", "ut": "WOS:2"},
        ("Bats", ""),
    ),
    "markup.csv": (
        "text,date\n<p><b>Owls</b> hunt voles.</p>,2025/03/14 2:05:11 PM EST\n",
        {"id": "468f7d89b323b4ec", "text": "<p><b>Owls</b> hunt voles.</p>", "date": "2025"},
        ("", "Owls hunt voles."),
    ),
    "math.bib": (
        r"@book{ref1, title={Half is $\frac{1}{2}$}}",
        {"id": "2f96cd4c15f7427d", "title": "Half is 12"},
        ("Half is 1/2", ""),
    ),
    "letter.xml": (
        TEI.format("One"),
        {"id": "3c96f1ec197571e0", "text": "Dear Sir, the engine works.Yours"},
        ("One: a letter", "Dear Sir, the engine works.\n\nYours"),
    ),
}


@pytest.fixture
def empty_collection(owner):
    return create_collection(owner.user, "Shelf")


def list_texts(collection):
    return sorted(text for _, _, text, _ in list_documents(collection))


def test_each_choice_of_questions_replaces_the_last(empty_collection):
    import_files(empty_collection, FORM)
    documents = list_documents(empty_collection)

    assert import_files(empty_collection, FORM, text_fields=[CHANGES]) == {"updated": 4}
    assert list_texts(empty_collection) == sorted(response[2] for response in RESPONSES)

    import_files(empty_collection, FORM, separate_answers=True)
    assert list_texts(empty_collection) == sorted(
        filter(None, (text for row in RESPONSES for text in row[1:]))
    )
    assert import_files(empty_collection, FORM) == {"unchanged": 7}  # The choice is remembered.

    import_files(empty_collection, FORM, text_fields=[LIKES, CHANGES])
    assert list_documents(empty_collection) == documents


def test_api_lists_the_open_questions_and_separates_their_answers(owner, empty_collection):
    draft = preview_files(owner, FORM)
    [file] = draft["preview"]["files"]
    assert file["open_questions"] == file["text_fields"] == [LIKES.lower(), CHANGES.lower()]

    owner.call_api("PUT", f"/imports/{draft['id']}/files/{file['key']}", {"separate_answers": True})
    run_jobs()

    assert start_import(owner, draft)["added"] == 7


@pytest.mark.parametrize("name", LEGACY_IMPORTS)
def test_document_stored_by_version_0_1_is_updated(name, empty_collection):
    content, legacy_document, expected_content = LEGACY_IMPORTS[name]
    import_files(
        empty_collection, {"old.json": json.dumps([legacy_document | {"decision": "keep"}]).encode()}
    )

    empty_collection.get_documents().update(text=legacy_document.get("text", ""), fingerprint=0)
    Import.objects.update(options={})

    counts = import_files(empty_collection, {name: content.encode()})

    _, title, text, metadata = list_documents(empty_collection)[0]
    assert (counts["updated"], (title, text)) == (1, expected_content)
    assert metadata["decision"] == "keep"
    assert metadata.keys().isdisjoint({"q1", "au"})
    assert import_files(empty_collection, {name: content.encode()}) == {"unchanged": sum(counts.values())}
