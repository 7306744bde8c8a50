"""The default page of findings for a scatter of files, without a database."""

import uuid
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import clustering
from scattergather.documents.bitmaps import to_bitmap
from scattergather.documents.models import Document
from scattergather.documents.services.index_files import LoadedIndex
from scattergather.errors import UserError
from scattergather.exploration.analyses import pages
from scattergather.exploration.analyses.blocks import Section
from scattergather.exploration.analyses.sources import AnalysisSource, DocumentSet
from scattergather.management.file_corpus import FileCorpus


def write_findings(
    output_path: Path,
    input_paths: Sequence[Path],
    files: FileCorpus,
    corpus: clustering.Corpus,
    result: clustering.Scatter,
    settings: dict[str, str],
) -> None:
    """Write the page for `result`. `files` must have kept its records, and `settings` go in the appendix."""

    def load_documents(numbers: Iterable[int]) -> Iterator[Document]:
        for number in numbers:
            record = files.records[number]
            yield Document(
                number=number,
                source_id=record.id,
                title=record.title,
                text=record.text,
                metadata=record.metadata,
            )

    segment = clustering.FieldSegment.build([record.metadata for record in files.records])
    fields = clustering.Fields([segment], len(corpus))
    index = LoadedIndex(uuid.uuid4().hex, corpus, clustering.Searcher.build(corpus), fields)
    documents = DocumentSet("All documents", to_bitmap(result.rows))
    groups = [_build_cluster_set(result, cluster_index) for cluster_index in range(len(result.clusters))]
    blocks = pages.build_default_blocks(AnalysisSource(index, load_documents), documents, groups)
    names = ", ".join(path.name for path in input_paths)
    document = pages.FindingsDocument(
        f"What {names} hold{'s' if len(input_paths) == 1 else ''}",
        names,
        [Section(block) for block in blocks],
        method_steps=[],
        key_points=pages.list_key_points(blocks),
        facts={"Files": names, **settings, "Engine": str(clustering.ENGINE_VERSION)},
    )
    try:
        output_path.write_bytes(pages.render_document(document))
    except OSError as error:
        raise UserError(f"Cannot write {output_path}: {error.strerror}.") from None


def _build_cluster_set(result: clustering.Scatter, index: int) -> DocumentSet:
    cluster = result.clusters[index]
    subgroups = [
        DocumentSet(
            part.label,
            to_bitmap(result.members(index, part_index)),
            (),
            index,
            part.terms,
            subgroup_index=part_index,
        )
        for part_index, part in enumerate(cluster.subgroups)
    ]
    members, is_residual = to_bitmap(result.members(index)), cluster.wordless or cluster.is_remainder
    return DocumentSet(cluster.label, members, (), index, cluster.terms, subgroups, is_residual)
