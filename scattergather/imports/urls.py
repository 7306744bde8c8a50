from django.urls import path

from scattergather.imports import views

urlpatterns = [
    path("imports", views.upload_files, name="upload"),
    path("imports/demo", views.load_demo, name="load-demo"),
    path("collections/<slug:slug>/imports", views.upload_files, name="upload-into"),
    path("imports/<int:import_id>", views.show_import, name="import"),
    path("imports/<int:import_id>/files", views.upload_more_files, name="upload-more"),
    path("imports/<int:import_id>/act", views.control_import, name="import-act"),
    path("imports/<int:import_id>/undo", views.undo_import, name="import-undo"),
    path("imports/<int:import_id>/report", views.download_report, name="import-report"),
]
