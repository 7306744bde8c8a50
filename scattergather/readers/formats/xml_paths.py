"""Namespace-independent extraction of fields from XML elements by path."""

import re
from collections.abc import Collection, Iterator, Mapping
from functools import cache

from lxml import etree

from scattergather.readers.formats.interface import group_field_values
from scattergather.readers.values import normalize_text

type Element = etree._Element
_INLINE_ELEMENTS = frozenset(
    {"style", "i", "b", "u", "em", "strong", "sub", "sup", "math", "p", "span", "br", "a", "div"}
)
_WHITESPACE = re.compile(r"\s+")
_PARAGRAPH_BREAK = "\f"
# The block elements of HTML, TEI, JATS and OpenDocument, and what separates them from adjacent text.
_SEPARATORS = dict.fromkeys(
    ("p", "div", "li", "para", "h", "head", "sec", "lg", "ab", "sp", "item", "note", "row", "tr", "caption"),
    _PARAGRAPH_BREAK,
) | dict.fromkeys(("br", "lb", "l", "line-break", "cell", "td", "th", "label", "speaker", "dateline"), "\n")
_CHOICE_ORIGINALS = ("sic", "orig", "abbr")
_BLOCK_TAGS = tuple(f"{{*}}{name}" for name in _SEPARATORS)


def get_local_name(element: Element) -> str:
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""


def get_element_text(element: Element | None) -> str:
    """Return the normalized text of `element`, including that of inline markup."""
    if element is None:
        return ""
    if len(element) and next(element.iterdescendants(*_BLOCK_TAGS), None) is not None:
        return normalize_text(get_paragraph_text(element))
    return normalize_text(
        etree.tostring(element, method="text", encoding=str, with_tail=False)
        if len(element)
        else element.text or ""
    )


def get_paragraph_text(element: Element, excluded_names: Collection[str] = ()) -> str:
    """Return the text of `element` except `excluded_names`, with a blank line between blocks."""
    pieces: list[str] = []
    _collect_text(element, excluded_names, pieces)
    paragraphs = (
        "\n".join(filter(None, map(normalize_text, paragraph.split("\n"))))
        for paragraph in "".join(pieces).split(_PARAGRAPH_BREAK)
    )
    return "\n\n".join(filter(None, paragraphs))


def _collect_text(element: Element, excluded_names: Collection[str], pieces: list[str]) -> None:
    name = get_local_name(element)
    if not name or name in excluded_names:
        return
    separator = "" if element.get("break") == "no" else _SEPARATORS.get(name, "")
    pieces += separator, _WHITESPACE.sub(" ", element.text or "")
    # TEI's <choice> has alternatives for the same words. The corrected or expanded one is used.
    if name == "choice" and len(element) > 1:
        excluded_names = {*excluded_names, *_CHOICE_ORIGINALS}
    for child in element:
        _collect_text(child, excluded_names, pieces)
        pieces.append(_WHITESPACE.sub(" ", child.tail or ""))
    pieces.append(separator)


def iter_leaves(element: Element, prefix: str = "") -> Iterator[tuple[str, str]]:
    """Yield the path and text of each descendant of `element` that contains text."""
    for child in element:
        if name := get_local_name(child):
            if (
                len(child)
                and not (child.text or "").strip()
                and get_local_name(child[0]) not in _INLINE_ELEMENTS
            ):
                yield from iter_leaves(child, f"{prefix}{name}/")
            else:
                yield prefix + name, get_element_text(child)


def group_leaves(element: Element, names: Mapping[str, str]) -> dict[str, list[str]]:
    """Return leaf texts grouped by `names[path]`, or else by the last two steps of the path.

    A path that `names` maps to "" is excluded with its descendants.
    """
    excluded_paths = tuple(path for path, name in names.items() if not name)
    return group_field_values(
        (names.get(path) or ".".join(path.split("/")[-2:]), text)
        for path, text in iter_leaves(element)
        if not path.startswith(excluded_paths)
    )


def find_elements(element: Element, path: str) -> list[Element]:
    return list(element.iterfind(_add_namespace_wildcards(path)))


@cache
def _add_namespace_wildcards(path: str) -> str:
    return "/".join(step if step in ("", ".") else f"{{*}}{step}" for step in path.split("/"))


def find_texts(element: Element, path: str) -> list[str]:
    return [text for match in find_elements(element, path) if (text := get_element_text(match))]
