"""The download of a page of findings, for the view and the API."""

from django.http import StreamingHttpResponse

from scattergather.accounts.models import User
from scattergather.core.web.downloads import build_download_response
from scattergather.exploration.analyses.pages import CONTENT_TYPE
from scattergather.exploration.findings.services.pins import render_findings
from scattergather.exploration.sessions.models import Session


def download_findings(user: User, session: Session) -> StreamingHttpResponse:
    filename = f"{session.collection.slug}-findings-{session.pk}.html"
    return build_download_response([render_findings(user, session)], filename, CONTENT_TYPE)
