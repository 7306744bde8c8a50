"""The query parser, which is independent of any collection."""

import re
import unicodedata
from dataclasses import dataclass

from clustering.errors import QueryError

MAX_LENGTH = 2000
MAX_TERMS = 100
MAX_DEPTH = 20


@dataclass(frozen=True)
class Term:
    """A word or quoted phrase to match in the text or in `field`."""

    text: str
    field: str | None = None
    quoted: bool = False
    prefix: bool = False
    # "Translation: a survey" and "author: weaver" are ambiguous until the field names are known.
    may_be_text: bool = False

    @property
    def in_title(self) -> bool:
        """Whether `field` is the title field."""
        return (self.field or "").lower() in ("title", "titles")


@dataclass(frozen=True)
class And:
    """Matches documents that match all `parts`."""

    parts: tuple[Node, ...]


@dataclass(frozen=True)
class Or:
    """Matches documents that match any of `parts`."""

    parts: tuple[Node, ...]


@dataclass(frozen=True)
class Not:
    """Matches documents that do not match `part`."""

    part: Node


Node = Term | And | Or | Not

_QUOTES = str.maketrans(dict.fromkeys("“”„‟«»＂「」『』", '"') | {"（": "(", "）": ")", "＊": "*"})
_TOKEN = re.compile(
    r"""
      (?P<link>(?:[a-zA-Z]{2,10}://|www\.|10\.\d{4,9}/)(?:[^\s"()]|\([^\s"()]*\))+)
    | (?P<open>\() | (?P<close>\))
    | (?P<operator>AND|OR|NOT)(?![^\s()"])
    | (?P<minus>(?<![\w)"])-(?=[^\W\d]|["(]|\d+(?![.,]?\d)))
    | "(?P<quoted_field>[^"]+)":(?=[^\s:)])
    | "(?P<phrase>[^"]*)"(?P<phrase_star>\*?)
    | (?P<field>[^\W\d][\w.\-]*):(?![:)\\]|\s*$)(?P<gap>\s*)
    | (?P<word>(?:[^\s()"]|(?<=\d)"(?!\w))+)
    | (?P<stray_quote>")
    """,
    re.VERBOSE,
)
_VALUE = re.compile(r'(?P<word>[^\s()"](?:[^\s()"]|\([^\s()"]+\))*)')
_MISPLACED_STAR = re.compile(r"\w\*+[^\W\d]|^\*\w+$")


@dataclass(frozen=True)
class _Token:
    kind: str
    text: str = ""
    starred: bool = False
    spaced: bool = False


def parse_query(query: str) -> Node:
    """Return the syntax tree of `query`, or raise `QueryError`. Precedence is NOT, then AND, then OR."""
    if len(query) > MAX_LENGTH:
        raise QueryError(f"A search can be at most {MAX_LENGTH:,} characters long, not {len(query):,}.")
    tokens = _tokenize_query(unicodedata.normalize("NFC", query).translate(_QUOTES))
    if not tokens:
        raise QueryError("Type a word to search for.")
    if sum(token.kind in ("word", "phrase") for token in tokens) > MAX_TERMS:
        raise QueryError(f"A search can have at most {MAX_TERMS} words or phrases.")
    return _Parser(tokens).parse_query()


def list_positive_terms(node: Node, is_positive: bool = True) -> list[Term]:
    """Return the terms of `node` under an even number of negations, or an odd one if not `is_positive`."""
    if isinstance(node, Term):
        return [node] if is_positive else []
    if isinstance(node, Not):
        return list_positive_terms(node.part, not is_positive)
    return [term for part in node.parts for term in list_positive_terms(part, is_positive)]


def _tokenize_query(query: str) -> list[_Token]:
    tokens: list[_Token] = []
    position = 0
    while True:
        # A value may contain colons and dashes: id:oai:arXiv.org:1234.
        expects_value = bool(tokens) and tokens[-1].kind == "field" and not tokens[-1].spaced
        match = (expects_value and _VALUE.match(query, position)) or _TOKEN.search(query, position)
        if not match:
            return tokens
        position = match.end()
        token = _read_token(match)
        if token.kind == ")" and tokens and tokens[-1].kind == "(":
            tokens.pop()  # Empty brackets, as in printf(), are punctuation.
        elif token.kind != "word" or expects_value or any(map(str.isalnum, token.text)):
            tokens.append(token)


