from django.urls import path

from scattergather.exploration.steps.views import annotations, browsing, exports, fragments, sessions, steps

urlpatterns = [
    path("collections/<slug:slug>/sessions", sessions.start_session, name="start-session"),
    path("sessions/<int:session_id>", sessions.resume_session, name="session"),
    path("sessions/<int:session_id>/rename", sessions.rename_session, name="rename-session"),
    path("sessions/<int:session_id>/delete", sessions.delete_session, name="delete-session"),
    path(
        "sessions/<int:session_id>/withdrawn/digest",
        sessions.get_withdrawn_digest,
        name="session-withdrawn-digest",
    ),
    path("steps/<int:step_id>", steps.show_step, name="step"),
    path("steps/<int:step_id>/gather", steps.create_next_step, name="gather"),
    path("steps/<int:step_id>/join", steps.join_clusters, name="join"),
    path("steps/<int:step_id>/ignore", steps.ignore_word, name="ignore-word"),
    path("steps/<int:step_id>/job", steps.control_job, name="step-job"),
    path("steps/<int:step_id>/filters", fragments.show_filters, name="filters"),
    path("steps/<int:step_id>/facet", fragments.show_facet, name="facet"),
    path("steps/<int:step_id>/profiles", fragments.show_profiles, name="profiles"),
    path(
        "steps/<int:step_id>/documents/<int:number>", fragments.show_document_details, name="about-document"
    ),
    path("steps/<int:step_id>/export", exports.export_step, name="export-step"),
    path("sessions/<int:session_id>/report", exports.show_report, name="report"),
    path("steps/<int:step_id>/marks", annotations.show_marks, name="marks"),
    path("steps/<int:step_id>/mark", annotations.mark_documents, name="mark"),
    path("collections/<slug:slug>/documents", browsing.browse_documents, name="documents"),
    path("collections/<slug:slug>/documents/export", browsing.export_documents, name="documents-export"),
    path("collections/<slug:slug>/documents/filters", fragments.show_filters, name="documents-filters"),
    path("collections/<slug:slug>/documents/facet", fragments.show_facet, name="documents-facet"),
    path("collections/<slug:slug>/documents/marks", annotations.show_marks, name="documents-marks"),
    path("collections/<slug:slug>/documents/mark", annotations.mark_documents, name="documents-mark"),
    path("collections/<slug:slug>/tags", annotations.show_tags, name="tags"),
    path("collections/<slug:slug>/tags/undo", annotations.undo_change, name="undo-mark"),
    path("collections/<slug:slug>/tags/<int:tag_id>", annotations.change_tag, name="change-tag"),
    path("collections/<slug:slug>/tags/<int:tag_id>/export", annotations.export_tag, name="export-tag"),
]
