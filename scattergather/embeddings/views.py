from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.http import require_POST

from scattergather.accounts.requests import Request
from scattergather.core.web.preconditions import guard_write
from scattergather.documents.services.access import Role, get_authorized_collection
from scattergather.embeddings.preconditions import get_model_state
from scattergather.embeddings.services import model_selection, scheduling
from scattergather.errors import UserError


@require_POST
def choose_model(request: Request, slug: str) -> HttpResponse:
    collection = get_authorized_collection(request.user, slug, Role.CURATOR)
    model = request.POST.get("model")
    if model is None:
        raise UserError("Choose a model, or none.")
    with guard_write(request, collection, get_model_state):
        if model:
            model_selection.choose_model(
                request.user, collection, request.POST.get("other", "") if model == "other" else model
            )
        else:
            model_selection.disable_embedding(collection)
            messages.success(request, "Meaning is off. New steps group by words.")
    return _redirect_to_settings(slug)


@require_POST
def control_embedding(request: Request, slug: str) -> HttpResponse:
    if embedding := scheduling.find_embedding(get_authorized_collection(request.user, slug, Role.CURATOR)):
        (
            scheduling.pause_embedding
            if request.POST.get("action") == "cancel"
            else scheduling.resume_embedding
        )(embedding)
    return _redirect_to_settings(slug)


def _redirect_to_settings(slug: str) -> HttpResponse:
    return redirect(reverse("collection-settings", args=[slug], fragment="meaning"))
