from django.urls import path

from scattergather.exploration.visualizations.views import trail, visualizations

urlpatterns = [
    path("steps/<int:step_id>/pictures/<slug:view>", visualizations.show_visualization, name="picture"),
    path("steps/<int:step_id>/map/points", visualizations.get_map_points, name="map-points"),
    path("steps/<int:step_id>/map/hits", visualizations.get_map_hits, name="map-hits"),
    path("steps/<int:step_id>/map/title", visualizations.get_document_title, name="map-title"),
    path("sessions/<int:session_id>/trail", trail.refresh_trail, name="trail"),
    path("steps/<int:step_id>/edit", trail.edit_step, name="edit-step"),
    path("steps/<int:step_id>/delete", trail.delete_branch, name="delete-branch"),
    path(
        "sessions/<int:session_id>/deleted-branches/<int:step_id>/restore",
        trail.restore_branch,
        name="restore-branch",
    ),
]
