"""Rename the tables of the models that move to lower layers, which then adopt them."""

from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("pictures", "0002_deleted_branch")]

    operations = [
        migrations.AlterModelTable("StepNote", "exploring_stepnote"),
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.DeleteModel("StepNote"),
            ]
        ),
    ]
