from django.urls import path

from scattergather.exploration.sharing.views import collaboration, share_links

urlpatterns = [
    path("shared/<str:secret>", share_links.follow_link, name="shared"),
    path("sessions/<int:session_id>/links", share_links.share_session, name="share"),
    path("sessions/<int:session_id>/links/<int:link_id>/revoke", share_links.revoke_link, name="revoke-link"),
    path("sessions/<int:session_id>/events", collaboration.stream_events, name="session-events"),
    path("sessions/<int:session_id>/activity", collaboration.read_activity, name="activity"),
    path(
        "sessions/<int:session_id>/activity/<slug:kind>/<int:event_id>/undo",
        collaboration.undo_activity,
        name="undo-activity",
    ),
    path("steps/<int:step_id>/presence", collaboration.report_presence, name="presence"),
    path("steps/<int:step_id>/comments", collaboration.handle_comments, name="comments"),
    path("steps/<int:step_id>/clusters/<int:index>/name", collaboration.rename_card, name="rename-card"),
    path("comments/<int:comment_id>/delete", collaboration.delete_comment, name="delete-comment"),
]
