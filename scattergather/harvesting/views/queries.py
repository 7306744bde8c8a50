from typing import Any

from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.http import require_GET

from clustering.errors import QueryError
from scattergather.accounts.requests import Request
from scattergather.harvesting.models import Source
from scattergather.harvesting.services import queries


@require_GET
def show_cluster_queries(request: Request, step_id: int, index: int) -> HttpResponse:
    back_url = f"{reverse('step', args=[step_id])}?cluster={index}"
    return _render_queries(
        request, queries.get_cluster_target(request.user, step_id, index), "group", back_url
    )


@require_GET
def show_topic_queries(request: Request, tree_id: int, topic_id: int) -> HttpResponse:
    back_url = reverse("topic", args=[tree_id, topic_id])
    return _render_queries(
        request, queries.get_topic_target(request.user, tree_id, topic_id), "topic", back_url
    )


def _render_queries(request: Request, target: queries.QueryTarget, noun: str, back_url: str) -> HttpResponse:
    """Render the generated queries, or only the metrics of the `query` parameter if it is present."""
    context: dict[str, Any] = {
        "collection": target.collection,
        "target": target,
        "noun": noun,
        "back": back_url,
        "searchable": Source.objects.filter(kind=Source.Kind.OPENALEX).order_by("name"),
    }
    if "query" in request.GET:
        try:
            context["query"] = queries.evaluate_query(target, request.GET["query"])
        except QueryError as error:
            context["problem"] = error
        return render(request, "harvesting/queries.html#figures", context)
    context["truncate"] = request.GET.get("endings") != "written"
    context["queries"] = queries.generate_queries(target, context["truncate"]).items()
    return render(request, "harvesting/queries.html", context)
