"""Selection of stored suggestions by a cut-off."""

from dataclasses import replace

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from scattergather.scheme_filing.services.previews import build_table
from scattergather.topics.services.outlines import parse_outline
from scattergather.topics.services.suggestion_tables import (
    MAX_CUTOFF,
    MIN_CUTOFF,
    SelectionOptions,
    SuggestionTable,
)
from scattergather.topics.snapshots import Snapshot

TOPICS = parse_outline("Sky\n Comets\n  Tails\n Galaxies\nFood\n Dust", "en")
SKY, COMETS, TAILS, GALAXIES, FOOD, DUST = TOPICS
SNAPSHOT = Snapshot("Subjects", TOPICS | {DUST: replace(TOPICS[DUST], extra_parents=[COMETS])})


def create_table(documents):
    """Return the table, after a round trip through storage, for one {topic: confidence} per document."""
    topics, confidences = np.zeros((2, len(documents), len(TOPICS)), int)
    for row, candidates in enumerate(documents):
        for column, topic in enumerate(sorted(candidates, key=candidates.get, reverse=True)):
            topics[row, column], confidences[row, column] = topic, candidates[topic]
    table = build_table(SNAPSHOT, np.arange(len(documents)), topics, confidences)
    return SuggestionTable.from_result(table.to_result())


def list_topics(table, document):
    return table.topics[table.documents == document].tolist()


def test_a_parent_takes_a_document_only_below_its_descendants_cutoff():
    table = create_table([{SKY: 90, TAILS: 60}, {SKY: 55, COMETS: 80, FOOD: 70}, {SKY: 90, DUST: 60}])
    accepted = table.select(SelectionOptions(50)).accepted
    assert [list_topics(accepted, row) for row in range(3)] == [[TAILS], [COMETS, FOOD], [DUST]]
    accepted = table.select(SelectionOptions(65, max_subjects=1)).accepted
    assert [list_topics(accepted, row) for row in range(3)] == [[SKY], [COMETS], [SKY]]


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.lists(st.dictionaries(st.sampled_from(list(TOPICS)), st.integers(1, MAX_CUTOFF)), max_size=6),
    st.builds(
        SelectionOptions,
        st.integers(MIN_CUTOFF, MAX_CUTOFF),
        st.integers(1, 3),
        st.frozensets(st.sampled_from(list(TOPICS)), max_size=2),
    ),
)
def test_selection_agrees_with_a_direct_computation(documents, options):
    selection = create_table(documents).select(options)
    for row, candidates in enumerate(documents):
        passing = {topic for topic, confidence in candidates.items() if confidence >= options.cutoff}
        specific = passing.difference(*map(SNAPSHOT.get_ancestors, passing), options.excluded_topics)
        expected = sorted(specific, key=lambda topic: (-candidates[topic], topic))[: options.max_subjects]
        assert list_topics(selection.accepted, row) == sorted(expected)
        stored = {topic for topic, confidence in candidates.items() if confidence >= MIN_CUTOFF}
        expected_doubtful = [] if expected else sorted(stored - options.excluded_topics)
        assert list_topics(selection.doubtful, row) == expected_doubtful
