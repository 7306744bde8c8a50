from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("exploring", "0005_adopt_models")]

    operations = [
        migrations.RenameField("scatter", "made_with", "provenance"),
    ]
