import re

from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import redirect
from django.utils.deprecation import MiddlewareMixin

from scattergather.errors import NotFoundError
from scattergather.publishing.services.access import get_access_by_base_path
from scattergather.publishing.views.release_requests import ReleaseRequest, get_optional_user


class CustomUriBaseMiddleware(MiddlewareMixin):
    """Redirects topic URIs under a custom URI base, for paths that match no other route."""

    def process_response(self, request: HttpRequest, response: HttpResponseBase) -> HttpResponseBase:
        is_unrouted = response.status_code == 404 and request.resolver_match is None
        if not (is_unrouted and request.method in ("GET", "HEAD") and request.path.isprintable()):
            return response
        match = re.fullmatch(r"(.*[/:])([0-9]{1,10})", request.path)
        base_path, topic = match.groups() if match else (request.path, "")
        try:
            release_request = ReleaseRequest(
                request, get_access_by_base_path(get_optional_user(request), base_path), None
            )
        except NotFoundError:
            return response
        query = request.GET.urlencode()
        redirect_response = redirect(release_request.latest_path + topic + (query and f"?{query}"))
        redirect_response.status_code = 303
        redirect_response["Access-Control-Allow-Origin"] = "*"
        return redirect_response
