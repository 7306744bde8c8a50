"""Routes for a session's page of findings."""

from django.http import StreamingHttpResponse
from ninja import Field, Router, Schema, Status

from scattergather.accounts.requests import ApiRequest
from scattergather.core.web.pagination import Limit, Offset, slice_items
from scattergather.core.web.preconditions import CONDITIONAL, guard_write, set_etag
from scattergather.core.web.schemas import RequestBody
from scattergather.documents.services.access import Role
from scattergather.exploration.findings.downloads import download_findings
from scattergather.exploration.findings.models import FindingsPage, Pin
from scattergather.exploration.findings.preconditions import get_page_state, get_pin_state
from scattergather.exploration.findings.services import pins
from scattergather.exploration.findings.services.document_sets import SetResolver
from scattergather.exploration.findings.specs import AnalysisSpec, Id
from scattergather.exploration.sessions.models import Session
from scattergather.exploration.sessions.services.access import get_authorized_session
from scattergather.exploration.steps.api import get_finished_step

router = Router(tags=["findings"])


class FindingsOut(Schema):
    title: str
    introduction: str


class FindingsIn(RequestBody):
    title: str | None = None
    introduction: str | None = None


class PinChangeIn(RequestBody):
    heading: str | None = None
    text: str | None = None
    position: Id | None = Field(None, description="From 0. A larger one than there is means last.")


class NewPinIn(PinChangeIn):
    step: Id | None = None
    analysis: AnalysisSpec | None = Field(None, description="Omit it for text alone.")


class PinOut(Schema):
    id: int = Field(validation_alias="pin.pk")
    position: int = Field(validation_alias="pin.position")
    step: int | None = Field(validation_alias="pin.step_id")
    heading: str = Field(validation_alias="pin.heading")
    text: str = Field(validation_alias="pin.text")
    kind: str
    title: str = Field(description="The heading, or else the analysis's own title.")
    available: bool = Field(description="False if its documents are gone, or hidden from you.")

    @staticmethod
    def resolve_kind(entry: pins.ResolvedPin) -> str:
        return str(entry.pin.analysis["kind"]) if entry.pin.analysis else "text"

    @staticmethod
    def resolve_title(entry: pins.ResolvedPin) -> str:
        return entry.section.title if entry.section else ""

    @staticmethod
    def resolve_available(entry: pins.ResolvedPin) -> bool:
        return entry.section is not None


def _resolve_pins(request: ApiRequest, session: Session, selected: list[Pin]) -> list[pins.ResolvedPin]:
    return pins.resolve_pins(SetResolver(request.auth, session), selected)


@router.get("/sessions/{int:session_id}/findings", operation_id="get_findings", response=FindingsOut)
def get_findings(request: ApiRequest, session_id: int) -> FindingsPage:
    session = get_authorized_session(request.auth, session_id, Role.VIEWER)
    set_etag(request, get_page_state(session))
    return pins.load_page(session)


@router.patch(
    "/sessions/{int:session_id}/findings",
    operation_id="update_findings",
    response=FindingsOut,
    openapi_extra=CONDITIONAL,
)
def update_findings(request: ApiRequest, session_id: int, body: FindingsIn) -> FindingsPage:
    session = get_authorized_session(request.auth, session_id, Role.EXPLORER)
    with guard_write(request, session, get_page_state):
        pins.update_page(session, body.title, body.introduction)
    return pins.load_page(session)


@router.get("/sessions/{int:session_id}/findings/export", operation_id="export_findings")
def export_findings(request: ApiRequest, session_id: int) -> StreamingHttpResponse:
    """Download the pins as one self-contained HTML file."""
    return download_findings(request.auth, get_authorized_session(request.auth, session_id, Role.VIEWER))


@router.get("/sessions/{int:session_id}/pins", operation_id="list_pins", response=list[PinOut])
def list_pins(
    request: ApiRequest, session_id: int, offset: Offset = 0, limit: Limit | None = None
) -> list[pins.ResolvedPin]:
    session = get_authorized_session(request.auth, session_id, Role.VIEWER)
    return _resolve_pins(
        request, session, list(slice_items(Pin.objects.filter(session=session), offset, limit))
    )


@router.post("/sessions/{int:session_id}/pins", operation_id="add_pin", response=PinOut)
def add_pin(request: ApiRequest, session_id: int, body: NewPinIn) -> pins.ResolvedPin:
    """Pin an analysis of `step`, a heading and text, or both."""
    session = get_authorized_session(request.auth, session_id, Role.EXPLORER)
    pin = pins.add_pin(
        request.auth, session, body.step, body.analysis, body.heading or "", body.text or "", body.position
    )
    return _resolve_pins(request, session, [pin])[0]


@router.post("/steps/{int:step_id}/pins/default", operation_id="pin_default_page", response=list[PinOut])
def pin_default_page(request: ApiRequest, step_id: int) -> list[pins.ResolvedPin]:
    """Pin each part of the step's default page."""
    session = get_finished_step(request, step_id, Role.EXPLORER).session
    return _resolve_pins(request, session, pins.add_default_pins(request.auth, session, step_id))


@router.get("/pins/{int:pin_id}", operation_id="get_pin", response=PinOut)
def get_pin(request: ApiRequest, pin_id: int) -> pins.ResolvedPin:
    pin = pins.get_authorized_pin(request.auth, pin_id, Role.VIEWER)
    set_etag(request, get_pin_state(pin))
    return _resolve_pins(request, pin.session, [pin])[0]


@router.patch("/pins/{int:pin_id}", operation_id="update_pin", response=PinOut, openapi_extra=CONDITIONAL)
def update_pin(request: ApiRequest, pin_id: int, body: PinChangeIn) -> pins.ResolvedPin:
    pin = pins.get_authorized_pin(request.auth, pin_id, Role.EXPLORER)
    with guard_write(request, pin, get_pin_state):
        pins.update_pin(pin, body.heading, body.text)
        if body.position is not None:
            pins.move_pin(pin, body.position)
    return _resolve_pins(request, pin.session, [pin])[0]


@router.delete(
    "/pins/{int:pin_id}", operation_id="delete_pin", response={204: None}, openapi_extra=CONDITIONAL
)
def delete_pin(request: ApiRequest, pin_id: int) -> Status[None]:
    pin = pins.get_authorized_pin(request.auth, pin_id, Role.EXPLORER)
    with guard_write(request, pin, get_pin_state):
        pins.delete_pin(pin)
    return Status(204, None)
