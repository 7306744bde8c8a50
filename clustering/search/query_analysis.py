"""Analysis of query terms into words, shared by matching and highlighting."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import groupby

from clustering.fields.word_finder import split_folded_words
from clustering.search.query import Term
from clustering.text import Word, extract_words
from clustering.text.casing import DOTLESS_I_LANGUAGES, convert_to_lowercase
from clustering.text.scanner import is_unspaced

Languages = tuple[str | None, ...]


@dataclass(frozen=True)
class QueryWord:
    """One word of a query, analyzed in every language of the collection."""

    text: str
    terms: frozenset[str]  # Its stem in each language.
    stop_languages: frozenset[int]  # Indices of the languages in which it is a stop word.
    prefix: str = ""

    @property
    def ascii_form(self) -> str:
        """The lower-case word if it is ASCII letters, else "". It also matches accented forms: Lodz, Łódź."""
        return self.text.lower() if self.text.isascii() and self.text.isalpha() else ""

    @property
    def is_unspaced(self) -> bool:
        """Whether the script has no spaces. Its word breaks depend on context, so characters are matched."""
        return is_unspaced(self.text)


Phrase = tuple[QueryWord, ...]


@lru_cache(maxsize=1 << 14)
def compute_prefix_key(word: str) -> str:
    """Return `word` without case, accents or punctuation, for prefix comparison."""
    return "".join(split_folded_words(word))


# Cached because every snippet of a result page analyzes the same query.
@lru_cache(maxsize=256)
def analyze_term(term: Term, languages: Languages) -> Phrase:
    """Return the words of `term`, each with its stem in every one of `languages`."""
    words_by_span: dict[tuple[int, int], dict[int, Word]] = defaultdict(dict)
    for code, language in enumerate(languages):
        for word in extract_words(term.text, language):
            words_by_span[word.start, word.end][code] = word
    phrase = []
    for (start, end), by_language in sorted(words_by_span.items()):
        text = term.text[start:end]
        # The D of "vitamin D" and the WHO of "WHO report" are not stop words.
        is_required = (
            term.quoted or text.isupper() or (len(text) == 1 and text != "a" and not is_unspaced(text))
        )
        stop_languages = frozenset(
            code for code, word in by_language.items() if word.is_stop and not is_required
        )
        terms = {word.term for word in by_language.values()} | _find_dotless_i_terms(text, languages)
        phrase.append(QueryWord(text, frozenset(terms), stop_languages))
    # A star after one letter belongs to a name, as in "A* search".
    if (
        term.prefix
        and phrase
        and not phrase[-1].is_unspaced
        and len(key := compute_prefix_key(phrase[-1].text)) > 1
    ):
        phrase[-1] = replace(phrase[-1], prefix=key, stop_languages=frozenset())
    return tuple(phrase)


def _find_dotless_i_terms(text: str, languages: Languages) -> set[str]:
    """Return the terms of the other readings of I in `text`, so that "instagram" finds "Instagram"."""
    lowercase = convert_to_lowercase(text)
    variants = [lowercase, lowercase.capitalize(), lowercase.upper()] if text.isascii() else [lowercase]
    return {
        word.term
        for language in DOTLESS_I_LANGUAGES.intersection(languages)
        for word in extract_words(" ".join(variants), language)
    }


def split_phrase(term: Term, phrase: Phrase) -> list[Phrase]:
    """Return the parts of `phrase`, the analysis of `term`, that need not be adjacent in a match.

    "COVID-19" stays together, but an unquoted run of Chinese is split into words. Consecutive single
    characters stay together, since they are usually a name unknown to the word breaker.
    """
    if term.quoted or not any(word.is_unspaced for word in phrase):
        return [phrase] if phrase else []
    parts: list[Phrase] = []
    for is_contiguous, run in groupby(
        phrase,
        lambda query_word: (
            not query_word.is_unspaced or (len(query_word.text) == 1 and not query_word.stop_languages)
        ),
    ):
        joined = tuple(run)
        parts += [joined] if is_contiguous else [(word,) for word in joined]
    return parts


def find_optional_languages(parts: Sequence[Phrase]) -> list[frozenset[int]]:
    """Return, for each of `parts`, the languages in which it is a function word and another part is not."""
    stop_languages = [part[0].stop_languages if len(part) == 1 else frozenset() for part in parts]
    all_stop_languages = frozenset.intersection(*stop_languages) if parts else frozenset()
    return [languages - all_stop_languages for languages in stop_languages]