def _read_token(match: re.Match[str]) -> _Token:
    groups = {name: text for name, text in match.groupdict().items() if text is not None}
    if "stray_quote" in groups:
        raise QueryError("A quotation mark is never closed. Add the closing one, or remove it.")
    if "link" in groups:
        return _Token("word", groups["link"])
    if "phrase" in groups:
        text = groups["phrase"].strip()
        return _Token("phrase", text.rstrip("*"), starred=bool(groups["phrase_star"]) or text.endswith("*"))
    if name := groups.get("field") or groups.get("quoted_field"):
        return _Token("field", name, spaced=bool(groups.get("gap")))
    if word := groups.get("word"):
        if _MISPLACED_STAR.search(word):
            raise QueryError(f"A * can only stand at the end of a word, so “{word}” cannot be searched for.")
        return _Token("word", word.strip("*"), starred=word.endswith("*"))
    return _Token(match.group())


class _Parser:
    def __init__(self, tokens: list[_Token]) -> None:
        self.remaining = [_Token("end"), *reversed(tokens)]
        self.depth = 0

    def parse_query(self) -> Node:
        node = self.parse_disjunction(None, None)
        if self.accept_token(")"):
            raise QueryError("A closing bracket has no opening one.")
        return node

    def accept_token(self, *kinds: str) -> _Token | None:
        return self.remaining.pop() if self.remaining[-1].kind in kinds else None

    def parse_disjunction(self, field: str | None, previous_operator: str | None) -> Node:
        parts = [self.parse_conjunction(field, previous_operator)]
        while self.accept_token("OR"):
            parts.append(self.parse_conjunction(field, "OR"))
        return parts[0] if len(parts) == 1 else Or(tuple(parts))

    def parse_conjunction(self, field: str | None, previous_operator: str | None) -> Node:
        parts = [self.parse_operand(field, previous_operator)]
        while self.remaining[-1].kind not in ("OR", ")", "end"):
            parts.append(self.parse_operand(field, "AND" if self.accept_token("AND") else None))
        return parts[0] if len(parts) == 1 else And(tuple(parts))

    def parse_operand(self, field: str | None, previous_operator: str | None) -> Node:
        if self.depth > MAX_DEPTH:
            raise QueryError(f"Brackets, fields and NOT can be nested at most {MAX_DEPTH} deep.")
        token = self.remaining.pop()
        if token.kind in ("word", "phrase"):
            return Term(token.text, field, token.kind == "phrase", token.starred)
        if token.kind not in ("NOT", "-", "(", "field"):
            raise QueryError(_format_missing_operand_error(token.kind, previous_operator))
        self.depth += 1
        node = self.parse_nested(token, field)
        self.depth -= 1
        return node

    def parse_nested(self, token: _Token, field: str | None) -> Node:
        if token.kind == "(":
            node = self.parse_disjunction(field, "(")
            if not self.accept_token(")"):
                raise QueryError(_format_missing_operand_error("end", "("))
            return node
        if token.kind != "field":
            return Not(self.parse_operand(field, "NOT"))
        if not token.spaced and self.remaining[-1].kind == "(":
            return self.parse_operand(token.text, None)
        if value := self.accept_token("word", "phrase"):
            return Term(value.text, token.text, value.kind == "phrase", value.starred, token.spaced)
        return Term(token.text, field)


def _format_missing_operand_error(token_kind: str, previous_operator: str | None) -> str:
    if previous_operator in ("AND", "OR", "NOT"):
        return f"{previous_operator} needs a word after it."
    if token_kind in ("AND", "OR"):
        return f"{token_kind} needs a word before it."
    if token_kind == ")":
        return "A closing bracket has no opening one."
    return "A bracket is never closed. Add the closing one, or remove it."
