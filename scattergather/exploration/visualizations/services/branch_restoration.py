"""Listing and restoring the deleted branches of a session's trail."""

from django.db import transaction
from django.db.models import OuterRef, QuerySet, Subquery, TextField
from django.db.models.functions import Coalesce

from scattergather.accounts.models import User
from scattergather.core.batching import iter_batches
from scattergather.core.jobs.models import Queue
from scattergather.core.jobs.services import queueing
from scattergather.documents.services.access import Role
from scattergather.errors import ConflictError
from scattergather.exploration.sessions.models import Comment, Session, Step, StepNote
from scattergather.exploration.sessions.services import sessions
from scattergather.exploration.sessions.services.access import get_session_role
from scattergather.exploration.steps.services import steps
from scattergather.exploration.visualizations.models import DeletedBranch


def list_restorable_branches(session: Session, user: User, role: int) -> QuerySet[DeletedBranch]:
    """Return the branches that `user` deleted, or all if `role` is OWNER, latest first.

    A branch whose parent step is deleted is omitted until that step is restored.
    """
    branches = DeletedBranch.objects.filter(step__session=session, step__parent__deleted=False)
    if role < Role.OWNER:
        branches = branches.filter(author=user) if role >= Role.EXPLORER else branches.none()
    custom_name = StepNote.objects.filter(step=OuterRef("step")).exclude(name="").values("name")
    name = Coalesce(Subquery(custom_name), "step__name", output_field=TextField())
    return branches.annotate(name=name).order_by("-deleted_at")


@transaction.atomic
def restore_branch(user: User, session: Session, step_id: int) -> None:
    """Restore the steps that were deleted with step `step_id`, with their notes, names and comments."""
    sessions.record_change(session)
    branches = list_restorable_branches(session, user, get_session_role(session, user) or 0)
    branch = branches.filter(step=step_id).first()
    if branch is None:
        raise ConflictError(f"This session has no deleted branch at step {step_id} that you can restore.")
    for batch in iter_batches(branch.step_ids):
        Step.all_objects.filter(pk__in=batch).update(deleted=False)
        for pending_step_id in (
            Step.objects.filter(pk__in=batch, scatter=None).order_by("pk").values_list("pk", flat=True)
        ):
            # Deleting cancelled its job.
            Step.objects.filter(pk=pending_step_id).update(
                job=queueing.enqueue_job(steps.SCATTER_STEP, pending_step_id, Queue.SCATTER)
            )
    for comment_id, original_step, cluster in branch.moved_comments:
        Comment.objects.filter(pk=comment_id).update(step=original_step, cluster=cluster)
    branch.delete()
