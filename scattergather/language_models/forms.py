from typing import Any

from django import forms

from scattergather.core.text import MAX_NAME_LENGTH
from scattergather.core.web.service_forms import ServiceForm
from scattergather.language_models.models import Endpoint
from scattergather.language_models.services import endpoints


class EndpointForm(ServiceForm):
    address = forms.CharField(
        widget=forms.URLInput({"type": "text", "inputmode": "url"}),
        help_text="The base URL of an OpenAI-compatible API, such as http://localhost:11434/v1 for Ollama.",
    )
    model = forms.CharField(max_length=MAX_NAME_LENGTH, help_text="Its name on that server.")
    api_key = forms.CharField(
        label="API key",
        required=False,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
        help_text="If the server needs one. It is never shown again.",
    )
    daily_request_limit = forms.IntegerField(
        label="Requests a day",
        min_value=1,
        max_value=endpoints.MAX_DAILY_REQUEST_LIMIT,
        help_text="For each collection. One request names up to 12 groups.",
    )
    timeout_seconds = forms.IntegerField(
        label="Seconds to wait", min_value=1, max_value=endpoints.MAX_TIMEOUT_SECONDS
    )

    def __init__(self, endpoint: Endpoint, data: Any = None) -> None:
        names = ("model", "daily_request_limit", "timeout_seconds")
        super().__init__(data, initial={name: getattr(endpoint, name) for name in names})
        if endpoint.pk:
            del self.fields["address"]
            self.fields["api_key"].help_text = "Leave it empty to keep the stored key."
