import csv
import unicodedata

import pytest

from tests.shared_data import TEST_DATA_DIRECTORY, get_shared_path, load_shared_corpus

# Files whose title in expected.tsv keeps markup or omits a section number.
TITLE_OVERRIDES = {
    "bibtex/jab_complex.bib": "The postcranial anatomy of Procolophon (Parareptilia: Procolophonidae) "
    "and its implications for the origin of turtles",
    "marc21/pymarc_testunimarc.dat": "L'altra faccia della spirale",
    "pdf/mid_test.pdf": "1 Introduction",
}


def load_expected_files():
    manifest_path = TEST_DATA_DIRECTORY / "formats/expected.tsv"
    if not manifest_path.exists():
        return [{"path": "expected.tsv"}]
    with manifest_path.open(encoding="utf-8") as lines:
        rows = csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE)
        return [row for row in rows if row["format"] != "skos"]


def normalize_title(title):
    return unicodedata.normalize("NFC", " ".join(title.split())).rstrip(" /:,.")


@pytest.mark.parametrize("listed", load_expected_files(), ids=lambda listed: listed["path"])
def test_real_export_has_expected_count_and_first_title(listed, read_paths, monkeypatch):
    monkeypatch.setenv("PATH", "")  # Disable OCR, which is slow and tested separately.
    result = read_paths([get_shared_path(f"formats/{listed['path']}")])

    assert len(result.records) == int(listed["records"] or 0)
    assert ("password" in result.reasons) if "reject" in listed["remark"] else not result.rejections
    if title := TITLE_OVERRIDES.get(listed["path"], listed["first_title"]):
        assert normalize_title(result.titles[0]) == normalize_title(title)


@pytest.mark.parametrize("name", ["bbc", "ambient", "german-news"])
def test_corpus_round_trips(name, read_paths):
    result = read_paths([get_shared_path(f"corpora/{name}.jsonl.gz")])

    documents = [
        {"id": key, "title": title, "text": text, **metadata}
        for key, title, text, metadata in result.documents
    ]
    for document in documents:
        for field in ("title", "text"):
            document[field] = document.pop(f"{field}_as_written", document[field])
    assert documents == load_shared_corpus(name)
