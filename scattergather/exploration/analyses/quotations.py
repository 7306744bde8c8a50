"""Sentences quoted from documents."""

from collections.abc import Sequence
from dataclasses import dataclass

from scattergather.documents.models import Document
from scattergather.documents.services.presentation import DisplayedDocument, TextSpans
from scattergather.errors import UserError
from scattergather.exploration.analyses.blocks import Block
from scattergather.exploration.analyses.sources import AnalysisSource, DocumentSet

MAX_SENTENCE_LENGTH = 320
MAX_QUOTATION_LENGTH = 2000
MAX_EXAMPLE_LENGTH = 220
MAX_SCANNED_LENGTH = 20_000
MAX_QUOTED_PREFIX_LENGTH = 4000
MAX_SENTENCES_PER_DOCUMENT = 5  # Later ones more often depend on their context.
EXAMPLE_CANDIDATE_COUNT = 4


@dataclass(frozen=True)
class Quotation:
    """`text` occurs in the document of `shown`. `pieces` is `text` with highlights and ellipses."""

    shown: DisplayedDocument
    text: str
    pieces: TextSpans


@dataclass(frozen=True)
class QuotationBlock(Block):
    kind = "quotation"
    quotation: Quotation

    @property
    def title(self) -> str:
        return ""


def display_document(document: Document) -> DisplayedDocument:
    return DisplayedDocument(document, [], [])


def quote_document(document: Document, text: str = "") -> Quotation:
    """Return the quotation of `text`, which must be in `document`, or else of the document's beginning."""
    text, whole = " ".join(text.split()), " ".join((document.text.strip() or document.title).split())
    if len(text) > MAX_QUOTATION_LENGTH:
        raise UserError(
            f"A quotation can have at most {MAX_QUOTATION_LENGTH:,} characters, not {len(text):,}."
        )
    text = text or _truncate_text(whole, 2 * MAX_SENTENCE_LENGTH)
    if not text or (text not in whole and text not in " ".join(document.title.split())):
        raise UserError("Those words are not in the document’s title or text.")
    before, is_in_text, after = whole.partition(text)
    prefix = "… " if is_in_text and before and text[0].islower() else ""
    suffix = " …" if after and text[-1] not in '.!?。！？”")' else ""
    return Quotation(display_document(document), text, [(prefix + text + suffix, False)])


def list_quotable_sentences(documents: Sequence[Document]) -> list[tuple[int, str]]:
    """Return (document number, sentence) for the start of each of `documents`.

    Long sentences are omitted, or shortened if there are no others.
    """
    from clustering.analysis.representatives import split_sentences

    sentences = [
        (document.number, sentence)
        for document in documents
        for sentence in split_sentences(document.text[:MAX_QUOTED_PREFIX_LENGTH])[:MAX_SENTENCES_PER_DOCUMENT]
    ]
    whole_sentences = [pair for pair in sentences if len(pair[1]) <= MAX_SENTENCE_LENGTH]
    return whole_sentences or [
        (number, _truncate_text(text, MAX_SENTENCE_LENGTH)) for number, text in sentences
    ]


def find_examples(source: AnalysisSource, subjects: Sequence[DocumentSet]) -> list[Quotation | None]:
    """Return, for each of `subjects`, a sentence of one of its documents that contains its name."""
    import numpy as np

    from clustering.numerics.sampling import sample_by_hash

    corpus, candidates = source.index.corpus, []
    for subject in subjects:
        rows = subject.rows[sample_by_hash(corpus.hashes[subject.rows], 4 * EXAMPLE_CANDIDATE_COUNT)]
        languages = corpus.languages[rows]
        rows = rows[languages == np.bincount(languages, minlength=1).argmax()]
        # The longer ones have sentences, where others may have only a title.
        longest_first = rows[(-corpus.unmasked.stream.layout.lengths[rows]).argsort(kind="stable")]
        candidates.append(longest_first[len(rows) // 4 :][:EXAMPLE_CANDIDATE_COUNT].tolist())
    numbers = {number for group in candidates for number in group}
    documents = {document.number: document for document in source.load_documents(numbers)}
    examples: list[Quotation | None] = []
    for subject, group in zip(subjects, candidates, strict=True):
        used_numbers = {example.shown.document.number for example in examples if example}
        ordered = sorted(filter(documents.__contains__, group), key=used_numbers.__contains__)
        found = (_find_example(source, documents[number], subject.name) for number in ordered)
        examples.append(next(filter(None, found), None))
    return examples


def _find_example(source: AnalysisSource, document: Document, term: str) -> Quotation | None:
    from clustering.analysis.representatives import split_sentences
    from clustering.search import build_snippet, highlight_text

    language = source.get_language(document.number)
    for text in document.text[:MAX_SCANNED_LENGTH], document.title:
        hits = [" ".join(piece.split()) for piece, is_hit in highlight_text(text, [term], language) if is_hit]
        for sentence in split_sentences(text) if hits else ():
            if hits[0] in sentence:
                pieces = build_snippet(sentence, [term], language, MAX_EXAMPLE_LENGTH)
                if any(is_hit for _, is_hit in pieces):
                    return Quotation(display_document(document), sentence, pieces)
    return None


def _truncate_text(text: str, max_length: int) -> str:
    return text if len(text) <= max_length else text[:max_length].rsplit(" ", 1)[0]
