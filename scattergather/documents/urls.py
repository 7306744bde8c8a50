from django.urls import path

from scattergather.documents import views, withdrawal_views

urlpatterns = [
    path("collections", views.create_collection, name="create-collection"),
    path("collections/<slug:slug>/settings", views.edit_settings, name="collection-settings"),
    path("collections/<slug:slug>/reindex", views.control_reindex, name="reindex"),
    path("collections/<slug:slug>/rename", views.rename_collection, name="rename-collection"),
    path("collections/<slug:slug>/delete", views.delete_collection, name="delete-collection"),
    path("collections/<slug:slug>/duplicates", views.show_duplicates, name="duplicates"),
    path("collections/<slug:slug>/withdrawn", views.manage_withdrawals, name="withdrawn"),
    path(
        "collections/<slug:slug>/withdrawn/digest",
        withdrawal_views.get_withdrawn_digest,
        name="withdrawn-digest",
    ),
    path("collections/<slug:slug>/documents/<int:number>", views.show_document, name="document"),
    path(
        "collections/<slug:slug>/documents/<int:number>/source",
        views.show_passage_source,
        name="passage-source",
    ),
]
