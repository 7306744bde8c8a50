from django.contrib.auth.decorators import login_not_required
from django.db import Error
from django.http import HttpRequest, JsonResponse

from scattergather.core.jobs.services.liveness import has_scatter_worker


@login_not_required
def check_health(request: HttpRequest) -> JsonResponse:
    try:
        status = "ok" if has_scatter_worker() else "waiting for a worker"
    except Error:
        status = "waiting for the database"
    return JsonResponse({"status": status}, status=200 if status == "ok" else 503)
