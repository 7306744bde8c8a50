from django.urls import path

from scattergather.exploration.findings.views import analyses, findings

urlpatterns = [
    path("steps/<int:step_id>/analyses/<slug:name>", analyses.show_analysis, name="analysis"),
    path("sessions/<int:session_id>/documents", analyses.list_set_documents, name="set-documents"),
    path("sessions/<int:session_id>/findings", findings.handle_findings, name="findings"),
    path("sessions/<int:session_id>/findings/events", findings.stream_changes, name="findings-events"),
    path("sessions/<int:session_id>/findings/export", findings.export_findings, name="export-findings"),
    path("sessions/<int:session_id>/findings/text", findings.add_text, name="add-text"),
    path("steps/<int:step_id>/pins", findings.pin_analysis, name="pin"),
    path("steps/<int:step_id>/pins/default", findings.pin_default_page, name="pin-default-page"),
    path("pins/<int:pin_id>", findings.edit_pin, name="edit-pin"),
    path("pins/<int:pin_id>/move", findings.move_pin, name="move-pin"),
    path("pins/<int:pin_id>/delete", findings.delete_pin, name="delete-pin"),
]
