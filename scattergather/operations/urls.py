from django.urls import path

from scattergather.operations import views

urlpatterns = [
    path("status", views.show_status, name="status"),
    path("status/jobs/<int:job_id>/retry", views.retry_failed_job, name="retry-job"),
    path("status/jobs/<int:job_id>/dismiss", views.dismiss_failed_job, name="dismiss-job"),
]
