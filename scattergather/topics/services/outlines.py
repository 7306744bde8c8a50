"""Parsing of an indented list of topics."""

import re

from scattergather.core.text import MAX_NAME_LENGTH, clean_name
from scattergather.errors import UserError
from scattergather.topics.services.edits import MAX_TOPIC_COUNT
from scattergather.topics.snapshots import TopicState

# Thesauri and wikis repeat a mark for each level, as in ". . Jazz" and "** Jazz".
_LINE = re.compile(
    r"(?P<indent>\s*)(?:(?P<hashes>#+)\s+|(?P<marks>[-.*+•◦▪–—·>][-.*+•◦▪–—·> ]*)\s+)?(?P<text>.*)"
)
# "1." and "2.3" number an entry, but "1984" and "3 dimensions" may be the start of its name.
_NUMBERED = re.compile(r"(?P<number>\d+(?:\.\d+)+|\d+(?=[.)]))[.)]?\s+(?P<label>\S.*)")
_BARE_NUMBER = re.compile(r"(?P<number>\d+)\s+(?P<label>\S.*)")
_NON_HEADING_LEVEL = 100


def parse_outline(text: str, language: str) -> dict[int, TopicState]:
    """Parse `text` into topics by id.

    Depth is derived from indentation, Markdown headings, repeated bullets, or numbers such as 2.1.
    """
    lines = [
        (line_number, match)
        for line_number, line in enumerate(text.lstrip("\ufeff").expandtabs(4).splitlines(), 1)
        if (match := _LINE.fullmatch(line.rstrip())) and any(map(str.isalnum, match["text"]))
        if not line.startswith("```")
    ]
    if not 0 < len(lines) <= MAX_TOPIC_COUNT:
        raise UserError(f"Give a list of 1 to {MAX_TOPIC_COUNT:,} topics, one to a line.")
    section_numbers = {
        entry["number"].split(".")[0] for _, line in lines if (entry := _NUMBERED.match(line["text"]))
    }
    all_numbered = all(_NUMBERED.match(line["text"]) or _BARE_NUMBER.match(line["text"]) for _, line in lines)
    topics: dict[int, TopicState] = {}
    open_levels: list[tuple[tuple[int, ...], int]] = []
    for line_number, line in lines:
        numbered, bare = _NUMBERED.match(line["text"]), _BARE_NUMBER.match(line["text"])
        if bare and (all_numbered or bare["number"] in section_numbers):
            numbered = bare
        notation, label = (numbered["number"], numbered["label"]) if numbered else ("", line["text"])
        if len(label) > MAX_NAME_LENGTH:
            raise UserError(
                f"Line {line_number:,} is longer than {MAX_NAME_LENGTH} "
                "characters. Put one topic on each line."
            )
        extends = any(
            notation.startswith(topics[ancestor_id].notation + ".") for _, ancestor_id in open_levels[-9:]
        )
        level = (
            len(line["hashes"] or "") or _NON_HEADING_LEVEL,
            len(line["indent"]),
            len((line["marks"] or "").replace(" ", "")),
            notation.count(".") * extends,
        )
        while open_levels and open_levels[-1][0] >= level:
            open_levels.pop()
        number, parent = len(topics) + 1, open_levels[-1][1] if open_levels else None
        labels = {language: clean_name(label)}
        topics[number] = TopicState(number, labels, parent, number, named_by_person=True, notation=notation)
        open_levels.append((level, number))
    return topics
