"""XML in no known schema: any element with a title or a text is a record."""

import re
from collections import Counter
from collections.abc import Iterator

from lxml import etree

from scattergather.readers.columns import PROSE_NAMES
from scattergather.readers.formats.interface import Fields, group_field_values
from scattergather.readers.formats.xml_paths import Element, get_local_name, iter_leaves
from scattergather.readers.mapping import normalize_field_name
from scattergather.readers.records import UnreadableError

# These have a title, but describe the file or the feed.
_HEADER_NAMES = frozenset(
    {"channel", "image", "textinput", "head", "header", "teiheader", "info", "meta", "metadata"}
)


def extract_generic_fields(record: Element) -> Fields:
    pairs = [
        *((str(name).rpartition("}")[2], str(value)) for name, value in record.items()),
        *iter_leaves(record),
    ]
    fields = group_field_values((name.replace("/", "."), value) for name, value in pairs)
    return {name: values[0] if len(values) == 1 else values for name, values in fields.items()}


def detect_record_elements(head: str) -> list[str]:
    """Return the most common name of an element with a title or a text, then those of such siblings."""
    body = re.search(
        r"<[\w:].*",
        re.sub(r"<!DOCTYPE[^\[>]*(?:\[.*?\]\s*)?>", "", head, count=1, flags=re.DOTALL),
        re.DOTALL,
    )
    root = etree.fromstring(body[0], etree.XMLParser(recover=True, resolve_entities=False)) if body else None
    shallow_elements = [] if root is None else [*root.iterfind("*/*"), *root.iterfind("*"), root]
    records = list(filter(_has_prose, shallow_elements))
    if root is not None and not records:
        records = [element for element, is_record in classify_elements(root) if is_record]
    if root is None or not records:
        raise UnreadableError("It is XML, but no records with a title or a text were found in it.")
    main_name = Counter(map(get_local_name, records)).most_common(1)[0][0]
    parents = {record.getparent() for record in records if get_local_name(record) == main_name}
    names = {main_name} | {
        name
        for record in records
        if record.getparent() in parents and (name := get_local_name(record)).lower() not in _HEADER_NAMES
    }
    # The file is split at each start tag with one of these names, so none may occur within a record.
    for record in records:
        if get_local_name(record) in names:
            inner_names = set(map(get_local_name, record.iterdescendants()))
            names -= inner_names | ({get_local_name(record)} if main_name in inner_names else set())
    return [main_name, *sorted(names - {main_name})]


def classify_elements(element: Element) -> Iterator[tuple[Element, bool]]:
    """Yield the outermost records in `element` with True, and the elements that contain none with False."""
    if get_local_name(element).lower() in _HEADER_NAMES:
        yield element, False
    elif _has_prose(element):
        yield element, True
    else:
        results = [result for child in element.iterchildren("{*}*") for result in classify_elements(child)]
        yield from results if any(is_record for _, is_record in results) else [(element, False)]


def _has_prose(element: Element) -> bool:
    names = [*map(get_local_name, element), *map(str, element.keys())]
    return not PROSE_NAMES.isdisjoint(map(normalize_field_name, names))
