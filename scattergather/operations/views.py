from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET, require_POST

from scattergather.accounts.requests import Request
from scattergather.operations.services.status import dismiss_job, get_site_status, retry_job


@require_GET
def show_status(request: Request) -> HttpResponse:
    return render(request, "operations/status.html", get_site_status(request.user))


@require_POST
def retry_failed_job(request: Request, job_id: int) -> HttpResponse:
    retry_job(request.user, job_id)
    return redirect("status")


@require_POST
def dismiss_failed_job(request: Request, job_id: int) -> HttpResponse:
    dismiss_job(request.user, job_id)
    return redirect("status")
