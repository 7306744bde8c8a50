"""Directories, archives, limits and corrupt files."""

import bz2
import gzip
import io
import json
import lzma
import subprocess
import sys
import tarfile
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scattergather.errors import UserError
from scattergather.readers import limits, list_sources, read_sources

JSON_LINES = "".join(
    json.dumps({"id": at, "text": f"Text {at * 7919 % 10007} é"}) + "\n" for at in range(2000)
).encode()


def build_zip(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def build_tar(content):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        member = tarfile.TarInfo("a")
        member.size = len(content)
        archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


@pytest.mark.parametrize(
    "pack",
    [
        gzip.compress,
        bz2.compress,
        lzma.compress,
        build_tar,
        lambda data: build_zip({"a": build_zip({"b": gzip.compress(data)})}),
    ],
)
def test_compression_does_not_change_documents(pack, read_file):
    assert read_file(pack(JSON_LINES)).documents == read_file(JSON_LINES).documents


def test_directory_and_archive_match_and_skip_ignored_files(tmp_path, read_paths):
    members = {
        "news/sport/1.txt": "Goal",
        "news/.DS_Store": "x",
        "news/__MACOSX/a.txt": "x",
        "news/~$a.docx": "x",
    }
    for name, content in members.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content)
    (tmp_path / "news.zip").write_bytes(build_zip(members))

    for name in ("news", "news.zip"):
        record = read_paths([tmp_path / name]).single_record
        assert (record.text, record.metadata) == ("Goal", {"folder": "news/sport"})
        assert record.id.endswith("news/sport/1.txt")


def test_archive_member_paths_are_not_written_to_disk(read_file, tmp_path):
    result = read_file(build_zip({"../../up.txt": "Up", f"{tmp_path}/absolute.txt": "Absolute"}))

    assert sorted(result.titles) == ["Absolute", "Up"]
    assert not any(".." in key for key in result.ids)
    assert not list(tmp_path.iterdir())


def test_invalid_member_does_not_affect_others(read_file):
    result = read_file(
        build_zip({"a.png": b"\x89PNG\r\n", "b.txt": "Fine", "c.zip": b"PK\x03\x04 broken"}), "all.zip"
    )

    assert result.titles == ["Fine"]
    assert [rejection.where for rejection in result.rejections] == ["all.zip/a.png", "all.zip/c.zip"]


@pytest.mark.parametrize(
    "content", [JSON_LINES, b"id,text\n" + JSON_LINES.translate(None, b'"{}')], ids=["JSON Lines", "CSV"]
)
def test_truncated_gzip_yields_complete_records_and_location(content, read_file):
    compressed = gzip.compress(content)
    result = read_file(compressed[: len(compressed) // 2])

    assert len(result.records) > 500
    assert result.documents == read_file(compressed).documents[: len(result.records)]
    (rejection,) = result.rejections
    assert "cut short" in rejection.reason
    assert rejection.where.endswith(f"after {result.records[-1].where.split(', ')[1]}")


def test_encoding_is_detected_after_long_ascii_prefix(read_file):
    csv_text = "id,text\n" + f"1,{'plain ' * 100_000}\n2,Déjà vu à Orléans\n"

    assert read_file(csv_text.encode("cp1252")).records[1].text == "Déjà vu à Orléans"


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("It cost £20m and then £3 more", "cp1252"),
        ("The café said “no” – it’s £5", "cp1252"),
        ("A naïve model predicts that the air holds 10 µg/m³ of dust at 25°C ± 3 in the summer", "cp1252"),
        ("Основы гидравлики при 25°C", "cp1251"),
        ("圖書館的資料分類與檢索方法研究", "big5"),
        ("It cost £20m at 25°C", "utf-8"),
    ],
)
def test_symbols_do_not_mislead_encoding_detection(text, encoding, read_file):
    assert read_file(f"id,text\n1,{text}\n".encode(encoding)).records[0].text == text


@pytest.mark.parametrize("content", [b"", b" \r\n", b"\xef\xbb\xbf", gzip.compress(b"")], ids=range(4))
def test_empty_file_is_rejected(content, read_file):
    assert read_file(content).reasons == "The file is empty."


def test_missing_path_raises_user_error(tmp_path):
    with pytest.raises(UserError, match="nowhere"):
        list_sources([tmp_path / "nowhere"])


@pytest.mark.parametrize("pack", [gzip.compress, lambda data: build_zip({"a": data})])
def test_decompression_bomb_is_rejected_before_parsing(pack, read_file, monkeypatch):
    monkeypatch.setattr(limits, "RATIO_EXEMPT_BYTES", limits.MB)
    result = read_file(pack(b'{"text": "a"}\n' * 300_000))

    assert not result.records
    assert "unpacks to more than" in result.reasons


def test_archive_depth_limit_is_enforced(read_file):
    compressed = b"Text"
    for _ in range(limits.MAX_ARCHIVE_DEPTH + 1):
        compressed = build_zip({"a": compressed})

    assert "nested" in read_file(compressed).reasons


def test_file_size_limit_is_enforced(read_file, monkeypatch):
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 100)

    assert "larger than the limit" in read_file(JSON_LINES).reasons


@pytest.mark.parametrize(
    ("start", "record"),
    [("id,title\n", "{0[0]},{0}\n"), ("", '{{"title": "{}"}}\n'), ("", "TY  - JOUR\nTI  - {}\nER  - \n")],
)
def test_oversized_record_does_not_affect_others(start, record, read_file, monkeypatch):
    monkeypatch.setattr(limits, "MAX_RECORD_CHARACTERS", 300_000)
    result = read_file(start + "".join(map(record.format, ["a", "b", "c" * 900_000, "d"])))

    assert result.titles == ["a", "b", "d"]
    assert "longer than the limit" in result.reasons


def test_progress_is_monotonic_and_cancellable(tmp_path):
    (tmp_path / "a.gz").write_bytes(gzip.compress(JSON_LINES))
    (tmp_path / "b.txt").write_text("Text")
    calls = []
    list(read_sources(list_sources([tmp_path]), progress=lambda *call: calls.append(call)))

    def cancel_read(done, total):
        raise InterruptedError

    assert calls == sorted(calls)
    assert calls[-1] == (sum(path.stat().st_size for path in tmp_path.iterdir()),) * 2
    with pytest.raises(InterruptedError):
        list(read_sources(list_sources([tmp_path]), progress=cancel_read))


FORMAT_PREFIXES = [
    b"",
    b'[{"title":',
    b"id,title\n",
    b"TY  - JOUR\nTI  - ",
    b"@book{k,title=",
    b"<a><mods>",
    b"From: a\nTo: b\n",
]


@given(
    st.sampled_from(FORMAT_PREFIXES),
    st.binary(max_size=60) | st.text('{}[]<>",\n\\&a1', max_size=60).map(str.encode),
)
def test_arbitrary_bytes_yield_storable_outcomes(read_file, start, suffix):
    result = read_file(start + suffix)

    assert "\0" not in result.reasons + result.messages
    assert result.records or result.rejections or result.notices
    assert b"\\u0000" not in json.dumps(result.documents, allow_nan=False, ensure_ascii=False).encode()


def test_format_libraries_are_imported_lazily():
    code = "import sys, scattergather.readers; print(*sys.modules)"
    loaded_modules = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    ).stdout.split()

    assert not {"django", "numpy", "lxml", "pyarrow", "pymarc", "pypdfium2", "bibtexparser"}.intersection(
        loaded_modules
    )
