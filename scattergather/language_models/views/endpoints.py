"""The administrator's list of endpoints, and the owner's consent form."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_http_methods, require_POST

from scattergather.accounts.requests import Request
from scattergather.accounts.services.users import require_administrator
from scattergather.core.web.preconditions import guard_write
from scattergather.core.web.requests import get_optional_integer
from scattergather.documents.services.access import Role, get_authorized_collection
from scattergather.language_models.forms import EndpointForm
from scattergather.language_models.models import Endpoint
from scattergather.language_models.preconditions import get_consent_state, get_endpoint_state
from scattergather.language_models.services import endpoints


@require_http_methods(["GET", "POST"])
def list_endpoints(request: Request) -> HttpResponse:
    require_administrator(request.user)
    if request.method == "POST":
        values = EndpointForm(Endpoint(), request.POST).get_cleaned_values()
        endpoints.update_endpoint(endpoints.build_endpoint(values.pop("address")), **values)
        return redirect("language-models")
    context = {"endpoints": Endpoint.objects.all(), "form": EndpointForm(Endpoint())}
    return render(request, "language_models/endpoints.html", context)


@require_http_methods(["GET", "POST"])
def edit_endpoint(request: Request, endpoint_id: int) -> HttpResponse:
    endpoint = endpoints.get_authorized_endpoint(request.user, endpoint_id)
    if request.method == "POST":
        with guard_write(request, endpoint, get_endpoint_state):
            endpoints.update_endpoint(endpoint, **EndpointForm(endpoint, request.POST).get_cleaned_values())
        return redirect("language-models")
    context = {"endpoint": endpoint, "form": EndpointForm(endpoint), "state": get_endpoint_state(endpoint)}
    return render(request, "language_models/endpoint.html", context)


@require_POST
def delete_endpoint(request: Request, endpoint_id: int) -> HttpResponse:
    endpoints.get_authorized_endpoint(request.user, endpoint_id).delete()
    return redirect("language-models")


@require_POST
def set_consent(request: Request, slug: str) -> HttpResponse:
    collection = get_authorized_collection(request.user, slug, Role.OWNER)
    endpoint_id = get_optional_integer(request.POST, "endpoint")
    with guard_write(request, collection, get_consent_state):
        endpoints.set_consent(collection, endpoint_id)
    message = "Nothing is sent to a language model."
    messages.success(
        request, "Sessions and topic trees now offer “Suggest names”." if endpoint_id else message
    )
    return redirect(reverse("collection-settings", args=[slug], fragment="language-model"))
