"""Creating trees from schemes, and storing their topics in bulk."""

from django.db import connection
from django.test.utils import CaptureQueriesContext

from scattergather.topics.services.snapshot_cache import load_snapshot
from scattergather.topics.services.trees import create_tree
from scattergather.topics.snapshots import Snapshot, TopicState


def test_a_blank_name_is_made_unique_but_a_given_one_is_not(owner, tree):
    def post_scheme(name, status=200):
        body = {"name": name, "scheme": "Sky\nFood"}
        return owner.call_api("POST", "/collections/shelf/trees", body, status=status)

    assert [post_scheme(name)["name"] for name in ("", " ")] == ["Subjects 2", "Subjects 3"]
    post_scheme("subjects", status=409)


def test_the_number_of_queries_does_not_depend_on_the_number_of_topics(collection):
    query_counts = []
    for topic_count in (2, 2, 1500):  # The first one creates rows that all trees share.
        topics = {
            number: TopicState(
                number, {"en": f"Topic {number}"}, number // 4 or None, related=[number, 1, 9999]
            )
            for number in range(1, topic_count + 1)
        }
        with CaptureQueriesContext(connection) as queries:
            tree = create_tree(collection, collection.owner, Snapshot(f"Tree {len(query_counts)}", topics))
        query_counts.append(len(queries))
    assert query_counts[1] == query_counts[2]
    stored = load_snapshot(tree).topics
    assert stored[1].related == list(range(2, 1501))
    assert stored[1500] == TopicState(1500, {"en": "Topic 1500"}, 375, related=[1])
