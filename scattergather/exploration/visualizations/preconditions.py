"""The state that each of this package's forms and routes overwrites. See web/preconditions.py."""

from scattergather.core.web.preconditions import State
from scattergather.exploration.sessions.models import Step, StepNote
from scattergather.exploration.sessions.services.step_notes import load_step_note


def get_step_note_state(step: Step) -> State:
    return describe_step_note(load_step_note(step))


def describe_step_note(step_note: StepNote) -> State:
    return {"Name": step_note.name, "Note": step_note.note}
