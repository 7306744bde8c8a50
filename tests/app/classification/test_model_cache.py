from unittest.mock import Mock

import pytest

from scattergather.classification.services import model_cache
from scattergather.documents.services.withdrawal import set_withdrawn
from scattergather.topics.services import operation_log
from scattergather.topics.services.snapshot_cache import load_snapshot
from tests import samples
from tests.app.factories import import_bytes
from tests.app.tree_factories import LEAVES
from tests.arrivals import KNOWN_TOPIC_DOCUMENT_COUNT, generate_arrivals

FIRST_NEW_NUMBER = 120
RECORDS = generate_arrivals()[:KNOWN_TOPIC_DOCUMENT_COUNT:4]  # One for each of LEAVES.


@pytest.fixture
def training(collection, tree, monkeypatch):
    """A spy on training, after a first import has trained the classifier."""
    import_bytes(collection, samples.to_json_lines(RECORDS[:1]))
    monkeypatch.setattr(model_cache, "train_classifier", spy := Mock(wraps=model_cache.train_classifier))
    return spy


def test_a_classifier_files_later_imports_whose_new_words_shift_the_columns(collection, tree, training):
    records = [{**record, "text": f"Aardvark. {record['text']}"} for record in RECORDS[1:]]
    import_bytes(collection, samples.to_json_lines(records))

    assert not training.called
    topics = [load_snapshot(tree).get_document_topics(FIRST_NEW_NUMBER + row) for row in range(len(RECORDS))]
    assert topics == [[leaf] for leaf in LEAVES]


@pytest.mark.parametrize("change", ["edit", "withdrawal", "new word", "growth"])
def test_a_classifier_is_trained_again_after(change, collection, tree, training):
    records = generate_arrivals()[1 : {"growth": 20, "new word": 11}.get(change, 2)]
    if change == "edit":
        with operation_log.open_edit(tree, collection.owner) as edit:
            edit.assign_documents(LEAVES[-1], load_snapshot(tree).topics[LEAVES[0]].members[:1])
            edit.set_summary("assign", "Assigned a document")
    elif change == "withdrawal":
        set_withdrawn(collection, [0], True)
    elif change == "new word":
        records = [{**record, "text": f"Aardvark. {record['text']}"} for record in records]
    import_bytes(collection, samples.to_json_lines(records))

    assert training.call_count == 1
