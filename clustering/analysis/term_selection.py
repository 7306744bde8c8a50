"""Selection of readable terms that do not repeat each other from a ranked `TermSample`."""

import calendar
import re
from collections import Counter, defaultdict
from functools import cached_property

import numpy as np

from clustering.analysis.term_sample import MAX_PHRASE_LENGTH, TermSample
from clustering.corpus import HYPHEN, STOP
from clustering.labels.word_lists import BROAD_WORDS, FILLER_WORDS, VAGUE_WORDS
from clustering.numerics.array_types import Floats, Integers
from clustering.text.scanner import is_unspaced

_FILLER, _VAGUE, _BROAD, _UBIQUITOUS, _SPECIFIC = range(5)
_MIN_UBIQUITOUS_SHARE = 0.45
_DATED_NAME = re.compile(r"[^\W\d]{3,}(19|20)?\d\d")  # An edition of an event always comes and goes.
_MONTHS = {name.lower() for name in (*calendar.month_name, *calendar.month_abbr, "sept")}
_UNSPECIFIC_WEIGHT = 0.6
_PHRASE_WEIGHT = 0.95  # Between a word and a phrase that score alike, the word is the simpler finding.
_FULL_WEIGHT_RATIO = 5  # Smaller ratios lower the rank, since common words are significant at any ratio.
_MAX_EXAMINED_PER_TERM = 15
_MAX_OCCURRENCE_COUNT = 60
_MAX_CONTINUATION_SHARE = 0.9
_MAX_RELATED_OVERLAP, _MAX_UNRELATED_OVERLAP = 0.5, 0.9
_MODIFIER_VOTE, _PARTICIPLE_VOTE = 0.4, 0.3
_MIN_LOWERCASE_SHARE = 0.15


