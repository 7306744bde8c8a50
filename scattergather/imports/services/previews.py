"""The preview of a draft: each file's layout and first records."""

from collections.abc import Iterable
from dataclasses import asdict
from itertools import islice
from typing import Any

from scattergather import readers
from scattergather.core.jobs.services.runner import JobContext
from scattergather.imports.models import Import
from scattergather.imports.services.corrections import CorrectionResolver, compute_file_key
from scattergather.imports.services.drafts import list_sources
from scattergather.readers.values import convert_to_text

MAX_RECORDS = 5
MAX_CHARACTERS = 300
MAX_INSPECTED_FILES = 200
# Each table adds about eight form fields, and Django limits their number in one request.
MAX_TABLES = 30
MAX_OTHER_FILES = 8


def create_preview(import_id: int, context: JobContext) -> None:
    draft = Import.objects.select_related("collection").filter(pk=import_id).first()
    if draft is None:
        return
    sources, resolver = list_sources(draft), CorrectionResolver(draft)
    tables: dict[str, dict[str, Any]] = {}
    other_files = []
    for layout, outcomes in islice(
        readers.sample_parts(sources, resolver.resolve_options), MAX_INSPECTED_FILES
    ):
        context.report_progress("Reading the files", 0)
        # A Slack export has a file for each channel and day, all with the same fields.
        is_repeated = layout.format == "Slack" and any(
            table["format"] == "Slack" for table in tables.values()
        )
        if layout.is_whole_file or not layout.columns or is_repeated:
            other_files.append(asdict(layout))
            continue
        key = compute_file_key(layout.name, layout.columns)
        tables[key] = asdict(layout) | _sample_outcomes(outcomes)
        tables[key] |= {
            "key": key,
            "options": resolver.applied.get(key, {}),
            "is_remembered": key in resolver.remembered_keys,
        }
        if len(tables) == MAX_TABLES:
            break
    preview = _sample_outcomes(readers.read_sources(sources, resolve_options=resolver.resolve_options))
    preview["files"] = [*tables.values(), *other_files[:MAX_OTHER_FILES]]
    with context.open_final_transaction():
        Import.objects.filter(pk=import_id).update(preview=preview)


def _sample_outcomes(outcomes: Iterable[readers.ReadOutcome]) -> dict[str, Any]:
    records, problems = [], []
    for outcome in islice(outcomes, 4 * MAX_RECORDS):
        if isinstance(outcome, readers.Record):
            fields = {"id": outcome.id, "title": outcome.title, "text": outcome.text}
            fields["subjects"] = convert_to_text(outcome.metadata.get("subjects"), "; ")
            fields["date"] = str(outcome.metadata.get("date", ""))
            if question := outcome.metadata.get("survey_question"):
                fields["question"] = str(question)
            records.append({name: value[:MAX_CHARACTERS] for name, value in fields.items()})
        elif isinstance(outcome, readers.Rejection):
            problems.append(f"{outcome.where}: {outcome.reason}")
        elif isinstance(outcome, readers.Notice):
            problems.append(outcome.message)
        if len(records) == MAX_RECORDS:
            break
    return {"records": records, "problems": problems}
