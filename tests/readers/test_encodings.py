import pytest

from scattergather.readers.encodings import decode_bytes
from scattergather.readers.files import HEAD_BYTES
from tests.shared_data import get_shared_path

POLISH = "Żółte łodzie płyną w dół rzeki, a właściciel śluzy liczy je każdego dnia"
SAMPLES = [
    ("cp1250", POLISH),
    ("iso8859-2", POLISH),
    ("cp1250", "Knihovna v létě půjčuje dětem příběhy o řekách a městech"),
    ("cp1254", "Kütüphane çalışanları yağmurlu günlerde öğrencilere kitap dağıtıyor"),
    ("cp1257", "Mokiniai šiandien skaitė knygą apie ežerus ir upių žuvis"),
    ("cp1252", "The council spent £20m on the bridge, and £3 on each ticket"),
    ("cp932", "図書館の資料を分類して検索する方法について"),
    ("euc-jp", "図書館の資料を分類して検索する方法について"),
    ("gbk", "图书馆的资料分类与检索方法研究"),
    ("utf-8", "é"),
    ("utf-8-sig", "é"),
    ("utf-16", "é"),
]


@pytest.mark.parametrize(("encoding", "text"), SAMPLES)
def test_encoding_detection_is_consistent_across_formats(encoding, text, read_file):
    assert decode_bytes(text.encode(encoding)) == text
    assert read_file(
        f"id,text\n1,{text.replace(',', '')}\n".encode(encoding)
    ).single_record.text == text.replace(",", "")
    if encoding != "utf-16":
        headers = b"From: a@example.org\nTo: b@example.org\nSubject: Notes\nMessage-ID: <1@example.org>\n\n"
        assert read_file(headers + text.encode(encoding), "notes.eml").single_record.text == text


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("cp1250-pl", "Łąki i pastwiska"),
        ("cp1250-cs", "Včelaři sčítají ztráty"),
        ("cp1254-tr", "İstanbul'da ulaşım"),
        ("cp1257-lt", "Bibliotekos šventė"),
    ],
)
def test_windows_code_pages_are_detected(name, expected, read_file):
    assert expected in read_file(get_shared_path(f"cases/{name}.csv").read_bytes()).titles


@pytest.mark.parametrize("character", ["é", "語", "😀"])
@pytest.mark.parametrize("offset", [HEAD_BYTES - 20_000, HEAD_BYTES - 2, HEAD_BYTES - 1, 2 * HEAD_BYTES - 1])
def test_first_multibyte_character_is_decoded_at_any_offset(character, offset, read_file):
    prefix = ("id,text\n1," + "plain " * offset)[: offset - 3] + "\n2,"
    assert read_file(f"{prefix}{character}\n".encode()).records[1].text == character
