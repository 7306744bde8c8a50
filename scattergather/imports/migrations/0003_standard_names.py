from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("importing", "0002_corrections_and_undo")]

    operations = [
        migrations.RenameField("import", "folder", "directory"),
    ]
