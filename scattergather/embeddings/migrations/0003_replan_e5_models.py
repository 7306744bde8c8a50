from django.db import migrations


def mark_outdated(apps, schema_editor):
    """e5 models now run with their prefixes. An outdated version makes the next use embed again."""
    embeddings = apps.get_model("meaning", "Embedding").objects
    embeddings.filter(model__iregex="e5-(small|base|large)").update(version=0)


class Migration(migrations.Migration):
    dependencies = [("meaning", "0002_help_texts")]
    operations = [migrations.RunPython(mark_outdated, migrations.RunPython.noop)]
