import json

import compressed_rtf
import pytest

from scattergather.readers import limits
from tests.readers.office_samples import (
    build_epub,
    build_msg,
    build_odt,
    build_pptx,
    build_slack_files,
    build_zip,
)

SUBJECT, HEADERS, BODY, RTF_BODY, HTML_BODY, MESSAGE_ID = 0x37, 0x7D, 0x1000, 0x1009, 0x1013, 0x1035
RTF = (
    r"{\rtf1\ansi\ansicpg1251{\fonttbl{\f0 Arial;}}{\info{\author Ada Byron}{\creatim\yr2020\mo3\dy5}}"
    r"\'d1\'ee\'e2\'fb\par Owls \u8212? hunt{\pict " + f"{'0f' * 64}\n" * 3 + r"}\par}"
)


def test_presentation_has_slides_notes_groups_and_tables(read_file):
    record = read_file(build_pptx()).single_record

    assert record.title == "Night birds"
    assert record.text.split("\n\n") == ["Night birds", "Owls hunt", "Mention voles", "Grouped", "Barn Tawny"]


def test_opendocument_text_omits_deletions_and_comments(read_file):
    body = """<tracked-changes><p>Deleted</p></tracked-changes><h>Night birds</h>
        <p>Owls<s c="999999999"/><span>hu</span>nt<annotation><p>Really?</p></annotation> voles.</p>
        <table><table-cell><p>Barn</p></table-cell></table>"""
    metadata = """<d><meta><initial-creator>Ada Byron</initial-creator>
        <creation-date>2020-03-05T10:00:00</creation-date></meta></d>"""

    record = read_file(build_odt(body, {"meta.xml": metadata})).single_record

    assert (record.title, record.text) == ("Night birds", "Night birds\n\nOwls hunt voles.\n\nBarn")
    assert record.metadata == {"authors": ["Ada Byron"], "date": "2020-03-05"}


def test_book_follows_its_spine(read_file):
    record = read_file(build_epub()).single_record

    assert (record.title, record.text) == ("Night birds", "Owls hunt.\n\nNightjars churr — é.")
    assert record.metadata["authors"] == ["Ada Byron"]


def test_rtf_uses_its_code_page_and_properties(read_file):
    record = read_file(RTF).single_record

    assert record.text == "Совы\n\nOwls — hunt"
    assert record.metadata == {"authors": ["Ada Byron"], "date": "2020-03-05"}


@pytest.mark.parametrize(
    "body",
    [
        {BODY: "Owls hunt.\r\n"},
        {HTML_BODY: b"<html><body><p>Owls <b>hunt</b>.</p></body></html>"},
        {RTF_BODY: compressed_rtf.compress(rb"{\rtf1\ansi Owls {\b hunt}.\par}")},
    ],
    ids=["plain", "html", "rtf"],
)
def test_outlook_message_has_a_body_in_any_form(body, read_file):
    record = read_file(
        build_msg({SUBJECT: "Night birds", MESSAGE_ID: "<1@example.org>", **body})
    ).single_record

    assert (record.id, record.title, record.text) == ("1@example.org", "Night birds", "Owls hunt.")


def test_outlook_message_equals_its_eml(read_file):
    headers = "From: Ada Byron <ada@example.org>\nDate: Thu, 5 Mar 2020 10:00:00 +0100\n"
    headers += "Message-ID: <1@example.org>\n"

    message = read_file(build_msg({SUBJECT: "Night birds", HEADERS: headers, BODY: "Owls hunt."}))

    assert message.documents == read_file(f"{headers}Subject: Night birds\n\nOwls hunt.").documents


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (build_odt("", {"META-INF/manifest.xml": "<m><encryption-data/></m>"}), "password"),
        (build_epub({"META-INF/encryption.xml": '<e><CipherReference URI="book/z.xhtml"/></e>'}), "DRM"),
        (build_odt("<span>" * 300 + "</span>" * 300), "depth"),
        (r"{\rtf1" + "{" * 300, "nested more deeply"),
        (build_msg({SUBJECT: "Night birds"})[:1200], "damaged"),
    ],
    ids=["password", "drm", "deep-odt", "deep-rtf", "truncated-msg"],
)
def test_unreadable_file_is_rejected_with_its_reason(content, reason, read_file):
    result = read_file(content, "file.msg")

    assert not result.records
    assert reason in result.reasons


@pytest.mark.parametrize(
    ("limit", "build_content"),
    [
        ("MAX_DOCUMENT_MARKUP_BYTES", build_pptx),
        ("MAX_DOCUMENT_MARKUP_BYTES", lambda: build_odt("<p>Owls</p>" * 200)),
        ("MAX_DOCUMENT_MARKUP_BYTES", lambda: build_epub({"book/z.xhtml": "Owls " * 400})),
        ("MAX_RTF_CHARACTERS", lambda: r"{\rtf1 " + "Owls " * 400 + "}"),
        ("MAX_MESSAGE_BYTES", lambda: build_msg({BODY: "Owls"})),
    ],
)
def test_file_past_a_size_limit_is_rejected(limit, build_content, read_file, monkeypatch):
    monkeypatch.setattr(limits, limit, 1000)

    assert "limit" in read_file(build_content()).reasons


def test_entities_in_a_package_are_not_expanded(read_file):
    content = '<!DOCTYPE d [<!ENTITY e "expanded">]><d><body><p>Owls &e;</p></body></d>'

    assert read_file(build_odt("", {"content.xml": content})).single_record.text == "Owls"


@pytest.mark.parametrize("is_zipped", [True, False])
def test_slack_export_resolves_names_and_reports_what_it_skips(is_zipped, read_paths, tmp_path):
    files = {"export.zip": build_zip(build_slack_files())} if is_zipped else build_slack_files()
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(content if is_zipped else content.encode())

    result = read_paths([tmp_path])

    assert [(record.id, record.metadata["authors"], record.text) for record in result.records] == [
        ("garden/1741946500.000200", ["Ada Byron"], "@mary the owl box <b> is in #garden"),
        ("garden/1741946600.000300", ["Camera"], "Motion at the box"),
    ]
    assert len(result.notices) == 4


def test_users_file_of_another_program_is_imported(read_file):
    assert read_file('[{"id": "U100", "title": "Clerk"}]', "users.json").titles == ["Clerk"]


@pytest.mark.parametrize("encoding", ["iso-8859-2", "utf-8", "utf-16"])
def test_epub_chapter_is_unicode_or_in_its_declared_encoding(read_file, encoding):
    chapter = '<?xml version="1.0" encoding="iso-8859-2"?><html><body>Łąki</body></html>'.encode(encoding)

    assert read_file(build_epub({"book/z.xhtml": chapter})).single_record.text.startswith("Łąki")


def test_rtf_footnote_is_kept(read_file):
    markup = r"{\rtf1 Owls hunt.{\footnote\pard At night.}\par Bats too.}"

    assert read_file(markup).single_record.text == "Owls hunt.\n\nAt night.\n\nBats too."


def test_message_with_a_truncated_body_is_rejected(read_file):
    result = read_file(build_msg({BODY: "Owls hunt. " * 100})[:-1024], "file.msg")

    assert not result.records
    assert "damaged" in result.reasons


def test_slack_message_without_text_uses_its_blocks(read_file):
    blocks = [{"text": {"text": "Build failed"}}, {"elements": [{"text": "on main"}]}]
    message = {"type": "message", "ts": "1709290005.000100", "text": "", "blocks": blocks}

    assert read_file(json.dumps([message]), "2024-03-01.json").single_record.text == "Build failed\n\non main"
