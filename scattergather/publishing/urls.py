from django.urls import path

from scattergather.publishing.views import accuracy, management, public_pages

LATEST_RELEASE_PATH = "topics/<slug:slug>/<slug:tree_slug>/"
NUMBERED_RELEASE_PATH = LATEST_RELEASE_PATH + "releases/<int:release_number>/"

urlpatterns = [
    path(LATEST_RELEASE_PATH, public_pages.show_scheme, name="published-tree"),
    path(LATEST_RELEASE_PATH + "<int:topic_id>", public_pages.show_topic, name="published-topic"),
    path(LATEST_RELEASE_PATH + "search", public_pages.search_release, name="search-published"),
    path(LATEST_RELEASE_PATH + "a-z", public_pages.show_alphabetical_index, name="published-index"),
    path(LATEST_RELEASE_PATH + "export", public_pages.export_release, name="export-published"),
    path(LATEST_RELEASE_PATH + "changes", public_pages.show_changes, name="release-changes"),
    path(NUMBERED_RELEASE_PATH, public_pages.show_scheme, name="release"),
    path(NUMBERED_RELEASE_PATH + "<int:topic_id>", public_pages.show_topic, name="released-topic"),
    path(NUMBERED_RELEASE_PATH + "search", public_pages.search_release, name="search-release"),
    path(NUMBERED_RELEASE_PATH + "a-z", public_pages.show_alphabetical_index, name="release-index"),
    path(NUMBERED_RELEASE_PATH + "export", public_pages.export_release, name="export-release"),
    path("trees/<int:tree_id>/releases", management.manage_releases, name="releases"),
    path("trees/<int:tree_id>/releases/<int:release_number>", management.set_public, name="publish-release"),
    path("trees/<int:tree_id>/export", management.export_tree, name="export-tree"),
    path("trees/<int:tree_id>/accuracy", accuracy.manage_checks, name="accuracy"),
    path("trees/<int:tree_id>/accuracy/<int:check_id>", accuracy.review_sample, name="accuracy-check"),
]
