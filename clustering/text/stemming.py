"""Case folding and stemming of words into terms."""

import re
from collections.abc import Callable
from functools import cache
from unicodedata import normalize

# Snowball's C build, since NLTK's Python version is slower than all other analysis combined.
SNOWBALL_STEMMERS = {
    "ca": "catalan", "da": "danish", "de": "german", "el": "greek", "en": "english", "es": "spanish",
    "fi": "finnish", "fr": "french", "hi": "hindi", "hu": "hungarian", "id": "indonesian", "it": "italian",
    "lt": "lithuanian", "nl": "dutch", "no": "norwegian", "pt": "portuguese", "ro": "romanian",
    "ru": "russian", "sv": "swedish", "ta": "tamil", "tr": "turkish",
}  # fmt: skip
# Languages in which accented letters are variants that users often type without the accent.
_ACCENTS_OPTIONAL = {"ca", "de", "es", "fr", "it", "nl", "pt", "ro"}
_ACCENTED = re.compile("[À-ɏḀ-ỿ]")
_NOT_ASCII = re.compile(r"([^\0-\x7f][^\0-\x7f]*)")
# Joiners, Arabic's optional vowels and the dot of İ are dropped.
_CHARACTER_FOLDING = str.maketrans(
    "’‐", "'-", "\u200c\u200d\u0307\u0640\u064b\u064c\u064d\u064e\u064f\u0650\u0651\u0652"
)
_AFTER_LETTER = re.compile(rb"[-.](?<=[a-z].)")
_KOREAN_ENDING = re.compile(
    r"(?<=[가-힣]{2})"
    r"(?:들?(?:에서[는도]?|에게|으로[는써]?|에[는도]|부터|까지|처럼|보다|[은는이가을를의에와과로])|들"
    r"|입니다|[합됩]니다|[했됐]습니다|[했됐한된이]다|[하되][는고며여어기지]|[했하]던)$"
)


def fold_tokens(tokens: str) -> str:
    """Return the NUL-separated `tokens` without case, ligatures, possessive 's, hyphens and dots."""
    parts = _NOT_ASCII.split(tokens)
    if runs := parts[1::2]:
        normalized = "\0".join([normalize("NFKC", run) for run in runs])
        parts[1::2] = normalized.lower().translate(_CHARACTER_FOLDING).split("\0")
    return _AFTER_LETTER.sub(b"", "".join(parts).encode().lower().replace(b"'s\0", b"\0")).decode()


def stem_words(words: list[str], language: str) -> list[str]:
    """Return the stem of each of the folded `words` in `language`."""
    if language == "tr":  # An apostrophe separates a name from its suffix.
        words = [word.partition("'")[0] for word in words]
    if language == "en":  # The English stemmer does not handle accents.
        words = _strip_accents(words)
    stems = _get_stemmer(language)(words)
    if language in _ACCENTS_OPTIONAL:
        stems = _strip_accents(stems)
    return stems if all(stems) else [term or word for term, word in zip(stems, words, strict=True)]


def _strip_accents(words: list[str]) -> list[str]:
    return [word if word.isascii() else _ACCENTED.sub(_get_base_letter, word) for word in words]


def _get_base_letter(match: re.Match[str]) -> str:
    return normalize("NFD", match[0])[0]


@cache
def _get_stemmer(language: str) -> Callable[[list[str]], list[str]]:
    if language == "ar":  # NLTK's stemmer also strips the prefix "and the", unlike the C build.
        from nltk.stem.snowball import ArabicStemmer

        # ArabicStemmer is stateful, so each word needs a new instance.
        return lambda words: [ArabicStemmer().stem(word) for word in words]
    if language in SNOWBALL_STEMMERS:
        from Stemmer import Stemmer

        # A Stemmer must not be shared between threads.
        return lambda words: list(Stemmer(SNOWBALL_STEMMERS[language], 0).stemWords(words))
    if language == "ko":
        return lambda words: [_KOREAN_ENDING.sub("", word) for word in words]
    return list
