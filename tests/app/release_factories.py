"""A small tree over the sample collection, for publishing tests."""

from pyroaring import BitMap

from scattergather.topics.services.actions import parse_action, perform_action
from scattergather.topics.services.trees import create_tree
from scattergather.topics.snapshots import Snapshot, TopicState

SKY, COMETS, GALAXIES, FOOD, BREAD, SOUP = range(1, 7)
URI_BASE = "https://id.example.org/subjects/"


def create_publishable_tree(collection, name="Subjects", uri_base=URI_BASE):
    def build_topic(number, label, parent=None, documents=(), status="ratified", **fields):
        labels = {"en": label, **fields.pop("labels", {})}
        return TopicState(number, labels, parent, number, status, automatic=BitMap(documents), **fields)

    topics = [
        build_topic(SKY, "Sky", labels={"fr": "Ciel étoilé"}, scope_notes={"en": "What is overhead."}),
        build_topic(COMETS, "Comets", SKY, range(15), notation="1.1", alt_labels={"en": ["Dirty snowballs"]}),
        build_topic(GALAXIES, "Galaxies", SKY, range(15, 30), "proposed"),
        build_topic(FOOD, "Food", status="proposed"),
        build_topic(BREAD, "Bread", FOOD, range(30, 45), matches=[["close", "https://example.org/bread"]]),
        build_topic(SOUP, "Soup", FOOD, range(45, 60), "proposed"),
    ]
    snapshot = Snapshot(name, {state.id: state for state in topics}, uri_base=uri_base)
    return create_tree(collection, collection.owner, snapshot)


def apply_edit(tree, action, **fields):
    return perform_action(tree, tree.collection.owner, parse_action({"action": action, **fields}))
