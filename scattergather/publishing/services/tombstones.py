"""Which retired topics a release publishes, and with what texts.

A stored release has every retired topic of its tree, drafts included, so they are filtered on reading.
"""

from dataclasses import replace

from scattergather.publishing.models import ReleasedTree
from scattergather.topics.models import Operation
from scattergather.topics.services import deltas, operation_log
from scattergather.topics.snapshots import Snapshot, TopicState, TopicStatus

# The ids of a tree's earlier releases, latest first, each with whether its texts may be shown.
type ReleaseHistory = tuple[tuple[int, bool], ...]


def get_tombstones(tree_id: int, snapshot: Snapshot, history: ReleaseHistory) -> dict[int, TopicState]:
    """Return the retired topics of `snapshot` that were live in `history` or were imported as deprecated.

    Each has its texts from the latest visible release in which it was live, and none if there is none.
    """
    pending = {number: topic for number, topic in snapshot.topics.items() if not topic.is_live}
    tombstones = {}
    for release_id, is_visible in sorted(history, key=lambda entry: not entry[1]):
        if not pending:
            break
        earlier = Snapshot.from_json(ReleasedTree.objects.get(release=release_id).snapshot)
        for number in pending.keys() & earlier.live.keys():
            released = earlier.live[number]
            tombstones[number] = replace(
                released if is_visible else TopicState(number, own_uri=released.own_uri),
                status=TopicStatus.RETIRED,
                successor=pending.pop(number).successor,
                parent=None,
                extra_parents=[],
                related=[],
            )
    if pending:
        tombstones |= {
            number: pending[number] for number in pending.keys() & _get_imported_retired_ids(tree_id)
        }
    return tombstones


def _get_imported_retired_ids(tree_id: int) -> set[int]:
    changes = Operation.objects.values_list("changes", flat=True).get(
        tree=tree_id, number=1, kind=operation_log.CREATE
    )
    return {
        topic
        for topic, name, _, value in deltas.iter_property_changes(changes)
        if name == "status" and value == TopicStatus.RETIRED
    }
