"""Conversion of HTML, JATS, character references and chat markup inside a field to plain text.

An HTML parser cannot be used: it would also remove "<4 and x>", "List<String>" and "<ann@example.org>".
"""

import html
import re
from collections.abc import Mapping
from html.entities import html5

_TAG = re.compile(
    r"""<(/?)([A-Za-z][\w.-]{0,40}+(?::[A-Za-z][\w.-]{0,40}+)?)"""
    r"""((?:\s++[\w:.-]++(?:\s*+=\s*+(?:"[^"<]*+"|'[^'<]*+'|[^\s<>]++))?)*+)\s*+(/?)>"""
)
_REFERENCE = re.compile(r"&(?:#\d{1,7}|#[xX][\da-fA-F]{1,6}|([A-Za-z][A-Za-z\d]{1,31}));")
# Slack's and Discord's control sequences: <@U024BE7LH>, <#C024BE7LR|general>, <!here>, <https://…|label>.
_CHAT_SEQUENCE = re.compile(
    r"<(?:([@#])[!&]?([A-Z\d]{5,20})|!(here|channel|everyone|(?:subteam|date)\^[^<>|]*+)"
    r"|(?:https?://|mailto:|tel:)[^\s<>|]++(?=\|))(?:\|([^<>]*+))?>"
)
_CANDIDATE = re.compile(r"<[A-Za-z/@#!]|&#?\w+;")
_HIDDEN_CONTENT = re.compile(
    r"<!--.*?(?:-->|\Z)|<!doctype[^<>]*>|<\?xml[^<>]*>|<!\[CDATA\[|\]\]>"
    r"|<((?:\w+:)?(?:style|script|head|annotation))(?:\s[^<>]*)?(?<!/)>.*?(?:</\1\s*>|\Z)",
    re.DOTALL | re.IGNORECASE,
)
_TRUNCATED_TAG = re.compile(r"""<[A-Za-z][\w:]*+\s++[\w:-]++=["'][^<>\n]*+\Z""")
_ABSTRACT_HEADING = re.compile(r"\s*<((?:jats:)?title)>\s*(?:abstract|summary)[.:]?\s*</\1>", re.IGNORECASE)
_BLOCK_NAMES = (
    "p div li ul ol dl dt dd tr table pre blockquote section article header footer hr h1 h2 h3 h4 h5 h6 "
    "figure figcaption caption body html sec title abstract abstracttext list list-item para simple-para"
)
_INLINE_NAMES = "a b i u s em strong span font sub sup inf small big code tt italic bold sc scp tbody thead"
_SEPARATORS = (
    dict.fromkeys(_BLOCK_NAMES.split(), "\n\n")
    | dict.fromkeys(_INLINE_NAMES.split(), "")
    | {"br": "\n", "break": "\n", "td": " ", "th": " ", "img": " ", "label": " "}
)
_UNCLOSED_NAMES = frozenset({"br", "p", "li", "hr"})
_NUMBER = re.compile(r"[-−–+]?\d")
_MAX_ESCAPE_DEPTH = 3


def strip_markup(text: str) -> str:
    """Return `text` without markup, or `text` itself if it has none. Block elements become paragraphs."""
    if ("<" not in text and "&" not in text) or not _CANDIDATE.search(text):
        return text
    plain_text = replace_chat_sequences(text, {})
    # Databases escape markup, sometimes twice. In a code sample, the escaped tags are the content.
    for _ in range(1 if "</code>" in text or "</pre>" in text else _MAX_ESCAPE_DEPTH):
        without_tags = _remove_tags(plain_text)
        plain_text = decode_references(without_tags)
        if plain_text == without_tags:
            break
    return text if plain_text == text else plain_text.strip()


def replace_chat_sequences(text: str, names_by_id: Mapping[str, str]) -> str:
    """Replace each mention or labelled link by its label. A mention with no known name is removed."""

    def format_sequence(match: re.Match[str]) -> str:
        sigil, target_id, command, label = match.groups()
        if sigil:
            name = names_by_id.get(target_id) or label
            return sigil + name if name else ""
        return label or (f"@{command}" if command and "^" not in command else "")

    return _CHAT_SEQUENCE.sub(format_sequence, text)


def decode_references(text: str) -> str:
    return _REFERENCE.sub(_decode_reference, text)


def _decode_reference(match: re.Match[str]) -> str:
    # `html.unescape` would also decode the prefix "&not" of "&notes;".
    character = html5.get(f"{match[1]};", match[0]) if match[1] else html.unescape(match[0])
    return character.replace("\xa0", " ")


def _remove_tags(text: str) -> str:
    opened_names, closed_names, markup_names = set[str](), set[str](), set[str]()
    for tag in _TAG.finditer(text):
        name = tag[2].lower()
        (closed_names if tag[1] else opened_names).add(name)
        if _is_certain_markup(tag):
            markup_names.add(name)
    markup_names |= opened_names & closed_names
    if markup_names <= {"script"}:  # Without other markup, a script is quoted code.
        return text

    def replace_tag(tag: re.Match[str]) -> str:
        name = tag[2].lower()
        if name == "sup" and not tag[1] and _is_exponent(tag):
            return "^"
        if name in markup_names or tag[4] or "=" in tag[3] or (name in _SEPARATORS and not tag[3]):
            return _SEPARATORS.get(name.rpartition(":")[2], "")
        return tag[0]

    if heading := _ABSTRACT_HEADING.match(text):
        text = text[heading.end() :]
    lines = _TAG.sub(replace_tag, _TRUNCATED_TAG.sub("", _HIDDEN_CONTENT.sub("", text))).split("\n")
    return re.sub(r"\n{3,}", "\n\n", "\n".join(" ".join(line.split()) for line in lines))


def _is_certain_markup(tag: re.Match[str]) -> bool:
    """Return whether `tag` is markup even without its counterpart, which truncation may have removed."""
    name = tag[2].lower()
    if name.startswith(("jats:", "mml:")):
        return True
    if name not in _SEPARATORS:
        return False
    if tag[3]:
        return "=" in tag[3]
    # "Why is <br> ignored?" mentions the tag: it has a space on both sides, in the middle of a sentence.
    before, after = tag.string[max(0, tag.start() - 2) : tag.start()], tag.string[tag.end() : tag.end() + 2]
    is_mention = re.fullmatch(r"\w ", before) and re.fullmatch(r" [a-z]|[?.,] ?|", after)
    return bool(tag[1] or tag[4] or name in _UNCLOSED_NAMES) and not is_mention


def _is_exponent(tag: re.Match[str]) -> bool:
    """Return whether the <sup> `tag` is between two numbers, where 10<sup>3</sup> must not become 103."""
    return tag.string[tag.start() - 1 : tag.start()].isdigit() and bool(_NUMBER.match(tag.string, tag.end()))
