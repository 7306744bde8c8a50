from django.urls import path

from scattergather.language_models.views import endpoints, names

urlpatterns = [
    path("language-models", endpoints.list_endpoints, name="language-models"),
    path("language-models/<int:endpoint_id>", endpoints.edit_endpoint, name="language-model"),
    path("language-models/<int:endpoint_id>/delete", endpoints.delete_endpoint, name="delete-language-model"),
    path("collections/<slug:slug>/language-model", endpoints.set_consent, name="language-model-consent"),
    path("steps/<int:step_id>/naming", names.show_card_suggestions, name="card-suggestions"),
    path("steps/<int:step_id>/naming/<int:index>", names.accept_card_name, name="accept-card-name"),
    path("trees/<int:tree_id>/naming", names.control_tree_task, name="tree-naming"),
]
