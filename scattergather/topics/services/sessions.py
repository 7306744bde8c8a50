"""Opening a topic as a session."""

from scattergather.accounts.models import User
from scattergather.exploration.sessions.models import Session, Step
from scattergather.exploration.steps.services import steps
from scattergather.exploration.steps.services.settings import ScatterSettings
from scattergather.topics.models import Tree
from scattergather.topics.services import topic_documents
from scattergather.topics.services.snapshot_cache import load_snapshot


def create_topic_session(tree: Tree, user: User, topic: int) -> Step:
    snapshot = load_snapshot(tree)
    documents = topic_documents.get_topic_documents(tree.collection, snapshot, topic)
    name = snapshot.get_label(topic) if topic else f"Unfiled in {tree.name}"
    session = Session(collection=tree.collection, owner=user)
    return steps.add_step(
        user, session, None, Step.Action.START, name, documents, ScatterSettings(), tree=tree.pk, topic=topic
    )


def get_session_origin(step: Step) -> tuple[int | None, int | None]:
    """Return the (tree id, topic id) from which the session of `step` was opened. Either may be None."""
    detail = step.session.steps.filter(parent=None).values_list("detail", flat=True).first() or {}
    return detail.get("tree"), detail.get("topic") or None
