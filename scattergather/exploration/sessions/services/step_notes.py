"""The names and notes that users give to steps."""

from scattergather.exploration.sessions.models import Session, Step, StepNote


def get_notes_by_step(session: Session) -> dict[int, StepNote]:
    return {note.pk: note for note in StepNote.objects.filter(step__session=session)}


def load_step_note(step: Step) -> StepNote:
    return StepNote.objects.filter(step=step).first() or StepNote(step=step)
