from django.urls import include, path

from scattergather.classification.views import batches, inbox, text_classification

tree_patterns = [
    path("inbox", inbox.show_inbox, name="inbox"),
    path("inbox/news", inbox.get_inbox_updates, name="inbox-news"),
    path("inbox/decide", inbox.apply_decisions, name="inbox-decide"),
    path("inbox/accept", inbox.accept_suggestions, name="inbox-accept"),
    path("inbox/undo", inbox.undo_decision, name="inbox-undo"),
    path("inbox/look", inbox.request_reclassification, name="inbox-look"),
    path("inbox/job", inbox.control_job, name="inbox-job"),
    path("subjects/<int:subject_id>", inbox.review_proposed_topic, name="answer-subject"),
    path("batches", batches.list_batches, name="batches"),
    path("batches/<int:batch_id>", batches.show_batch, name="batch"),
    path("batches/<int:batch_id>/undo", batches.undo_batch, name="undo-batch"),
    path("classify", text_classification.classify_text, name="classify"),
]

urlpatterns = [path("trees/<int:tree_id>/", include(tree_patterns))]
