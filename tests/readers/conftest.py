from dataclasses import dataclass

import pytest

from scattergather.readers import (
    Duplicate,
    Notice,
    ReadOptions,
    Record,
    Rejection,
    list_sources,
    read_sources,
)


@dataclass
class ReadResult:
    """The outcomes of one read, grouped by type."""

    records: list
    duplicates: list
    rejections: list
    notices: list

    @classmethod
    def from_paths(cls, paths, **options):
        outcomes = list(read_sources(list_sources(paths), ReadOptions(**options)))
        outcome_types = (Record, Duplicate, Rejection, Notice)
        return cls(
            *(
                [outcome for outcome in outcomes if isinstance(outcome, outcome_type)]
                for outcome_type in outcome_types
            )
        )

    @property
    def ids(self):
        return [record.id for record in self.records]

    @property
    def titles(self):
        return [record.title for record in self.records]

    @property
    def documents(self):
        return [(record.id, record.title, record.text, record.metadata) for record in self.records]

    @property
    def single_record(self):
        assert len(self.records) == 1
        assert not self.rejections
        return self.records[0]

    @property
    def reasons(self):
        return " ".join(rejection.reason for rejection in self.rejections)

    @property
    def messages(self):
        return " ".join(notice.message for notice in self.notices)


@pytest.fixture(scope="session")
def read_paths():
    return ReadResult.from_paths


@pytest.fixture(scope="session")
def read_file(tmp_path_factory):
    """Return a function that reads text or bytes as a file. The default name implies no format."""
    directory = tmp_path_factory.mktemp("reading")

    def read_file(content, name="export.dat", **options):
        path = directory / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return ReadResult.from_paths([path], **options)

    return read_file
