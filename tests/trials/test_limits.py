"""Run `cluster` on files at and over the documented limits, with RLIMIT_DATA and RLIMIT_CPU set."""

import gzip
import io
import json
import os
import resource
import subprocess
import zipfile

import pytest

from scattergather.readers import limits
from tests.live_site import MANAGE_COMMAND

MAX_MEMORY_BYTES, MAX_CPU_SECONDS = 3 * limits.GB, 30
LONG_TEXT_LENGTH = limits.MAX_RECORD_CHARACTERS - 1000
SHEET_NAMESPACE = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
RELATIONSHIPS_NAMESPACE = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def build_zip(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files:
            archive.writestr(name, content)
    return buffer.getvalue()


def build_nested_archives(depth):
    return build_zip([("inner.zip", build_nested_archives(depth - 1))]) if depth else b"Comets have tails."


def build_oversized_sheet():
    cells = "".join(
        f'<row r="{row}"><c r="{column}{row}" t="inlineStr"><is><t>title</t></is></c></row>'
        for column, row in [("A", 1), ("XFD", 1_048_576)]
    )
    sheets = '<sheets><sheet name="One" sheetId="1" r:id="one"/></sheets>'
    link = '<Relationships><Relationship Id="one" Type="{}/{}" Target="{}"/></Relationships>'
    parts = {
        "_rels/.rels": link.format(RELATIONSHIPS_NAMESPACE, "officeDocument", "xl/workbook.xml"),
        "xl/workbook.xml": (
            f'<workbook xmlns="{SHEET_NAMESPACE}" xmlns:r="{RELATIONSHIPS_NAMESPACE}">{sheets}</workbook>'
        ),
        "xl/_rels/workbook.xml.rels": link.format(
            RELATIONSHIPS_NAMESPACE, "worksheet", "worksheets/sheet1.xml"
        ),
        "xl/worksheets/sheet1.xml": (
            f'<worksheet xmlns="{SHEET_NAMESPACE}"><sheetData>{cells}</sheetData></worksheet>'
        ),
    }
    return build_zip([("[Content_Types].xml", "<Types/>"), *parts.items()])


def build_entity_expansion():
    levels = "".join(f'<!ENTITY e{level + 1} "{f"&e{level};" * 10}">' for level in range(10))
    return f'<?xml version="1.0"?><!DOCTYPE a [<!ENTITY e0 "ha">{levels}]><a><b><title>&e10;</title></b></a>'


def build_json_line(text):
    return json.dumps({"id": "one", "title": "Comets", "text": text}, ensure_ascii=False) + "\n"


# Each factory returns the content, or (prefix, size) for a file that is padded with zero bytes.
OVER_LIMIT_FILES = {
    "file.jsonl": lambda: (build_json_line("tail") * 10_000, limits.MAX_FILE_BYTES + 1),
    "whole.json": lambda: ("[" + '{"title": "Comets"},' * 100_000, limits.MAX_IN_MEMORY_FILE_BYTES + 1),
    "message.eml": lambda: "From: a\nSubject: b\n\n" + "comet tail\n" * (limits.MAX_MESSAGE_BYTES // 10),
    "record.jsonl": lambda: build_json_line("comet " * (LONG_TEXT_LENGTH // 5)),
    "record.csv": lambda: f'id,title,text\n1,Comets,"{"comet " * (LONG_TEXT_LENGTH // 5)}"\n',
    "nesting.json": lambda: '[{"title": "Comets", "a": ' + "[" * 1_000_000 + "]" * 1_000_000 + "}]",
    "sheet.xlsx": build_oversized_sheet,
    "bomb.jsonl.gz": lambda: gzip.compress(b"\n" * 64 * limits.MB) * 200,
    "archives.zip": lambda: build_nested_archives(limits.MAX_ARCHIVE_DEPTH + 1),
    "members.zip": lambda: build_zip(
        (f"{number}.txt", "") for number in range(limits.MAX_ARCHIVE_MEMBERS + 1)
    ),
}
PATHOLOGICAL_FILES = {
    "words.jsonl": lambda: build_json_line("comet tail " * (LONG_TEXT_LENGTH // 11)),
    "distinct-words.jsonl": lambda: build_json_line(
        " ".join(f"w{number:x}".translate(DIGITS_TO_LETTERS) for number in range(LONG_TEXT_LENGTH // 8))
    ),
    "one-word.jsonl": lambda: build_json_line("a" * LONG_TEXT_LENGTH),
    "accents.jsonl": lambda: build_json_line("a" + "\u0301\u0323" * 1_000_000),
    "unspaced.jsonl": lambda: build_json_line("彗星的尾巴" * 400_000),
    "dollars.jsonl": lambda: build_json_line("$ \\a{" * 1_000_000),
    "quotes.txt": lambda: "Comets\n" + "> " * 1_000_000,
    "columns.csv": lambda: (
        "title," + ",".join(f"c{number}" for number in range(100_000)) + "\nComets" + ",1" * 100_000
    ),
    "braces.bib": lambda: "@article{a, title={" + "{" * 500_000 + "Comets" + "}" * 500_000 + "}}",
    "tags.html": lambda: "<html><body>" + "<div>comet " * 200_000,
    "nesting.xml": lambda: '<?xml version="1.0"?>' + "<a>" * 1_000_000,
    "entities.xml": build_entity_expansion,
}
DIGITS_TO_LETTERS = str.maketrans("0123456789", "ghijklmnop")


def run_cluster_command(path, content):
    prefix, size = content if isinstance(content, tuple) else (content, None)
    path.write_bytes(prefix if isinstance(prefix, bytes) else prefix.encode())
    if size:
        os.truncate(path, size)

    def set_resource_limits():
        resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))
        resource.setrlimit(resource.RLIMIT_CPU, (MAX_CPU_SECONDS, MAX_CPU_SECONDS))

    result = subprocess.run(
        [*MANAGE_COMMAND, "cluster", path], preexec_fn=set_resource_limits, capture_output=True, text=True
    )
    path.unlink()
    assert result.returncode in (0, 1) and "Traceback" not in result.stderr and "Memory" not in result.stderr
    return result


@pytest.mark.parametrize("name", OVER_LIMIT_FILES)
def test_a_file_over_a_limit_is_rejected_with_a_one_line_error(name, tmp_path):
    result = run_cluster_command(tmp_path / name, OVER_LIMIT_FILES[name]())
    assert result.returncode == 1 and "limit" in result.stderr and result.stderr.count("\n") == 1, (
        result.stderr
    )


@pytest.mark.parametrize("name", PATHOLOGICAL_FILES)
def test_a_pathological_file_within_the_limits_produces_output(name, tmp_path):
    result = run_cluster_command(tmp_path / name, PATHOLOGICAL_FILES[name]())
    assert result.stdout or result.stderr
