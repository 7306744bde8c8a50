from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('web', '0003_standard_names'),
    ]

    operations = [
        migrations.AlterField(
            model_name='idempotencyrecord',
            name='process',
            field=models.CharField(help_text='The process that handles the request.', max_length=300),
        ),
    ]
