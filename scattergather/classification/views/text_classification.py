from typing import Any

from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_http_methods

from scattergather.accounts.idempotency.middleware import mark_response_secret
from scattergather.accounts.requests import Request
from scattergather.classification.services import text_classification
from scattergather.documents.services.access import Role
from scattergather.topics.services.access import get_authorized_tree


@require_http_methods(["GET", "POST"])
def classify_text(request: Request, tree_id: int) -> HttpResponse:
    tree = get_authorized_tree(request.user, tree_id, Role.VIEWER)
    context: dict[str, Any] = {"tree": tree, "collection": tree.collection}
    if request.method == "POST":
        mark_response_secret(request)  # The response quotes text that must not be stored.
        uploads = [(str(file.name), file) for file in request.FILES.getlist("files")]
        context |= text_classification.classify_in_worker(tree, request.POST.get("text", ""), uploads)
    return render(request, "classification/classify.html", context)
