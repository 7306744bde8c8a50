from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("topics", "0003_infer_operation_targets")]

    operations = [
        migrations.RenameField("errand", "given", "parameters"),
        migrations.RenameModel("Errand", "TreeTask"),
    ]
