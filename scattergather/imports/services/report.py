"""The import report: the outcome of every record."""

import gzip
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from typing import IO

from django.core.files.base import File
from django.core.files.storage import default_storage

from scattergather import readers
from scattergather.errors import ConflictError
from scattergather.imports.models import OUTCOMES, Import
from scattergather.spreadsheets import encode_csv

DUPLICATE_REASON = "The same record came earlier in this import."
MAX_STORED_MESSAGES = 50
WRITE_BATCH_SIZE = 2000


class ImportReport:
    def __init__(self, file: IO[bytes], gzip_file: gzip.GzipFile) -> None:
        self.counts = dict.fromkeys(OUTCOMES, 0)
        self.rejections: list[dict[str, str]] = []
        self.notices: list[str] = []
        self._file = file
        self._gzip_file = gzip_file
        self._rows = [("outcome", "id", "where", "reason")]

    def record_outcome(self, outcome: str, source_id: str, where: str, reason: str = "") -> None:
        self.counts[outcome] += 1
        self._append_row((outcome, source_id, where, reason))

    def record_issue(self, outcome: readers.Duplicate | readers.Rejection | readers.Notice) -> None:
        if isinstance(outcome, readers.Duplicate):
            self.record_outcome("duplicate", outcome.id, outcome.where, DUPLICATE_REASON)
        elif isinstance(outcome, readers.Rejection):
            self.record_outcome("rejected", "", outcome.where, outcome.reason)
            if len(self.rejections) < MAX_STORED_MESSAGES:
                self.rejections.append(asdict(outcome))
        else:
            self._append_row(("notice", "", "", outcome.message))
            if len(self.notices) < MAX_STORED_MESSAGES:
                self.notices.append(outcome.message)

    def save(self, name: str) -> None:
        self._gzip_file.write(encode_csv(self._rows))
        self._gzip_file.close()
        default_storage.delete(name)
        default_storage.save(name, File(self._file))

    def _append_row(self, row: tuple[str, str, str, str]) -> None:
        self._rows.append(row)
        if len(self._rows) >= WRITE_BATCH_SIZE:
            self._gzip_file.write(encode_csv(self._rows))
            self._rows.clear()


@contextmanager
def open_report() -> Iterator[ImportReport]:
    with tempfile.TemporaryFile() as file, gzip.GzipFile("", "wb", 1, file) as gzip_file:
        yield ImportReport(file, gzip_file)


def iter_report_csv(import_: Import) -> Iterator[bytes]:
    if not default_storage.exists(import_.report_file):
        raise ConflictError(f"Import {import_.pk} has no report yet.")

    def iter_chunks() -> Iterator[bytes]:
        with default_storage.open(import_.report_file) as stored_file, gzip.open(stored_file) as report:
            while chunk := report.read(1 << 18):
                yield chunk

    return iter_chunks()
