"""The state that each of this package's forms and routes overwrites. See core/web/preconditions.py."""

from scattergather.core.web.preconditions import State
from scattergather.documents.models import Collection
from scattergather.language_models.models import Endpoint
from scattergather.language_models.services.endpoints import find_consent


def get_endpoint_state(endpoint: Endpoint) -> State:
    return {
        "Model": endpoint.model,
        "Requests a day": endpoint.daily_request_limit,
        "Seconds to wait": endpoint.timeout_seconds,
    }


def get_consent_state(collection: Collection) -> State:
    consent = find_consent(collection)
    return {
        "Language model": f"{consent.endpoint.model} at {consent.endpoint.address}" if consent else "None"
    }
