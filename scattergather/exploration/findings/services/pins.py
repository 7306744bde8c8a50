"""Editing a session's page of findings, and computing its sections."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.db import transaction

from scattergather.accounts.models import User
from scattergather.core.text import clean_name, clean_note
from scattergather.documents.services.access import Role, require_role
from scattergather.errors import READABLE_ERRORS, ConflictError, UserError
from scattergather.exploration.analyses import pages
from scattergather.exploration.analyses.blocks import Section
from scattergather.exploration.analyses.quotations import QuotationBlock
from scattergather.exploration.findings.models import FindingsPage, Pin
from scattergather.exploration.findings.services import analysis
from scattergather.exploration.findings.services.document_sets import SetResolver
from scattergather.exploration.findings.specs import AnalysisSpec
from scattergather.exploration.sessions.models import Session
from scattergather.exploration.sessions.services import sessions
from scattergather.exploration.sessions.services.access import get_authorized_session, get_session_role
from scattergather.exploration.steps.services import step_analyses

MAX_PIN_COUNT = 100


@dataclass(frozen=True)
class ResolvedPin:
    """`section` is None if the user cannot see the pin's documents, or they are gone."""

    pin: Pin
    section: Section | None
    step_ids: set[int]


def get_authorized_pin(user: User, pin_id: int, required_role: Role) -> Pin:
    pin = Pin.objects.select_related("session__collection", "session__owner").filter(pk=pin_id).first()
    require_role(get_session_role(pin.session, user) if pin else None, required_role, "pin")
    assert pin
    pin.session = get_authorized_session(user, pin.session_id, required_role)  # Redacts the step names.
    return pin


def load_page(session: Session) -> FindingsPage:
    return FindingsPage.objects.filter(session=session).first() or FindingsPage(session=session)


def get_title(page: FindingsPage) -> str:
    return page.title or page.session.name or f"Findings from {page.session.collection.name}"


@transaction.atomic
def update_page(session: Session, title: str | None, introduction: str | None) -> None:
    """Set the values that are not None."""
    sessions.record_change(session, affects_trail=False)
    page = load_page(session)
    page.title = page.title if title is None else _clean_heading(title)
    page.introduction = page.introduction if introduction is None else clean_note(introduction)
    page.save()


def add_pin(
    user: User,
    session: Session,
    step_id: int | None = None,
    spec: AnalysisSpec | None = None,
    heading: str = "",
    text: str = "",
    position: int | None = None,
) -> Pin:
    """Insert the analysis `spec` of step `step_id`, or else only text, at `position` or last."""
    pin = Pin(session=session, author=user, heading=_clean_heading(heading), text=clean_note(text))
    if spec:
        if step_id is None:
            raise UserError("An analysis needs a `step`.")
        if r"\u0000" in spec.model_dump_json():  # PostgreSQL cannot store it.
            raise UserError("An analysis cannot hold a NUL character.")
        resolver = SetResolver(user, session)
        pin.step = resolver.load_step(step_id).step
        block = analysis.build_block(resolver, step_id, spec)
        if resolver.uses_personal_marks:
            raise UserError(
                "Others cannot see your personal tags. Scatter those documents, and pin from that step."
            )
        if isinstance(block, QuotationBlock):  # A later import must not change what was quoted.
            spec = spec.model_copy(update={"quotation": block.quotation.text})
        pin.analysis = spec.model_dump(exclude_defaults=True)
    _require_content(pin)
    _insert_pins(session, [pin], position)
    return pin


def add_default_pins(user: User, session: Session, step_id: int) -> list[Pin]:
    """Append the parts of the default page of step `step_id`."""
    new_pins = [
        Pin(session=session, author=user, step_id=step_id, analysis=spec.model_dump(exclude_defaults=True))
        for spec in analysis.list_default_specs(SetResolver(user, session), step_id)
    ]
    _insert_pins(session, new_pins, None)
    return new_pins


@transaction.atomic
def _insert_pins(session: Session, new_pins: list[Pin], position: int | None) -> None:
    sessions.record_change(session, affects_trail=False)  # Its row lock serializes changes to the order.
    ordered = list(Pin.objects.filter(session=session))
    if len(ordered) + len(new_pins) > MAX_PIN_COUNT:
        raise UserError(f"A page of findings can have at most {MAX_PIN_COUNT} parts. Remove some first.")
    index = len(ordered) if position is None else position
    ordered[index:index] = new_pins
    _save_order(ordered)


@transaction.atomic
def update_pin(pin: Pin, heading: str | None, text: str | None) -> None:
    """Set the values that are not None."""
    sessions.record_change(pin.session, affects_trail=False)
    pin.heading = pin.heading if heading is None else _clean_heading(heading)
    pin.text = pin.text if text is None else clean_note(text)
    _require_content(pin)
    Pin.objects.filter(pk=pin.pk).update(heading=pin.heading, text=pin.text)


@transaction.atomic
def move_pin(pin: Pin, position: int) -> None:
    sessions.record_change(pin.session, affects_trail=False)
    ordered = list(Pin.objects.filter(session=pin.session))
    if pin in ordered:
        ordered.insert(position, ordered.pop(ordered.index(pin)))
        _save_order(ordered)
        pin.position = ordered.index(pin)


@transaction.atomic
def delete_pin(pin: Pin) -> None:
    sessions.record_change(pin.session, affects_trail=False)
    Pin.objects.filter(pk=pin.pk).delete()
    _save_order(list(Pin.objects.filter(session=pin.session)))


def _save_order(ordered: list[Pin]) -> None:
    for position, pin in enumerate(ordered):
        if pin.pk is None or pin.position != position:
            pin.position = position
            pin.save(update_fields=["position"] if pin.pk else None)


def _clean_heading(heading: str) -> str:
    return clean_name(heading) if heading.strip() else ""


def _require_content(pin: Pin) -> None:
    if not (pin.analysis or pin.heading or pin.text):
        raise UserError("Write a heading or some text.")


def resolve_pins(resolver: SetResolver, pins: Sequence[Pin]) -> list[ResolvedPin]:
    """Compute each of `pins` for the resolver's user, from the documents that exist now."""
    resolved = []
    for pin in pins:
        resolver.used_step_ids = set()
        try:
            spec = pin.analysis and AnalysisSpec.model_validate(pin.analysis)
            block = analysis.build_block(resolver, pin.step_id or 0, spec) if spec else None
            resolved.append(ResolvedPin(pin, Section(block, pin.heading, pin.text), resolver.used_step_ids))
        except ConflictError:  # The index is being rebuilt, and an export must not silently lack the pin.
            raise
        except READABLE_ERRORS:  # Their messages may quote a search that found only withdrawn documents.
            resolved.append(ResolvedPin(pin, None, set()))
    return resolved


def render_findings(user: User, session: Session) -> bytes:
    """Return the page as one HTML file, without the pins that are unavailable to `user`."""
    resolver, page = SetResolver(user, session), load_page(session)
    resolved = resolve_pins(resolver, list(Pin.objects.filter(session=session)))
    step_ids = {step_id for entry in resolved for step_id in entry.step_ids}
    document = pages.FindingsDocument(
        get_title(page),
        session.collection.name,
        [entry.section for entry in resolved if entry.section],
        step_analyses.list_method_steps(resolver.marks, session, step_ids),
        page.introduction,
        facts=step_analyses.describe_collection(session.collection),
    )
    return pages.render_document(document)
