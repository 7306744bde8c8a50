"""Files read straight into a corpus, for commands that open no database."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

import clustering
from scattergather import readers
from scattergather.errors import UserError
from scattergather.readers.values import convert_to_text

ANALYSIS_BATCH_SIZE = 50_000


@dataclass
class FileCorpus:
    """The documents of one corpus, read by one or more calls to `add_files`."""

    options: readers.ReadOptions
    clustered_fields: Sequence[str]
    label_field: str | None
    warn: Callable[[str], None]
    keeps_records: bool = False
    records: list[readers.Record] = field(default_factory=list)  # Filled only if `keeps_records`.
    ids: list[str] = field(default_factory=list)
    titles: list[str] = field(default_factory=list)
    label_values: list[str] = field(default_factory=list)
    segments: list[clustering.Segment] = field(default_factory=list)

    def add_files(self, paths: Sequence[Path]) -> range:
        """Read and analyse `paths`, and return the corpus rows of their documents."""
        first_row, problems = len(self.ids), list[str]()
        text_iterator = self._iter_texts(paths, problems)
        while texts := list(islice(text_iterator, ANALYSIS_BATCH_SIZE)):
            numbers = list(range(len(self.ids) - len(texts), len(self.ids)))
            self.segments.append(clustering.Segment.analyse(texts, numbers))
        if len(self.ids) == first_row:
            raise UserError(problems[0] if problems else f"There are no documents in {paths[0]}.")
        for problem in problems:
            self.warn(problem)
        return range(first_row, len(self.ids))

    def _iter_texts(self, paths: Sequence[Path], problems: list[str]) -> Iterator[str]:
        missing_fields = {*self.clustered_fields, *filter(None, [self.label_field])} - {"title", "text"}
        for outcome in readers.read_sources(readers.list_sources(paths), self.options):
            if isinstance(outcome, readers.Record):
                missing_fields = missing_fields and missing_fields - outcome.metadata.keys()
                self.ids.append(outcome.id)
                self.titles.append(outcome.title or outcome.text[:100])
                if self.keeps_records:
                    self.records.append(outcome)
                if self.label_field:
                    self.label_values.append(convert_to_text(outcome.metadata.get(self.label_field), "; "))
                yield readers.build_clustering_text(
                    outcome.title, outcome.text, outcome.metadata, self.clustered_fields
                )
            elif isinstance(outcome, readers.Rejection):
                problems.append(f"Rejected {outcome.where}: {outcome.reason}")
            elif isinstance(outcome, readers.Notice):
                problems.append(outcome.message)
        if missing_fields and self.ids:
            raise UserError(f"No document has a field called {min(missing_fields)!r}.")
