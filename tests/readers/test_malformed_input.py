"""Input that other programs have altered or malformed."""

import json
import random
import unicodedata

from clustering.normalization import MAX_MARK_RUN_LENGTH, split_long_mark_runs


def test_dash_after_tag_is_read_as_hyphen(read_file):
    record = read_file("TY  - JOUR\nTI  - Tides – a study\nAB  – The moon.\nER  -\n").single_record
    assert (record.title, record.text) == ("Tides – a study", "The moon.")


def test_space_after_transfer_encoding_is_ignored(read_file):
    mail = "From: a@example.org\nSubject: Tides\nContent-Transfer-Encoding: base64 \n\nVGhlIG1vb24u\n"
    assert read_file(mail).single_record.text == "The moon."


def test_float_formatted_id_is_normalized(read_file):
    assert read_file("pmid,title\n35953515.0,Tides\n2.0,Comets\n").ids == ["35953515", "2.0"]


def test_long_combining_mark_runs_are_split_in_all_fields(read_file):
    long_run = "a" + "\u0301\u0316" * 100_000
    record = read_file(
        json.dumps({"title": long_run, "text": long_run, "note": long_run}), "flood.jsonl"
    ).single_record
    for text in (record.title, record.text, record.metadata["note"]):
        assert (
            text.replace("\u034f", "") == long_run
            and max(map(len, text.split("\u034f"))) <= MAX_MARK_RUN_LENGTH + 1
        )


def test_only_long_mark_runs_are_modified():
    rng = random.Random(1)
    for _ in range(200):
        length, character = rng.randint(150, 450), rng.choice("\u0301\u0f73\uff9e\U0001d165─⠿漢")
        text = "é" * rng.randint(0, 200) + character * length + "z"
        is_long_run = (
            length > MAX_MARK_RUN_LENGTH
            and unicodedata.combining(unicodedata.normalize("NFKD", character)[0]) > 0
        )
        assert (split_long_mark_runs(text) != text) == is_long_run
        assert split_long_mark_runs(split_long_mark_runs(text)) == split_long_mark_runs(text)
