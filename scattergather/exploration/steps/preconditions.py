"""The state that each of this package's forms and routes overwrites. See web/preconditions.py."""

from scattergather.core.web.preconditions import State
from scattergather.exploration.sessions.models import Session


def get_session_state(session: Session) -> State:
    return {"Name": session.name}
