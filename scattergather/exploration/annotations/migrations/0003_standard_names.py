from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("annotating", "0002_change_automatic")]

    operations = [
        migrations.RenameField("change", "asked", "requested"),
        migrations.RenameModel("Change", "AnnotationChange"),
    ]
