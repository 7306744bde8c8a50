"""Give each job kind the name of its handler."""

from django.db import migrations

RENAMED_KINDS = {
    "reindex": "reindex_collection",
    "tidy_collection": "purge_old_versions",
    "preview": "create_preview",
    "import": "run_import",
    "scatter": "scatter_step",
    "picture": "compute_visualization",
    "file_arrivals": "classify_new_documents",
    "classify": "classify_uploads",
    "harvest": "fetch_pages",
    "clean_up": "delete_expired_data",
    "tree_draft": "draft_topics",
    "tree_field": "create_field_topics",
    "tree_split": "scatter_topic",
    "tree_suggest": "suggest_documents",
    "tree_check": "check_documents",
}


def rename_kinds(apps, schema_editor):
    for old_kind, new_kind in RENAMED_KINDS.items():
        apps.get_model("jobs", "Job").objects.filter(kind=old_kind).update(kind=new_kind)


class Migration(migrations.Migration):
    dependencies = [("jobs", "0001_initial")]

    operations = [migrations.RunPython(rename_kinds)]
