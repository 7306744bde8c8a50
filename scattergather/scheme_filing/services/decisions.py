"""Applying a preview, or only a curator's feedback on it. Each is one operation in the tree's log."""

from dataclasses import dataclass, field

from django.db import transaction
from pyroaring import BitMap

from scattergather.accounts.models import User
from scattergather.classification.services.inboxes import refer_documents
from scattergather.core.text import format_count, format_name_list
from scattergather.documents.bitmaps import union_bitmaps
from scattergather.errors import ConflictError, NotFoundError
from scattergather.scheme_filing.services.presentation import FilingPreview
from scattergather.topics.models import TreeTask
from scattergather.topics.services import document_suggestions, operation_log
from scattergather.topics.services.actions.descriptions import DescribeAction
from scattergather.topics.services.edits import TreeEdit
from scattergather.topics.services.suggestion_tables import SelectionOptions

FEEDBACK_OPERATION = "feedback"


@dataclass(frozen=True)
class Feedback:
    answers: dict[int, int | None] = field(default_factory=dict)  # Document number to topic id, or None.
    synonyms: dict[int, list[str]] = field(default_factory=dict)  # By topic id.
    new_topics: dict[int, str] = field(default_factory=dict)  # Labels by index of the proposed topic.


@transaction.atomic
def file_documents(
    task: TreeTask, user: User, options: SelectionOptions, feedback: Feedback, refer_doubtful: bool
) -> TreeEdit:
    """Apply `feedback` and file the accepted suggestions. If `refer_doubtful`, the rest go to the inbox."""
    with operation_log.open_edit(task.tree, user) as edit:
        preview = FilingPreview(task, edit.before, options)
        clauses, decided = _apply_feedback(edit, task, preview, feedback)
        accepted = preview.selection.accepted.filter_documents(preview.filed - decided)
        if not (accepted or clauses):
            raise ConflictError(
                f"Nothing was filed, because no unfiled document is {options.cutoff}% sure of a heading."
            )
        if referred := preview.doubtful - decided if refer_doubtful else BitMap():
            clauses.insert(0, f"sent {len(referred):,} to the inbox")
        clauses.insert(0, document_suggestions.file_suggestions(edit, accepted))
        edit.set_summary(document_suggestions.FILING_OPERATION, format_name_list(clauses, len(clauses)))
    assert edit.operation
    if referred:
        refer_documents(task.tree, edit.operation, referred)
    return edit


@transaction.atomic
def request_refined_preview(task: TreeTask, user: User, feedback: Feedback) -> TreeTask:
    """Apply `feedback` and enqueue a new preview, which learns from it."""
    with operation_log.open_edit(task.tree, user) as edit:
        preview = FilingPreview(task, edit.before, SelectionOptions())
        if clauses := _apply_feedback(edit, task, preview, feedback)[0]:
            edit.set_summary(FEEDBACK_OPERATION, format_name_list(clauses, len(clauses)).capitalize())
    return document_suggestions.enqueue_preview(task.tree, user)


def _apply_feedback(
    edit: TreeEdit, task: TreeTask, preview: FilingPreview, feedback: Feedback
) -> tuple[list[str], BitMap]:
    """Apply `feedback` to `edit`. Return clauses for its summary, and the documents that it decided."""
    answered = BitMap(feedback.answers)
    if unavailable := answered - preview.documents:
        raise ConflictError(
            f"Not saved, because document {unavailable.min()} is not an unfiled document of this preview."
        )
    for number, topic in feedback.answers.items():
        if topic is None:
            edit.leave_unfiled(BitMap([number]))
        else:
            edit.assign_documents(topic, BitMap([number]), pin=True)

    synonym_count, language = 0, edit.before.language
    for topic, texts in feedback.synonyms.items():
        existing = edit.get_live_topic(topic).alt_labels.get(language, [])
        DescribeAction.model_construct(topic=topic, alt_labels={language: [*existing, *texts]}).apply(
            edit, task.tree
        )
        synonym_count += len(set(edit.topics[topic].alt_labels.get(language, [])) - set(existing))

    proposed = {row.index: row for row in preview.proposed_topics}
    for index, label in feedback.new_topics.items():
        if index not in proposed:
            raise NotFoundError(f"Preview {task.pk} no longer proposes a topic with index {index}.")
        topic = edit.add_topic(label, named_by_person=label != proposed[index].label)
        edit.assign_documents(topic, proposed[index].documents - answered)
    grouped = union_bitmaps(proposed[index].documents for index in feedback.new_topics) - answered

    clauses = {
        f"answered {format_count(len(answered), 'question')}": answered,
        f"added {format_count(synonym_count, 'synonym')}": synonym_count,
        f"added {format_count(len(feedback.new_topics), 'topic')} "
        f"with {format_count(len(grouped), 'document')}": feedback.new_topics,
    }
    return [clause for clause, applies in clauses.items() if applies], answered | grouped
