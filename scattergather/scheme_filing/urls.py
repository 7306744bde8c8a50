from django.urls import path

from scattergather.scheme_filing import views

urlpatterns = [
    path("trees/<int:tree_id>/suggestions/<int:errand_id>", views.review_preview, name="filing-preview")
]
