from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("pictures", "0003_move_models_out")]

    operations = [
        migrations.RenameField("picture", "left_out", "excluded_documents"),
        migrations.RenameModel("Picture", "Visualization"),
    ]
