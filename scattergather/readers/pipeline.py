"""The read pipeline: unpack, detect the format, parse, map fields and assign ids."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, islice

from scattergather.readers.building import RecordBuilder
from scattergather.readers.columns import COMMON_NAMES
from scattergather.readers.dates import detect_date_order
from scattergather.readers.discovery import InputSource
from scattergather.readers.field_inference import apply_options, infer_field_map
from scattergather.readers.files import InputFile, ReadBudget
from scattergather.readers.formats import read_file_parts
from scattergather.readers.formats.interface import FilePart, PartItem, RawRecord
from scattergather.readers.identity import IdRegistry, set_record_directory
from scattergather.readers.legacy import attach_legacy_records
from scattergather.readers.mapping import FieldMap, extract_date_text
from scattergather.readers.options import ReadOptions
from scattergather.readers.passages import split_record
from scattergather.readers.records import (
    Deletion,
    Duplicate,
    FileLayout,
    Notice,
    PartIdentity,
    Record,
    Rejection,
    describe_read_error,
)
from scattergather.readers.surveys import infer_survey_map
from scattergather.readers.unpacking import index_sources, unpack_source

ReadOutcome = Record | Duplicate | Rejection | Notice
OptionResolver = Callable[[PartIdentity], ReadOptions]
_SAMPLE_SIZE = 500
_PROGRESS_INTERVAL = 200
_DEFAULT_OPTIONS = ReadOptions()


def read_sources(
    sources: Iterable[InputSource],
    options: ReadOptions = _DEFAULT_OPTIONS,
    progress: Callable[[int, int], object] | None = None,
    as_history: bool = False,
    *,
    resolve_options: OptionResolver | None = None,
    unresolved: bool = False,
    legacy_options: Sequence[ReadOptions] = (),
) -> Iterator[ReadOutcome]:
    """Yield an outcome for each record in `sources`. Invalid input yields a Rejection and never raises.

    `as_history` treats the sources, sorted by name, as successive versions: the last occurrence of an id
    wins. `resolve_options` overrides `options` per file or sheet. With `unresolved`, colliding ids are kept,
    files are not compared and passages are not split: the caller does that while matching stored documents.
    For each of `legacy_options`, a record gets the one that version 0.1 read in its stead (see `legacy`).
    """
    budgets = _attach_budgets(sources)[:: -1 if as_history else 1]
    total_bytes = sum(budget.size for _, budget in budgets)
    id_registry = IdRegistry(first_wins=as_history, keeps_ids=unresolved)
    resolver = resolve_options or (lambda _: options)
    finished_bytes = reported_bytes = 0
    file_index = index_sources(source for source, _ in budgets)
    for source, budget in budgets:
        files = unpack_source(source, budget, file_index)
        for count, outcome in enumerate(_read_files(files, resolver, id_registry, legacy_options), 1):
            has_advanced = finished_bytes + budget.position > reported_bytes + total_bytes // 100
            if progress and (has_advanced or count % _PROGRESS_INTERVAL == 0):
                reported_bytes = max(reported_bytes, finished_bytes + min(budget.position, budget.size))
                progress(reported_bytes, total_bytes)
            yield outcome
        finished_bytes += budget.size
        if progress:
            progress(finished_bytes, total_bytes)


def inspect_sources(
    sources: Iterable[InputSource], options: ReadOptions = _DEFAULT_OPTIONS, limit: int = 50
) -> list[FileLayout]:
    """Return the layouts of the first `limit` files and sheets, inferred from their first records."""
    return [layout for layout, _ in islice(sample_parts(sources, lambda _: options), limit)]


def sample_parts(
    sources: Iterable[InputSource], resolve_options: OptionResolver
) -> Iterator[tuple[FileLayout, Iterator[ReadOutcome]]]:
    """Yield each file's or sheet's layout and its outcomes, which are valid until the next is requested.

    The outcomes of a file that is one document may lack its text.
    """
    budgets = _attach_budgets(sources)
    file_index = index_sources(source for source, _ in budgets)
    for source, budget in budgets:
        for file in unpack_source(source, budget, file_index):
            yield from _sample_file(file, resolve_options)


def _attach_budgets(sources: Iterable[InputSource]) -> list[tuple[InputSource, ReadBudget]]:
    # Sorted, so that id collisions resolve independently of the argument order.
    ordered = sorted(sources, key=lambda source: (source.parent, source.name))
    return [
        (source, ReadBudget(source.path.stat().st_size if source.path.is_file() else 0)) for source in ordered
    ]


def _sample_file(
    file: InputFile | Rejection, resolve_options: OptionResolver
) -> Iterator[tuple[FileLayout, Iterator[ReadOutcome]]]:
    if isinstance(file, Rejection):
        yield FileLayout(file.where, "", problem=file.reason), iter([file])
        return
    file.is_layout_only = True
    for number, part in enumerate(read_file_parts(file)):
        sample, identity, inferred_map = _sample_part(file, part)
        columns, options = identity.columns, resolve_options(identity)
        field_map, _ = apply_options(inferred_map, options, columns, part.aliases)
        title, text, source_id, doi, local_id, date = (
            field_map.find_role_fields(role, columns)
            for role in ("title", "text", "id", "doi", "local_id", "date")
        )
        reasons = (item.reason for item in sample if isinstance(item, Rejection) and not columns)
        layout = FileLayout(
            part.name,
            part.format,
            columns,
            next(iter(title), None),
            tuple(text if field_map.joins_text else text[:1]),
            next(iter(source_id + doi + local_id), None),
            next(iter(date), None),
            next(reasons, None),
            part.is_whole_file,
            field_map.survey.open_questions if field_map.survey else (),
        )
        yield layout, _read_part(file, number, part, identity, inferred_map, options, IdRegistry())


def _sample_part(file: InputFile, part: FilePart) -> tuple[list[PartItem], PartIdentity, FieldMap]:
    """Return the first items of `part` (without consuming them), its identity and its inferred field map."""
    sample = list(islice(part.items, _SAMPLE_SIZE))
    part.items = chain(sample, part.items)
    rows = [item.fields for item in sample if isinstance(item, RawRecord)]
    columns = tuple(dict.fromkeys(chain(part.columns, *rows))) if rows else ()
    identity = PartIdentity(part.name, columns, part.is_whole_file)
    try:
        field_map = part.field_map or infer_field_map(columns, rows)
        if rows and not part.field_map and not file.is_legacy_reading:
            field_map = infer_survey_map(field_map, columns, rows, part.questions) or field_map
    except RecursionError:  # `_read_part` rejects the record later.
        field_map = COMMON_NAMES
    return sample, identity, field_map


def _read_files(
    files: Iterable[InputFile | Rejection],
    resolve_options: OptionResolver,
    id_registry: IdRegistry,
    legacy_options: Sequence[ReadOptions],
) -> Iterator[ReadOutcome]:
    for file in files:
        if isinstance(file, Rejection):
            yield file
            continue
        for number, part in enumerate(read_file_parts(file)):
            _, identity, inferred_map = _sample_part(file, part)
            id_registry.begin_part()
            outcomes = _read_part(
                file, number, part, identity, inferred_map, resolve_options(identity), id_registry
            )
            for options in legacy_options if part.has_legacy_reading or inferred_map.survey else ():
                outcomes = attach_legacy_records(outcomes, _read_legacy_part(file, number, options))
            yield from outcomes
        if file.has_bad_characters:
            yield Notice(f"{file.name} has characters that were lost or are in another encoding, shown as �.")


def _read_legacy_part(file: InputFile, part_number: int, options: ReadOptions) -> Iterator[ReadOutcome]:
    file = replace(file, is_legacy_reading=True)
    for part in islice(read_file_parts(file), part_number, part_number + 1):
        part.may_contain_markup = False
        _, identity, inferred_map = _sample_part(file, part)
        id_registry = IdRegistry(keeps_ids=True)
        yield from _read_part(file, part_number, part, identity, inferred_map, options, id_registry)


def _read_part(
    file: InputFile,
    part_number: int,
    part: FilePart,
    identity: PartIdentity,
    inferred_map: FieldMap,
    options: ReadOptions,
    id_registry: IdRegistry,
) -> Iterator[ReadOutcome]:
    columns = identity.columns
    get_date_order = partial(_resolve_date_order, file, part_number, options)
    builder = RecordBuilder(part, columns, inferred_map, options, get_date_order)
    field_map, missing, mapper = builder.field_map, builder.missing_columns, builder.mapper
    if missing and columns and field_map.is_table:
        yield Notice(
            f"{part.name} has no column “{'” or “'.join(missing)}”. Its columns: {', '.join(columns)}."
        )
    collision_count, first_collision, has_content = 0, "", False
    for item in part.items:
        if not isinstance(item, RawRecord):
            yield id_registry.register_deletion(item) if isinstance(item, Deletion) else item
            continue
        try:
            record, has_source_id = builder.build_record(item)
        except (ValueError, TypeError, RecursionError) as error:
            yield Rejection(item.where, describe_read_error(error))
            continue
        has_content = has_content or bool(record.title or record.text)
        requested_id, record.part = record.id, identity
        registered = id_registry.register_record(record)
        if isinstance(registered, Duplicate):
            yield registered
            continue
        if has_source_id and record.id != requested_id:
            collision_count += 1
            first_collision = first_collision or f"“{record.id}”"
        is_split = (options.passages or record.answers) and not id_registry.keeps_ids
        for passage in split_record(record) if is_split else (record,):
            outcome = passage if passage is record else id_registry.register_record(passage)
            if file.directory:
                set_record_directory(passage, file.directory)
            yield outcome
    if collision_count:
        yield Notice(
            f"Different records share an id ({collision_count:,} in "
            f"{part.name}). All were kept, the later ones "
            f"under a longer id, such as {first_collision}."
        )
    if mapper.ambiguous_date:
        yield Notice(
            f"{part.name}: dates such as {mapper.ambiguous_date} may have the day or the month first, "
            "so only their year is used. Choose a date order to have the whole date."
        )
    if columns and field_map.is_table and not has_content:
        yield Notice(
            f"{part.name}: no title or text was found. Choose among its columns: {', '.join(columns)}."
        )


def _resolve_date_order(file: InputFile, part_number: int, options: ReadOptions, column: str) -> str:
    """Return the date order of `column`. Re-reads the file, to avoid buffering its records."""
    if options.date_order != "auto":
        return options.date_order
    position = file.budget.position
    parts = read_file_parts(file)
    items = next(islice(parts, part_number, None)).items
    order = detect_date_order(
        extract_date_text(item.fields.get(column)) for item in items if isinstance(item, RawRecord)
    )
    file.budget.position = position
    return order
