from django.urls import path

from scattergather.harvesting.views import queries, sources, subscriptions

urlpatterns = [
    path(
        "steps/<int:step_id>/clusters/<int:index>/query", queries.show_cluster_queries, name="cluster-query"
    ),
    path("trees/<int:tree_id>/topics/<int:topic_id>/query", queries.show_topic_queries, name="topic-query"),
    path("sources", sources.list_sources, name="sources"),
    path("sources/new", sources.create_source, name="new-source"),
    path("sources/<int:source_id>", sources.edit_source, name="source"),
    path("sources/<int:source_id>/act", sources.handle_source_action, name="source-act"),
    path("collections/<slug:slug>/sources", subscriptions.list_subscriptions, name="subscriptions"),
    path(
        "collections/<slug:slug>/sources/<int:source_id>", subscriptions.create_subscription, name="subscribe"
    ),
    path("subscriptions/<int:subscription_id>", subscriptions.show_subscription, name="subscription"),
    path(
        "subscriptions/<int:subscription_id>/change",
        subscriptions.edit_subscription,
        name="change-subscription",
    ),
    path(
        "subscriptions/<int:subscription_id>/act",
        subscriptions.handle_subscription_action,
        name="subscription-act",
    ),
]
