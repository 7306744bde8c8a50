from django.urls import include, path

from scattergather.topics.views import changes, editor, outline_sheets, review, review_table, trees

tree_patterns = [
    path("settings", trees.edit_settings, name="tree-settings"),
    path("delete", trees.delete_tree, name="delete-tree"),
    path("undelete", trees.undelete_tree, name="undelete-tree"),
    path("outline", editor.get_outline, name="tree-outline"),
    path("events", editor.stream_events, name="tree-events"),
    path("topics/<int:topic_id>", editor.show_topic, name="topic"),
    path("topics/<int:topic_id>/names", editor.show_suggested_labels, name="topic-names"),
    path("topics/<int:topic_id>/explore", editor.explore_topic, name="explore-topic"),
    path("topics/<int:topic_id>/split", editor.request_split, name="split-topic"),
    path("suggest", editor.request_suggestions, name="suggest-documents"),
    path("errands/<int:errand_id>", editor.show_task, name="errand"),
    path("errands/<int:errand_id>/job", editor.control_job, name="errand-job"),
    path("edit", changes.apply_edit, name="edit-tree"),
    path("undo", changes.undo_edit, name="undo-edit"),
    path("redo", changes.redo_edit, name="redo-edit"),
    path("restore", changes.restore_version, name="restore-tree"),
    path("effect", changes.preview_effect, name="edit-effect"),
    path("propose", changes.propose_edit, name="propose-edit"),
    path("review", review_table.show_review_table, name="tree-review"),
    path("topics/<int:topic_id>/draft-note", editor.show_draft_note, name="topic-draft-note"),
    path("spreadsheet", outline_sheets.upload_sheet, name="outline-sheet"),
    path("spreadsheet/download", outline_sheets.download_sheet, name="download-outline"),
    path("spreadsheet/<int:upload_id>", outline_sheets.preview_sheet, name="outline-preview"),
    path("health", review.show_health, name="tree-health"),
    path("health/remedy", review.apply_remedy, name="apply-remedy"),
    path("check", review.request_check, name="check-tree"),
    path("proposals", review.show_proposals, name="tree-proposals"),
    path("proposals/<int:proposal_id>", review.review_proposal, name="review-proposal"),
    path("history", review.show_history, name="tree-history"),
]

urlpatterns = [
    path("collections/<slug:slug>/trees", trees.list_trees, name="trees"),
    path("collections/<slug:slug>/trees/new", trees.create_tree, name="new-tree"),
    path("steps/<int:step_id>/keep", trees.keep_cards, name="keep-cards"),
    path("trees/<int:tree_id>", editor.show_overview, name="tree"),
    path("trees/<int:tree_id>/", include(tree_patterns)),
]
