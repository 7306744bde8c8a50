"""The state that each of this package's forms and routes overwrites. See web/preconditions.py."""

from scattergather.core.web.preconditions import State
from scattergather.exploration.sessions.models import Step
from scattergather.exploration.sharing.services.contributions import CommentThread


def get_card_state(step: Step, index: int) -> State:
    return describe_card_name(CommentThread(step, index).subject)


def describe_card_name(name: str) -> State:
    return {"Name": name}
