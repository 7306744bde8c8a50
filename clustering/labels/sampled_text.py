"""The sampled documents as one sequence of content words with context flags."""

from collections.abc import Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from clustering.corpus import HYPHEN, STOP, Tokens
from clustering.labels.spelling_features import SpellingRoles, read_roles
from clustering.numerics.array_types import Flags, Floats, Integers
from clustering.numerics.jit import compile_cached
from clustering.text.vocabulary import CAPITALIZED, LOWER_CASE, NO_CASE, UPPER_CASE

if TYPE_CHECKING:
    from clustering.corpus import Corpus

# Link from a word to the next. Higher values encode the connectors between them.
UNLINKED, ADJACENT = 0, 1
# Bits of a word's context.
CLOSES_CLAUSE, AFTER_VERB_CUE, AFTER_NUMBER, IN_LEAD, AFTER_HYPHEN, BEFORE_HYPHEN = 1, 2, 4, 8, 16, 32
BEFORE_NUMBER = 64
_LEAD_WORDS = 8

# Reliability of a word's capitalization, by context.
_SENTENCE_START_RELIABILITY = 0.1
_TITLE_CASE_RELIABILITY = 0.02
_UPPERCASE_RELIABILITY = 0.002


class WordArrays(NamedTuple):
    """Arrays with one element per content word, ordered by document."""

    positions: Integers  # Among the tokens.
    words: Integers  # Term indices.
    spellings: Integers
    documents: Integers
    cases: Integers
    links: Integers
    contexts: Integers
    case_reliability: Floats
    document_bounds: Integers  # Each document's first word, shape (n_documents + 1,).


class SampledText:
    """The tokens and content words of the rows in `samples`, ordered by cluster."""

    def __init__(self, corpus: Corpus, samples: Sequence[Integers]) -> None:
        self.tokens = tokens = corpus.read_tokens(np.concatenate(samples), include_hyphens=True)
        self.spelling_table = corpus.spellings
        self.compound_spellings = corpus.compound_spellings

        positions = np.flatnonzero(tokens.terms >= 0)
        spellings, bounds = tokens.spellings.take(positions), np.searchsorted(positions, tokens.offsets)
        self.arrays = WordArrays(
            positions=positions,
            words=tokens.terms.take(positions),
            spellings=spellings,
            documents=np.empty(len(positions), np.int32),
            cases=corpus.spelling_cases.take(spellings),
            links=np.zeros(len(positions), np.int16),
            contexts=np.zeros(len(positions), np.uint8),
            case_reliability=np.ones(len(positions), np.float32),
            document_bounds=bounds,
        )
        _read_contexts(tokens, read_roles(corpus), self.arrays)
        _estimate_case_reliability(tokens.terms, self.arrays)

        self.sample_sizes = np.array([len(rows) for rows in samples])
        self.first_documents = np.cumsum(self.sample_sizes) - self.sample_sizes
        self.document_clusters = np.repeat(np.arange(len(samples)), self.sample_sizes)
        self.cluster_bounds = bounds[np.append(self.first_documents, len(bounds) - 1)]
        dominant_languages = [np.bincount(corpus.languages[rows], minlength=1).argmax() for rows in samples]
        self.languages = [corpus.language_names[code] for code in dominant_languages]

    def count_by_cluster(self, values: Flags | Integers) -> Integers:
        """Return each cluster's number of nonzero `values`, which have shape (n_words,)."""
        return np.array([np.count_nonzero(values[start:end]) for start, end in pairwise(self.cluster_bounds)])


@compile_cached
def _read_contexts(tokens: Tokens, roles: SpellingRoles, text: WordArrays) -> None:
    """Fill the documents, links and contexts of `text`."""
    offsets, terms, spellings = tokens
    connectors, is_verb_cue, is_number = roles
    links, contexts, word = text.links, text.contexts, 0
    for document in range(len(offsets) - 1):
        first_word, link, context = word, UNLINKED, 0
        for position in range(offsets[document], offsets[document + 1]):
            term, spelling = terms[position], spellings[position]
            if term >= 0:
                if link != UNLINKED:
                    links[word - 1] = link
                    contexts[word - 1] |= BEFORE_HYPHEN * (link == ADJACENT and context & AFTER_HYPHEN > 0)
                contexts[word] = context | IN_LEAD * (word - first_word < _LEAD_WORDS)
                text.documents[word] = document
                word, link, context = word + 1, ADJACENT, 0
            elif term == STOP:
                code = int(connectors[spelling])
                if link == ADJACENT and code > 0:
                    link += code
                elif ADJACENT < link < 256 and code < 0:
                    link -= 256 * code
                else:
                    link = UNLINKED
                context = AFTER_VERB_CUE * is_verb_cue[spelling]
            elif term == HYPHEN:
                context = AFTER_HYPHEN
            else:
                if link == ADJACENT:
                    contexts[word - 1] |= BEFORE_NUMBER if is_number[spelling] else CLOSES_CLAUSE
                link, context = UNLINKED, AFTER_NUMBER * is_number[spelling]
        if link == ADJACENT:
            contexts[word - 1] |= CLOSES_CLAUSE


@compile_cached
def _estimate_case_reliability(terms: Integers, text: WordArrays) -> None:
    """Lower the case reliability in `text` for capitals that start a clause or span it, as in headings."""
    cases, case_reliability = text.cases, text.case_reliability
    clause_start = lower_count = capitalized_count = upper_count = 0
    for word in range(len(cases)):
        lower_count += (cases[word] == LOWER_CASE) | (cases[word] == NO_CASE)
        capitalized_count += cases[word] == CAPITALIZED
        upper_count += cases[word] == UPPER_CASE
        if word + 1 < len(cases) and not text.contexts[word] & CLOSES_CLAUSE:
            continue
        if cases[clause_start] == CAPITALIZED and (
            clause_start == 0 or terms[text.positions[clause_start] - 1] != STOP
        ):
            case_reliability[clause_start] = _SENTENCE_START_RELIABILITY
        if 2 * lower_count < capitalized_count + upper_count:
            for inner in range(clause_start, word + 1):
                if cases[inner] == CAPITALIZED:
                    case_reliability[inner] = _TITLE_CASE_RELIABILITY
                elif cases[inner] == UPPER_CASE and upper_count > 2 * capitalized_count:
                    case_reliability[inner] = _UPPERCASE_RELIABILITY
        clause_start, lower_count, capitalized_count, upper_count = word + 1, 0, 0, 0
