from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("harvesting", "0001_initial")]

    operations = [
        migrations.RenameField("harvest", "pages", "page_count"),
        migrations.RenameField("harvest", "records", "record_count"),
        migrations.RenameField("harvest", "expected", "expected_count"),
        migrations.RenameField("source", "setback", "last_error"),
        migrations.RenameField("harvest", "setback", "last_error"),
        migrations.RenameField("source", "setbacks", "failure_count"),
        migrations.RenameField("harvest", "setbacks", "failure_count"),
        migrations.RenameField("subscription", "current_to", "synced_until"),
    ]
