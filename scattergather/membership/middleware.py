from collections.abc import Callable
from contextlib import suppress
from typing import Any

from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import render, resolve_url
from django.template.loader import render_to_string
from django.utils.cache import add_never_cache_headers
from django_htmx.http import HttpResponseClientRedirect
from django_htmx.middleware import HtmxDetails

from scattergather.accounts.authentication import get_client_address, sign_in_user
from scattergather.accounts.models import User
from scattergather.accounts.services import visitors
from scattergather.core.web.preconditions import ETAG_META_KEY, VERSION_FIELD, StaleWriteError
from scattergather.core.web.requests import API_PREFIX
from scattergather.documents.services.access import list_open_collections
from scattergather.errors import READABLE_ERRORS, RateLimitError, get_http_status

# The URL names that anonymous users may request in an open collection.
PUBLIC_PAGES = {
    "collection",
    "document",
    "passage-source",
    "withdrawn-digest",
    "documents",
    "documents-filters",
    "documents-facet",
}
PUBLIC_ACTION = "start-session"
_UNECHOED_FIELDS = {"csrfmiddlewaretoken", "api_key", VERSION_FIELD}
_ROUTING_ERRORS = {404: "There is no such route.", 405: "This route takes another method."}


def _is_htmx_request(request: HttpRequest) -> bool:
    return "HX-Request" in request.headers


def _convert_to_json(response: HttpResponseBase) -> HttpResponseBase:
    """Return `response` as JSON. Django rejects an unknown path or method before the API can handle it."""
    if response.get("Content-Type", "").startswith("application/json"):
        return response
    headers = {"Allow": response["Allow"]} if "Allow" in response else {}
    detail = f"{_ROUTING_ERRORS[response.status_code]} /api/v1/openapi.json lists the routes."
    return JsonResponse({"detail": detail}, status=response.status_code, headers=headers)


def _render_stale_write(request: HttpRequest, error: StaleWriteError) -> HttpResponse:
    if _is_htmx_request(request):
        html = render_to_string("core/stale_write.html", {"error": error})
        return JsonResponse({"detail": str(error), "version": error.version, "html": html}, status=409)
    submitted_values = [
        (name, value)
        for name, values in request.POST.lists()
        if name not in _UNECHOED_FIELDS
        for value in values
    ]
    return render(
        request, "stale_write.html", {"error": error, "submitted_values": submitted_values}, status=409
    )


def _get_sign_in_url(request: HttpRequest) -> str:
    """Return the sign-in URL, with `next` set to the requesting page, which may hold a draft."""
    with suppress(ValueError):  # HX-Current-URL is not a URL.
        if page_path := HtmxDetails(request).current_url_abs_path:
            return redirect_to_login(page_path).url
    return resolve_url("sign-in")


def _identify_visitor(request: HttpRequest, slug: str) -> None:
    """Assign a user to an anonymous request for open collection `slug`, and apply visitor rate limits."""
    route = request.resolver_match.url_name if request.resolver_match else None
    is_read = request.method in ("GET", "HEAD")
    is_public = route in PUBLIC_PAGES if is_read else route == PUBLIC_ACTION
    if is_public and not request.user.is_authenticated and list_open_collections().filter(slug=slug).exists():
        if is_read:
            request.user = visitors.build_anonymous_patron()
        else:
            sign_in_user(request, visitors.create_visitor(User.Kind.PATRON, get_client_address(request)))
    if request.user.is_authenticated and not request.user.has_account:
        visitors.record_request(
            request.user, get_client_address(request), is_action=not is_read and route != "presence"
        )


class PageAccessMiddleware(LoginRequiredMiddleware):
    """Requires sign-in unless a view opts out, renders user errors, and disables caching."""

    def process_view(
        self,
        request: HttpRequest,
        view_func: Callable[..., HttpResponseBase],
        view_args: tuple[Any, ...],
        view_kwargs: dict[str, Any],
    ) -> HttpResponseBase | None:
        if request.path_info.startswith(API_PREFIX):  # The API requires a token instead.
            return None
        try:
            _identify_visitor(request, view_kwargs.get("slug", ""))
        except RateLimitError as error:
            return self.process_exception(request, error)
        response = super().process_view(request, view_func, view_args, view_kwargs)
        if response and _is_htmx_request(request):  # htmx would swap the sign-in page into a panel.
            return HttpResponseClientRedirect(_get_sign_in_url(request))
        return response

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if isinstance(error, StaleWriteError):
            return _render_stale_write(request, error)
        if not isinstance(error, READABLE_ERRORS):
            return None
        if _is_htmx_request(request):
            return HttpResponse(str(error), "text/plain; charset=utf-8", get_http_status(error))
        return render(request, "error.html", {"message": error}, status=get_http_status(error))

    def process_response(self, request: HttpRequest, response: HttpResponseBase) -> HttpResponseBase:
        if request.path_info.startswith(API_PREFIX) and response.status_code in _ROUTING_ERRORS:
            response = _convert_to_json(response)
        if ETAG_META_KEY in request.META:
            response["ETag"] = request.META[ETAG_META_KEY]
        add_never_cache_headers(response)
        return response
