from django.db.models.functions import Lower
from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_GET

from scattergather.accounts.requests import Request
from scattergather.core.web.pagination import get_page
from scattergather.documents.models import DuplicateGroup
from scattergather.documents.services.access import (
    Role,
    get_authorized_collection,
    get_collection_role,
    list_user_collections,
)
from scattergather.documents.views import PAGE_SIZE
from scattergather.exploration.sessions.services.access import list_managed_sessions
from scattergather.exploration.sessions.services.sessions import annotate_summaries
from scattergather.imports.services import demo

IMPORT_LIMIT = 8


@require_GET
def show_home(request: Request) -> HttpResponse:
    context = {
        "collections": list_user_collections(request.user).order_by(Lower("name")),
        "has_demo": demo.is_available(),
    }
    return render(request, "overview/home.html", context)


@require_GET
def show_collection(request: Request, slug: str) -> HttpResponse:
    collection = get_authorized_collection(request.user, slug, Role.PATRON)
    sessions = annotate_summaries(list_managed_sessions(request.user, collection))
    context = {
        "collection": collection,
        "can_curate": (get_collection_role(collection, request.user) or 0) >= Role.CURATOR,
        "sessions": get_page(request, sessions, PAGE_SIZE),
        "imports": collection.import_set.select_related("job")
        .defer("preview")
        .order_by("-pk")[:IMPORT_LIMIT],
        "duplicate_groups": DuplicateGroup.objects.filter(collection=collection, folded=False).count(),
    }
    return render(request, "overview/collection.html", context)
