"""Two curators and the classifier edit one tree in arbitrary order, often from a stale snapshot."""

from django.db import transaction
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test
from pyroaring import BitMap

from scattergather.accounts.models import User
from scattergather.documents.models import Collection
from scattergather.errors import UserError
from scattergather.topics.services import actions, history, operation_log, snapshot_cache
from scattergather.topics.snapshots import TopicStatus
from tests.app.tree_factories import create_sample_tree

USER_INDEXES, CHOICES = st.integers(0, 1), st.integers(0, 40)
DOCUMENT_LISTS = st.lists(st.sampled_from([0, 1, 15, 30, 100]), min_size=1, max_size=2, unique=True)


def get_comparable_state(state):
    return {
        key: topic for key, topic in state.topics.items() if topic.status != TopicStatus.ABSENT
    }, state.left_unfiled


class TreeEditingMachine(RuleBasedStateMachine):
    def __init__(self, collection, users):
        super().__init__()
        self.savepoint_id = transaction.savepoint_create()
        self.tree, self.users = create_sample_tree(collection), users
        self.state = snapshot_cache.load_snapshot(self.tree)
        self.user_snapshots = [self.state, self.state]
        self.versions = {self.state.version: self.state}

    def teardown(self):
        snapshot_cache._get_tree_cache.cache_clear()
        assert get_comparable_state(snapshot_cache.load_snapshot(self.tree)) == get_comparable_state(
            self.state
        )
        transaction.savepoint_rollback(self.savepoint_id)

    def choose_topic(self, user_index, choice):
        topic_ids = list(self.user_snapshots[user_index].live) or [1]
        return topic_ids[choice % len(topic_ids)]

    def attempt_operation(self, operation):
        """Run `operation` and return the snapshots before and after. A UserError must change nothing."""
        before = self.state
        try:
            operation()
        except UserError:
            assert snapshot_cache.load_snapshot(self.tree).version == before.version
        self.state = snapshot_cache.load_snapshot(self.tree)
        self.versions[self.state.version] = self.state
        assert all(self.state.get_uri(topic) == before.get_uri(topic) for topic in before.topics)
        return before, self.state

    def perform_action(self, user_index, **action):
        edit = actions.parse_action(action)
        return self.attempt_operation(
            lambda: actions.perform_action(
                self.tree, self.users[user_index], edit, self.user_snapshots[user_index].version
            )
        )

    def restructure_tree(self, user_index, **action):
        before, after = self.perform_action(user_index, **action)
        assert (after.filed, after.pinned_documents) == (before.filed, before.pinned_documents)

    @rule(user_index=USER_INDEXES)
    def refresh_snapshot(self, user_index):
        self.user_snapshots[user_index] = self.state

    @rule(user_index=USER_INDEXES, parent=CHOICES)
    def add_topic(self, user_index, parent):
        self.restructure_tree(
            user_index, action="add", label="New", parent=self.choose_topic(user_index, parent)
        )

    @rule(user_index=USER_INDEXES, topic=CHOICES, parent=st.none() | CHOICES)
    def move_topic(self, user_index, topic, parent):
        parent = None if parent is None else self.choose_topic(user_index, parent)
        self.restructure_tree(
            user_index, action="move", topic=self.choose_topic(user_index, topic), parent=parent
        )

    @rule(user_index=USER_INDEXES, topic=CHOICES, into=CHOICES)
    def merge_topics(self, user_index, topic, into):
        self.restructure_tree(
            user_index,
            action="merge",
            topics=[self.choose_topic(user_index, topic)],
            into=self.choose_topic(user_index, into),
        )

    @rule(
        user_index=USER_INDEXES,
        topic=CHOICES,
        other=CHOICES,
        link=st.sampled_from(["related", "extra_parents"]),
    )
    def link_topics(self, user_index, topic, other, link):
        self.restructure_tree(
            user_index,
            action="describe",
            topic=self.choose_topic(user_index, topic),
            **{link: [self.choose_topic(user_index, other)]},
        )

    @rule(user_index=USER_INDEXES, topic=CHOICES, with_narrower=st.booleans())
    def retire_topic(self, user_index, topic, with_narrower):
        topic = self.choose_topic(user_index, topic)
        before, after = self.perform_action(
            user_index, action="retire", topic=topic, with_narrower=with_narrower
        )
        if before.topics[topic].parent is None:  # Documents that have another topic lose this pin.
            assert before.pinned_documents - after.pinned_documents <= after.filed
        else:
            assert (after.filed, after.pinned_documents) == (before.filed, before.pinned_documents)

    @rule(user_index=USER_INDEXES, documents=DOCUMENT_LISTS, topic=CHOICES, keep=st.booleans())
    def file_documents(self, user_index, documents, topic, keep):
        topic = self.choose_topic(user_index, topic)
        before, after = self.perform_action(
            user_index, action="file", documents=documents, topic=topic, keep=keep
        )
        if after.version > before.version:
            assert after.filed == before.filed | BitMap(documents)
            assert BitMap(documents) <= after.topics[topic].pinned

    @rule(user_index=USER_INDEXES, documents=DOCUMENT_LISTS)
    def unfile_documents(self, user_index, documents):
        before, after = self.perform_action(user_index, action="unfile", documents=documents)
        assert before.filed - after.filed <= after.left_unfiled & BitMap(documents)

    @rule(documents=DOCUMENT_LISTS, topic=CHOICES)
    def file_automatically(self, documents, topic):
        def apply_edit():
            with operation_log.open_edit(self.tree, None, automatic=True) as edit:
                edit.remove_from_all_topics(BitMap(documents))
                edit.assign_documents(topic_id := self.choose_topic(0, topic), BitMap(documents))
                edit.update_topic(topic_id, labels={"en": "Machine"})

        before, after = self.attempt_operation(apply_edit)
        assert before.filed <= after.filed and after.left_unfiled == before.left_unfiled
        assert all(after.topics[key].pinned == topic.pinned for key, topic in before.topics.items())
        assert not any(topic.labels == {"en": "Machine"} for topic in after.topics.values())

    @rule(user_index=USER_INDEXES, redo=st.booleans())
    def undo_or_redo(self, user_index, redo):
        user = self.users[user_index]
        target = (history.find_redoable_operation if redo else history.find_undoable_operation)(
            self.tree, user
        )
        before, after = self.attempt_operation(
            lambda: (history.redo_operation if redo else history.undo_operation)(self.tree, user)
        )
        if target and target.number == before.version:
            assert get_comparable_state(after) == get_comparable_state(self.versions[target.number - 1])
        elif target and target.summary.removeprefix("Undid: ").removeprefix("Redid: ").startswith("Merged"):
            assert after.filed == before.filed

    @rule(user_index=USER_INDEXES, choice=CHOICES)
    def restore_version(self, user_index, choice):
        version = 1 + choice % self.state.version
        _, after = self.attempt_operation(
            lambda: history.restore_version(self.tree, self.users[user_index], version)
        )
        assert get_comparable_state(after) == get_comparable_state(self.versions[version])

    @invariant()
    def check_tree_structure(self):
        state = self.state
        assert sorted(topic.id for _, topic in state.walk_topics()) == sorted(state.live)
        for key, topic in state.live.items():
            assert key not in state.get_ancestors(key)
            assert all(key in state.live[related_id].related for related_id in topic.related)

    @invariant()
    def check_document_placements(self):
        state = self.state
        assert BitMap.union(BitMap(), *(topic.members for topic in state.topics.values())) == state.filed
        assert not state.filed & state.left_unfiled
        assert not any(topic.pinned & topic.automatic for topic in state.topics.values())


def test_no_interleaving_of_edits_creates_a_cycle_or_loses_a_document(owner):
    collection = Collection.objects.create(slug="shelf", name="Shelf", owner=owner.user, next_number=120)
    users = [owner.user, User.objects.create_user("colleague")]
    run_state_machine_as_test(
        lambda: TreeEditingMachine(collection, users),
        settings=settings(max_examples=25, stateful_step_count=30),
    )