class TermSelector:
    """Chooses and spells the terms of `sample`."""

    def __init__(self, sample: TermSample) -> None:
        self.sample = sample
        self._texts: dict[int, str] = {}

    @cached_property
    def _word_kinds(self) -> Integers:
        """Per column of the corpus: its kind. A word in most of the sample is _UBIQUITOUS."""
        sample, is_word = self.sample, self.sample.lengths == 1
        words = sample.words[sample.first_starts[is_word]]
        kinds = np.zeros(len(sample.corpus.terms), np.uint8)
        kinds[words] = [_classify_word(text.lower()) for text in sample.corpus.get_spellings(words)]
        is_ubiquitous = sample.frequencies[is_word] > _MIN_UBIQUITOUS_SHARE * sample.sizes.sum()
        kinds[words[is_ubiquitous & (kinds[words] == _SPECIFIC)]] = _UBIQUITOUS
        return kinds

    @cached_property
    def _weights(self) -> Floats:
        """Per term: 0 if it has a filler word or only vague ones, and less than 1 if it is unspecific."""
        sample = self.sample
        steps = np.minimum(np.arange(MAX_PHRASE_LENGTH)[:, None], sample.lengths - 1)
        kinds = self._word_kinds[sample.words[sample.first_starts + steps]]
        is_phrase = sample.lengths > 1
        hyphens = sample.is_before_hyphen[sample.first_starts + np.maximum(steps - 1, 0)]
        # Where all papers are on machine translation, "statistical" says as much as the whole phrase.
        is_padded = is_phrase & (kinds[[0, -1]] == _UBIQUITOUS).any(axis=0)
        conditions = [
            kinds.min(axis=0) == _FILLER,
            is_phrase & hyphens.all(axis=0),
            kinds.max(axis=0) == _VAGUE,
            is_padded | (kinds.max(axis=0) == _BROAD),
        ]
        return np.select(conditions, [0, 1, 0, _UNSPECIFIC_WEIGHT], _PHRASE_WEIGHT ** (sample.lengths - 1))

    def select_terms(self, terms: Integers, deviations: Floats, ratios: Floats, limit: int) -> dict[int, str]:
        """Return the spelling of the best `limit` of `terms` by their index in `terms`, best first.

        `deviations` and `ratios`, aligned with `terms`, are their significance and their effect size.
        """
        effects = np.minimum(np.abs(np.log(ratios)) / np.log(_FULL_WEIGHT_RATIO), 1)
        scores = np.abs(deviations) * effects * self._weights[terms]
        ranked = np.argsort(-scores, kind="stable")[: _MAX_EXAMINED_PER_TERM * limit]
        selected: dict[int, str] = {}
        signatures: list[tuple[set[int], int]] = []
        for index in ranked[scores[ranked] > 0].tolist():
            term = int(terms[index])
            signature = self._compute_signature(term)
            if any(_are_redundant(*signature, *other) for other in signatures) or self._is_fragment(term):
                continue
            signatures.append(signature)
            text = self._texts.get(term) or self._texts.setdefault(term, self._spell_term(term))
            if text not in selected.values():
                selected[index] = text
            if len(selected) == limit:
                break
        return selected

    def _compute_signature(self, term: int) -> tuple[set[int], int]:
        """Return the words of `term`, and its documents as the bits of an integer."""
        sample = self.sample
        start, has_term = sample.first_starts[term], np.zeros(sample.sizes.sum(), bool)
        has_term[sample.get_documents(term)] = True
        words = set(sample.words[start : start + sample.lengths[term]].tolist())
        return words, int.from_bytes(np.packbits(has_term).tobytes())

    def _sample_occurrences(self, term: int) -> tuple[Integers, Integers]:
        """Return the indices of the first and the last word of evenly spaced occurrences of `term`."""
        starts = self.sample.get_starts(term)
        starts = starts[:: len(starts) // _MAX_OCCURRENCE_COUNT + 1]
        return starts, starts + self.sample.lengths[term] - 1

    def _is_fragment(self, term: int) -> bool:
        """Return whether `term` is usually part of a longer unit, like "pre" or "neural machine"."""
        sample, (starts, ends) = self.sample, self._sample_occurrences(term)
        has_previous, has_next = sample.is_linked[starts - 1], sample.is_linked[ends]
        if (
            sample.is_after_hyphen[starts] & has_previous | sample.is_before_hyphen[ends] & has_next
        ).mean() > 0.5:
            return True
        before, after = starts[has_previous] - 1, ends[has_next] + 1
        continuation_count = 0
        for words in sample.words[before], sample.words[after]:
            informative_words = words[np.isin(self._word_kinds[words], (_FILLER, _UBIQUITOUS), invert=True)]
            continuation_count = max([continuation_count, *Counter(informative_words.tolist()).values()])
        is_extendable = sample.lengths[term] < MAX_PHRASE_LENGTH
        return bool(is_extendable and continuation_count > _MAX_CONTINUATION_SHARE * len(starts))

    def _extend_span(self, first: int, last: int) -> tuple[int, int]:
        """Return the token span with any hyphenated function words, as in "check-in" or "out-of-domain"."""
        terms = self.sample.tokens.terms
        if terms[max(first - 2, 0) : first].tolist() == [STOP, HYPHEN]:
            while first >= 2 and terms[first - 1] == HYPHEN:
                first -= 2
        if terms[last + 1 : last + 3].tolist() == [HYPHEN, STOP]:
            while last + 2 < len(terms) and terms[last + 1] == HYPHEN:
                last += 2
        return first, last

    def _spell_term(self, term: int) -> str:
        """Return the form of `term` that most often stands alone, in the letter case that it has in prose."""
        sample, (starts, ends) = self.sample, self._sample_occurrences(term)
        corpus, words = sample.corpus, sample.words[starts[0] : ends[0] + 1]
        if len(words) == 1 and int(words[0]) in corpus.compound_spellings:
            return corpus.compound_spellings[int(words[0])]
        spans = map(
            self._extend_span, sample.positions[starts].tolist(), sample.positions[ends].tolist(), strict=True
        )
        forms = Counter(
            (tuple(sample.tokens.spellings[first : last + 1].tolist()), is_modifier)
            for (first, last), is_modifier in zip(spans, sample.is_linked[ends].tolist(), strict=True)
        )
        votes: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
        for (spellings, is_modifier), count in forms.items():
            text = _join_tokens([corpus.spellings[spelling] for spelling in spellings])
            weight = _MODIFIER_VOTE**is_modifier * _PARTICIPLE_VOTE ** text.endswith("ed")
            votes[text.lower()][text] += count * weight
        lowercase = max(votes, key=lambda text: sum(votes[text].values()))
        cases = votes[lowercase]
        if cases.get(lowercase, 0) >= _MIN_LOWERCASE_SHARE * sum(cases.values()):
            return lowercase
        text = max(cases, key=cases.__getitem__)
        is_common = all(word.islower() for word in corpus.get_spellings(words))
        return lowercase if is_common and (text.istitle() or text.isupper()) else text


def _classify_word(word: str) -> int:
    if word in FILLER_WORDS or word in _MONTHS:
        return _FILLER
    if word in VAGUE_WORDS or (len(word) == 1 and word.isascii()) or _DATED_NAME.fullmatch(word):
        return _VAGUE
    return _BROAD if word in BROAD_WORDS else _SPECIFIC


def _are_redundant(words: set[int], documents: int, other_words: set[int], other_documents: int) -> bool:
    """Return whether two terms share a word and half their documents, or nearly all their documents."""
    common_count = (documents & other_documents).bit_count()
    if words <= other_words or other_words <= words:
        return common_count > _MAX_RELATED_OVERLAP * min(documents.bit_count(), other_documents.bit_count())
    max_overlap = _MAX_UNRELATED_OVERLAP if words.isdisjoint(other_words) else _MAX_RELATED_OVERLAP
    return common_count > max_overlap * (documents | other_documents).bit_count()


def _join_tokens(tokens: list[str]) -> str:
    text = tokens[0]
    for token in tokens[1:]:
        is_joined = any(character in "-‐‑" or is_unspaced(character) for character in (text[-1], token[0]))
        text += token if is_joined else f" {token}"
    return text.removesuffix("'s").removesuffix("’s")
