"""The state that each of this package's forms and routes overwrites. See web/preconditions.py."""

from scattergather.core.web.preconditions import State
from scattergather.exploration.findings.models import Pin
from scattergather.exploration.findings.services.pins import load_page
from scattergather.exploration.sessions.models import Session


def get_page_state(session: Session) -> State:
    page = load_page(session)
    return {"Title": page.title, "Introduction": page.introduction}


def get_pin_state(pin: Pin) -> State:
    return {"Heading": pin.heading, "Text": pin.text}
