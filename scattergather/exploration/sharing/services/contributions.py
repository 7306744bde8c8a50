"""Comments and user-defined card names."""

from dataclasses import dataclass
from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet
from pyroaring import BitMap

from scattergather.accounts.models import User
from scattergather.core.text import clean_name
from scattergather.documents.services import lookup
from scattergather.documents.services.access import Role, get_collection_role, require_role
from scattergather.documents.services.folding import get_fold_map
from scattergather.errors import NotFoundError, UserError
from scattergather.exploration.sessions.models import CardName, Comment, Session, Step
from scattergather.exploration.sessions.services.access import get_accessible_documents, get_session_role
from scattergather.exploration.sessions.services.sessions import record_change, record_step_change
from scattergather.exploration.steps.services import steps
from scattergather.readers.values import sanitize_text

MAX_COMMENT_LENGTH = 5000
MAX_SUBJECT_LENGTH = 120
# Members' comments on documents outside all steps, which share links do not expose.
UNEXPOSED_COMMENTS = Q(document__isnull=False, cluster=None)


@dataclass(frozen=True)
class CommentThread:
    """The comments on a step, or on one of its cards, or on a document."""

    step: Step
    cluster: int | None = None
    document: int | None = None

    @property
    def comments(self) -> QuerySet[Comment]:
        if self.document is not None:
            numbers = get_fold_map(self.step.session.collection).include_copies(BitMap([self.document]))
            comments = Comment.objects.filter(session=self.step.session_id, document__in=list(numbers))
        else:
            comments = Comment.objects.filter(step=self.step, cluster=self.cluster, document=None)
        return comments.select_related("author").order_by("-pk")

    @property
    def subject(self) -> str:
        if self.document is not None:
            return lookup.get_document_by_number(self.step.session.collection, self.document).heading
        if self.cluster is not None:
            return steps.get_cluster(steps.load_clusters(self.step), self.cluster).label
        return self.step.name


def get_authorized_thread(user: User, step: Step, cluster: int | None, document: int | None) -> CommentThread:
    if document is None:
        return CommentThread(step, cluster)
    is_withdrawn = document in step.session.collection.withdrawn
    if is_withdrawn or not (
        document in step.members or document in get_accessible_documents(step.session, user)
    ):
        raise NotFoundError(f"Document {document} is not in session {step.session_id}.")
    return CommentThread(step, None, document)


def list_visible_comments(user: User, session: Session) -> QuerySet[Comment]:
    comments, collection = Comment.objects.filter(session=session), session.collection
    if collection.withdrawn:
        numbers, fold_map = comments.values_list("document", flat=True).distinct(), get_fold_map(collection)
        hidden_numbers = [
            number
            for number in numbers
            if number is not None and fold_map.resolve_number(number) in collection.withdrawn
        ]
        comments = comments.exclude(document__in=hidden_numbers)
    return comments if get_collection_role(session.collection, user) else comments.exclude(UNEXPOSED_COMMENTS)


def add_comment(user: User, thread: CommentThread, text: str) -> Comment:
    text = sanitize_text(text).replace("\r\n", "\n").strip()
    if not 0 < len(text) <= MAX_COMMENT_LENGTH:
        raise UserError(f"A comment has 1 to {MAX_COMMENT_LENGTH:,} characters, not {len(text):,}.")
    cluster = thread.cluster
    if thread.document is not None and thread.step.scatter_id:
        cluster = next(
            (
                candidate.index
                for candidate in steps.load_clusters(thread.step)
                if thread.document in candidate.members
            ),
            None,
        )
    fields = _build_contribution_fields(user, thread)
    with transaction.atomic():
        record_step_change(thread.step, affects_trail=False)
        return Comment.objects.create(cluster=cluster, document=thread.document, text=text, **fields)


def rename_card(user: User, step: Step, cluster: int, name: str) -> None:
    name, fields = clean_name(name), _build_contribution_fields(user, CommentThread(step, cluster))
    if name != fields["subject"]:
        with transaction.atomic():
            record_step_change(step, affects_trail=False)
            CardName.objects.create(cluster=cluster, name=name, **fields)


@transaction.atomic
def delete_comment(user: User, comment_id: int) -> CommentThread:
    """Delete comment `comment_id` and return its thread. `user` must be its author or the session's owner."""
    comment = Comment.objects.filter(pk=comment_id).first()
    required_role = Role.EXPLORER if comment and comment.author_id == user.pk else Role.OWNER
    require_role(get_session_role(comment.session, user) if comment else None, required_role, "session")
    assert comment
    record_change(comment.session, affects_trail=False)
    comment.delete()
    if comment.document is None:
        return CommentThread(comment.step, comment.cluster)
    kept_number = get_fold_map(comment.session.collection).resolve_number(comment.document)
    return CommentThread(comment.step, None, kept_number)


def _build_contribution_fields(user: User, thread: CommentThread) -> dict[str, Any]:
    step = thread.step
    return {
        "session": step.session,
        "step": step,
        "author": user,
        "subject": thread.subject[:MAX_SUBJECT_LENGTH],
    }
