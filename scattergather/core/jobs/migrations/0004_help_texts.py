from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('jobs', '0003_standard_names'),
    ]

    operations = [
        migrations.AlterField(
            model_name='job',
            name='claim_count',
            field=models.PositiveIntegerField(default=0, help_text='Identifies the current run.'),
        ),
    ]
