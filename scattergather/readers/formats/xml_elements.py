"""Location of complete elements in XML text that need not be well-formed."""

import re
from collections import Counter
from collections.abc import Iterator

COMMENT_OR_CDATA = r"!--.*?(?:-->|\Z)|!\[CDATA\[.*?(?:\]\]>|\Z)"
_TAG = re.compile(
    rf"""<(?:{COMMENT_OR_CDATA}|(/?)([^\W\d][\w:.-]*+)((?:[^<>"']++|"[^"<]*+"|'[^'<]*+')*+)>)""", re.DOTALL
)


def iter_outermost_elements(text: str) -> Iterator[str]:
    """Yield the markup of each complete element in `text` that is not inside another complete one."""
    open_tags: list[tuple[str, int]] = []
    open_counts: Counter[str] = Counter()
    spans: list[tuple[int, int]] = []
    for tag in _TAG.finditer(text):
        is_end_tag, name, attributes = tag.groups()
        if not name:
            continue
        if not is_end_tag:
            open_tags.append((name, tag.start()))
            open_counts[name] += 1
        if (is_end_tag or attributes.endswith("/")) and open_counts[name]:
            open_name, start = "", 0
            while open_name != name:
                open_name, start = open_tags.pop()
                open_counts[open_name] -= 1
            while spans and spans[-1][0] > start:
                spans.pop()
            spans.append((start, tag.end()))
    return (text[start:end] for start, end in spans)
