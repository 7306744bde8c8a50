"""Selection of the parts of a name by greedy weighted coverage of a cluster's documents."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from clustering.labels.candidates import LabelCandidate
from clustering.labels.coverage import compute_covered_share, compute_mean_maximum
from clustering.labels.terms import are_different_phrases
from clustering.labels.word_lists import FIELD_ENDINGS, FIELD_WORDS, NON_NOUNS, NON_SUBJECTS
from clustering.numerics.array_types import Floats

Name = tuple[LabelCandidate, ...]


@dataclass(frozen=True)
class NameRules:
    """The limits and weights by which a name is selected."""

    max_part_count: int
    max_word_count: int
    min_gain: (
        float  # What a further part must add to a name that covers every document, relative to its best part.
    )
    # The value of a further part in documents that the name already covers, from 0 to 1.
    redundancy_weight: float
    prominence_exponent: float
    phrase_preference: float
    breadth_exponent: float = 0  # Above 0, one broad part is preferred to several narrow ones.
    # Whether a single word must be specific to the cluster to be a part.
    requires_specific_words: bool = False


_MAX_NAME_LENGTH = 52
_MAX_FIRST_PART_COUNT = 6
MAX_MIXED_COVERAGE = 0.35
_MAX_MIXED_RELEVANCE = 0.2
_FULL_COVERAGE = 0.9
# A proper name in under half of the documents is an instance of the subject rather than its name.
_MINOR_NAME_PREFERENCE = 0.7
_FIELD_PREFERENCE, _MIN_FIELD_SHARE = 2.5, 0.2
_MIN_START_RATE = 0.35
_MIN_ADJECTIVE_HEAD_RATE = 0.45
_ADJECTIVE_ENDINGS = ("al", "ic", "ive", "ous", "ble", "ar", "ian", "ese", "ish", "less")
_MIN_HEAD_RATE = 0.25  # A word that ends fewer noun phrases is penalized as a modifier.
_MIN_FITNESS = 0.45
_MIN_SPECIFIC_FITNESS, _MIN_SPECIFIC_SHARE, _TYPICAL_SHARE, _MIN_CORPUS_LIFT = 0.7, 0.12, 0.3, 5
_MIN_ADDITION_RATIO, _MIN_ADDITION_LIFT = 0.45, 7
_FALLBACK_PENALTY = 0.25
_NON_NOUN_FACTOR = 0.2
_TYPICAL_NOVELTY, _MIN_NOVELTY_FACTOR = 0.8, 0.15
_NON_SUBJECT_PREFERENCE = 0.4
# A phrase replaces a noun, or a modifier, if it covers this share of the word's documents.
_MIN_NOUN_COMPLETION_SHARE, _MIN_MODIFIER_COMPLETION_SHARE = 0.3, 0.15
_MIN_FIELD_COMPLETION_SHARE = 0.6


def rank_names(candidates: Sequence[LabelCandidate], rules: NameRules) -> Iterator[Name]:
    """Yield names made of the measured `candidates`: the best, its extension, then other first parts."""
    parts = _complete_words(
        [candidate for candidate in candidates if not candidate.is_fragment] or candidates
    )
    if not parts:
        return
    values = np.array([part.relevance for part in parts])
    values *= np.array([_compute_weight(part, rules) for part in parts])[:, None]
    preferences = np.array([_FIELD_PREFERENCE if is_field_name(part) else 1 for part in parts])
    for first in np.argsort(-values.sum(axis=1) * preferences, kind="stable")[
        :_MAX_FIRST_PART_COUNT
    ].tolist():
        name = _extend_name(parts, values, preferences, [first], rules)
        yield tuple(parts[index] for index in name)
        longer_rules = replace(rules, min_gain=0, max_part_count=min(len(name) + 1, rules.max_part_count))
        if len(longer_name := _extend_name(parts, values, preferences, name, longer_rules)) > len(name):
            yield tuple(parts[index] for index in longer_name)


def choose_names(rankings: Sequence[Iterable[Name]], used_keys: set[frozenset[str]]) -> list[Name]:
    """Return a name from each of `rankings`, avoiding `used_keys` where possible and adding to it.

    Clusters whose best name starts with the highest document share are named first.
    """
    iterators = [iter(ranking) for ranking in rankings]
    names: list[Name] = [next(iterator, ()) for iterator in iterators]
    for index in np.argsort([-name[0].share if name else 0 for name in names], kind="stable").tolist():
        if _compute_name_key(names[index]) in used_keys:
            unused_names = (name for name in iterators[index] if _compute_name_key(name) not in used_keys)
            names[index] = next(unused_names, names[index])
        used_keys.add(_compute_name_key(names[index]))
    return names


def _compute_name_key(name: Name) -> frozenset[str]:
    """Return a key that is equal for names that differ only in order, case or number."""
    return frozenset(part.text.casefold().removesuffix("s") for part in name)


def is_mixed(name: Name) -> bool:
    """Return whether `name` is a list of unrelated parts that covers only a minority of its cluster."""
    if len(name) < 2 or all(map(name[0].overlaps, name[1:])):
        return False
    return covers_minority(name)


def covers_minority(name: Sequence[LabelCandidate]) -> bool:
    """Return whether few documents are about a part of `name`, or even contain its rarest word."""
    return (
        compute_mean_maximum(part.keyword_presence for part in name) < MAX_MIXED_COVERAGE
        or compute_mean_maximum(part.relevance for part in name) < _MAX_MIXED_RELEVANCE
    )


def can_stand_alone(candidate: LabelCandidate) -> bool:
    """Return whether `candidate` is likely to be a complete noun phrase."""
    return candidate.fitness * _compute_head_factor(candidate) >= _MIN_FITNESS


def _extend_name(
    parts: list[LabelCandidate], values: Floats, preferences: Floats, name: list[int], rules: NameRules
) -> list[int]:
    """Return the indices `name` followed by the `parts` that add most. `values` is (n_parts, n_documents)."""
    name = list(name)
    while len(name) < rules.max_part_count:
        selected = [parts[index] for index in name]
        if sum(len(part.text.split()) for part in selected) >= rules.max_word_count:
            break
        if (
            len(name) > 1
            and rules.min_gain
            and compute_mean_maximum(part.relevance for part in selected) >= _FULL_COVERAGE
        ):
            break
        name_values = values[name]
        redundant = np.minimum(values, name_values.max(axis=0))
        gains = (values - (1 - rules.redundancy_weight) * redundant).sum(axis=1)
        # The less the name covers, the less a further part must add.
        min_gain = rules.min_gain * compute_covered_share(selected) * name_values.sum(axis=1).max()
        order = (-gains * preferences).argsort(kind="stable")
        for index in order[gains[order] > min_gain].tolist():
            if index not in name and _can_append(selected, parts[index], rules):
                name.append(index)
                break
        else:
            break
    return name


def _can_append(name: list[LabelCandidate], part: LabelCandidate, rules: NameRules) -> bool:
    text = ", ".join(other.text for other in [*name, part])
    if len(text.split()) > rules.max_word_count or len(text) > _MAX_NAME_LENGTH or not can_stand_alone(part):
        return False
    if any(part.overlaps(other) and not are_different_phrases(part, other) for other in name):
        return False
    # A name of a minority needs a further part, even a weak one.
    return not rules.requires_specific_words or _is_specific_addition(name[0], part) or covers_minority(name)


def _is_specific_addition(first: LabelCandidate, part: LabelCandidate) -> bool:
    """Return whether `part` is specific and, beside the `first` part, names more than a small minority."""
    is_typical = part.corpus_lift >= _MIN_ADDITION_LIFT or part.share >= _TYPICAL_SHARE
    is_comparable = part.share >= _MIN_ADDITION_RATIO * first.share
    return _is_specific(part) and is_comparable and (len(part.terms) > 1 or is_typical)


def _is_specific(candidate: LabelCandidate) -> bool:
    """Return whether `candidate` says something about its cluster when it is read without context."""
    if len(candidate.terms) > 1:
        return True
    fitness = candidate.fitness * _compute_head_factor(candidate) * _compute_start_factor(candidate)
    is_typical = candidate.share >= _TYPICAL_SHARE or candidate.corpus_lift >= _MIN_CORPUS_LIFT
    return fitness >= _MIN_SPECIFIC_FITNESS and candidate.share >= _MIN_SPECIFIC_SHARE and is_typical


def is_field_name(candidate: LabelCandidate) -> bool:
    """Return whether `candidate` names a whole field, such as "football", and is common in its cluster."""
    word = candidate.text.lower()
    is_field = len(candidate.terms) == 1 and (word in FIELD_WORDS or word.endswith(FIELD_ENDINGS))
    return is_field and candidate.share >= _MIN_FIELD_SHARE


def _compute_head_factor(candidate: LabelCandidate) -> float:
    """Return a penalty factor for a modifier, such as "neural"."""
    text = candidate.text
    if candidate.words[-1].lower() in NON_NOUNS:
        return _NON_NOUN_FACTOR
    # An acronym or a compound is a noun even if it only modifies others.
    if candidate.is_compound or (" " not in text and not text[1:].islower()):
        return 1
    if text.endswith(_ADJECTIVE_ENDINGS) or "-" in text.rpartition(" ")[2]:
        return min(candidate.head_rate / _MIN_ADJECTIVE_HEAD_RATE, 1) ** 2
    return min(candidate.head_rate / _MIN_HEAD_RATE, 1)


def _compute_start_factor(candidate: LabelCandidate) -> float:
    """Return a penalty factor for a noun that needs a modifier, such as "extraction", or a cut quotation."""
    is_whole_phrase = len(candidate.terms) > 1 and not candidate.is_quotation
    return 1 if is_whole_phrase else min(candidate.start_rate / _MIN_START_RATE, 1)


def _compute_weight(candidate: LabelCandidate, rules: NameRules) -> float:
    """Return the value of `candidate` as the name of one document that is about it."""
    weight = candidate.score / candidate.share * candidate.prominence**rules.prominence_exponent
    weight *= candidate.share**rules.breadth_exponent
    weight *= _compute_head_factor(candidate) * _compute_start_factor(candidate)
    weight *= max(
        min(candidate.novelty / _TYPICAL_NOVELTY, 1) ** (len(candidate.terms) + 0.5), _MIN_NOVELTY_FACTOR
    )
    if candidate.text.lower().removesuffix("s") in NON_SUBJECTS:
        weight *= _NON_SUBJECT_PREFERENCE
    if candidate.words[-1].istitle() and candidate.share < 0.5 and not candidate.is_compound:
        weight *= _MINOR_NAME_PREFERENCE
    elif len(candidate.terms) > 1:
        weight *= rules.phrase_preference
    is_usable = can_stand_alone(candidate) and (not rules.requires_specific_words or _is_specific(candidate))
    return float(weight if is_usable else weight * _FALLBACK_PENALTY)


def _complete_words(candidates: Sequence[LabelCandidate]) -> list[LabelCandidate]:
    """Replace words by their complete phrases, such as "MT" by "machine translation"."""
    phrases = [phrase for phrase in candidates if len(phrase.terms) > 1 and can_stand_alone(phrase)]
    acronyms = {phrase.forms.contractions[0] for phrase in phrases}
    phrase_terms = set().union(*(phrase.terms for phrase in phrases))
    completed = {candidate.text: candidate for candidate in candidates}
    for word in candidates:
        if len(word.terms) > 1 or not (word.terms <= phrase_terms or word.text.lower() in acronyms):
            continue
        phrase = next((phrase for phrase in phrases if _is_completion(phrase, word)), None)
        if phrase and completed.pop(word.text, None):
            phrase = completed[phrase.text]
            # Documents with only the word count in part, since they may use it in other phrases.
            share = (phrase.share + max(word.share, phrase.share)) / 2
            completed[phrase.text] = replace(
                phrase,
                share=share,
                score=max(word.score, phrase.score),
                presence=np.maximum(word.presence, phrase.presence),
                relevance=np.maximum((word.relevance + phrase.relevance) / 2, phrase.relevance),
            )
    return list(completed.values())


def _is_completion(phrase: LabelCandidate, word: LabelCandidate) -> bool:
    if word.text.isupper() and word.text.lower() == phrase.forms.contractions[0]:
        return True
    if not word.terms < phrase.terms or phrase.is_compound or phrase.is_quotation:
        return False
    if not can_stand_alone(word):
        return phrase.share >= _MIN_MODIFIER_COMPLETION_SHARE * word.share
    is_head = phrase.words[-1][:4].casefold() == word.text[:4].casefold()
    min_share = _MIN_FIELD_COMPLETION_SHARE if is_field_name(word) else _MIN_NOUN_COMPLETION_SHARE
    return is_head and phrase.share >= min_share * _compute_start_factor(word) * word.share
