"""Files that are one document each, and mail."""

import io
import shutil
import zipfile

import pypdfium2
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scattergather.readers import split_passages

MESSAGE = (
    "From: =?utf-8?q?Ad=C3=A8le?= <a@example.org>\nSubject: {}\nDate: Tue, 5 Mar 2024 10:00:00 +0100\n"
    "Message-ID: <{}@example.org>\nContent-Type: text/{}; charset=iso-8859-1\n"
    "Content-Transfer-Encoding: quoted-printable\n\n{}\n"
)


def build_pdf(text):
    content = f"BT /F 30 Tf 20 40 Td ({text}) Tj ET"
    return (
        "%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n2 0 obj<</Type/Pages/Kids[3 0 R]/"
        "Count 1>>endobj\n"
        "3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 400 100]/Contents 4 0 R"
        "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>endobj\n"
        f"4 0 obj<</Length {len(content)}>>stream\n{content}\nendstream endobj\ntrailer<</Root 1 0 R>>\n%%EOF"
    ).encode()


def build_scanned_pdf(text):
    document = pypdfium2.PdfDocument.new()
    image = pypdfium2.PdfImage.new(document)
    image.set_bitmap(pypdfium2.PdfDocument(build_pdf(text))[0].render(scale=2))
    image.set_matrix(pypdfium2.PdfMatrix().scale(400, 100))
    page = document.new_page(400, 100)
    page.insert_obj(image)
    page.gen_content()
    buffer = io.BytesIO()
    document.save(buffer)
    return buffer.getvalue()


@pytest.mark.parametrize(
    "text",
    [
        "Rivers\n\nSalmon return, each spring.\nThey climb, and they spawn.\nThen, they die.",
        "To: All staff\nFrom: The director\nSubject: Parking\n\nThe car park is closed.",
        "Notes\n" + "We read this paper closely. " * 9 + "\n@book{k, title={Rivers}}",
        "[Applause] Thank you.\n\tIndented line.\n\tAnother.",
    ],
)
def test_plain_text_is_one_document(text, read_file):
    record = read_file(text, "notes.txt").single_record

    assert (record.title, record.text) == (text.split("\n")[0], text)


def test_markdown_front_matter_sets_fields(read_file):
    record = read_file(
        "---\ntitle: Rivers\ntags: [fish, water]\ndate: 2024-03-05\n---\nSalmon return.", "a.md"
    ).single_record

    assert (record.title, record.text) == ("Rivers", "Salmon return.")
    assert record.metadata == {"subjects": ["fish", "water"], "date": "2024-03-05"}


def test_html_main_text_is_extracted(read_file):
    article_text = "Salmon return each spring to the rivers where they hatched, and climb the falls. " * 6
    record = read_file(
        '<!doctype html><html lang="en"><title>Rivers</title><meta name="author" content="Ada Byron">'
        '<script>var x</script><nav><a href="/">Menu</a></nav><article>'
        f"<p>{article_text}</p></article></html>"
    ).single_record

    assert (record.title, record.text) == ("Rivers", article_text.strip())
    assert record.metadata == {"authors": ["Ada Byron"], "language": "en"}


def test_docx_includes_tables_and_text_boxes_once(read_file):
    format_paragraph = "<p><r><t>{}</t></r></p>".format
    choices = f"<Choice>{format_paragraph('Box')}</Choice><Fallback>{format_paragraph('Box')}</Fallback>"
    box = f"<p><AlternateContent>{choices}</AlternateContent></p>"
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("[Content_Types].xml", "<Types/>")
        body = f"{format_paragraph('Rivers')}<tbl><tr><tc>{format_paragraph('Cell')}</tc></tr></tbl>{box}"
        archive.writestr("word/document.xml", f'<document xmlns="urn:w"><body>{body}</body></document>')
    record = read_file(buffer.getvalue()).single_record

    assert (record.title, record.text) == ("Rivers", "Rivers\n\nCell\n\nBox")


def test_pdf_text_is_extracted(read_file):
    assert read_file(build_pdf("Salmon return")).single_record.text == "Salmon return"


def test_corrupt_pdf_is_rejected(read_file):
    assert "damaged" in read_file(b"%PDF-1.4\nnothing").reasons


def test_scanned_pdf_uses_tesseract_if_installed(read_file):
    result = read_file(build_scanned_pdf("Salmon return"))

    assert result.single_record.text == ("Salmon return" if shutil.which("tesseract") else "")


def test_scanned_pdf_warns_without_tesseract(read_file, monkeypatch):
    monkeypatch.setenv("PATH", "")
    result = read_file(build_scanned_pdf("Salmon return"))

    assert result.single_record.text == ""
    assert "has no text. Install Tesseract" in result.messages


@pytest.mark.parametrize(
    ("kind", "body"), [("plain", "Caf=E9 news"), ("html", "<style>p{}</style><p>Caf=E9 <b>news")]
)
def test_mail_message_is_decoded(kind, body, read_file):
    record = read_file(MESSAGE.format("Grüße", "m1", kind, body)).single_record

    assert (record.id, record.title, record.text) == ("m1@example.org", "Grüße", "Café news")
    assert (record.metadata["authors"], record.metadata["date"]) == (["Adèle"], "2024-03-05")


def test_mbox_is_not_split_at_from_in_body(read_file):
    body = "Hello.\n\nFrom 9:00 we are open.\nNote: bring a pen.\n>From here too."
    mailbox = "".join(
        "From a@example.org Tue Mar  5 10:00:00 "
        f"2024\n{MESSAGE.format(message_id, message_id, 'plain', body)}\n"
        for message_id in "ab"
    )

    assert [record.text for record in read_file(mailbox).records] == [body.replace(">", "")] * 2


def test_passages_reference_parent_document(read_file):
    paragraphs = [f"{word} " * 129 + "end." for word in ("river", "glass")]
    first, second = read_file("\n\n".join([*paragraphs, "A short tail."]), "a.txt", passages=True).records

    assert (first.text, second.text) == (paragraphs[0], paragraphs[1] + "\n\nA short tail.")
    assert second.id == f"{second.metadata['passage_of']}#2"
    assert second.metadata["passage_of"].endswith("a.txt")


def test_split_passages_handles_unspaced_text():
    assert len(split_passages("河里的鲑鱼每年春天都会回来。" * 200)) > 5


@given(
    st.lists(st.sampled_from(["word ", "end. ", "\n", "\n\n"]), max_size=80).map("".join), st.integers(1, 9)
)
def test_split_passages_preserves_words_and_min_length(text, min_words):
    passages = split_passages(text, min_words)

    assert " ".join(passages).split() == text.split()
    assert len(passages) < 2 or all(len(passage.split()) >= min_words for passage in passages)
